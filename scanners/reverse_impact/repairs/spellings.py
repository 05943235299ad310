"""How a file might name another that has moved, in the style in which it named it before."""

import posixpath
from collections.abc import Iterator
from itertools import product

from merge_system.syntax.project_files import folder_of, name_of


def spellings(text: str, separator: str, user: str, old: str, new: str) -> Iterator[str]:
    """`text` meant the file `old`. Any of these may mean `new` in the file `user`, so the caller must check."""
    last = text.rpartition(separator)[2]
    # The forms that end as `text` does come first.
    for old_form, new_form in sorted(_forms(last, old, new), key=lambda forms: name_of(forms[0]) != last):
        if text.startswith("."):
            yield _relative(new_form, user, separator)
            continue
        yield from _from_same_root(text.split(separator), separator, old_form.split("/"), new_form.split("/"))
        if separator == "/":
            yield _relative(new_form, user, separator).removeprefix("./")


def _forms(last: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """The two paths as a name may have them: as the file's folder, or with the ending of its `last` part, if any."""
    (old_stem, old_ending), (new_stem, new_ending) = posixpath.splitext(old), posixpath.splitext(new)
    if last.startswith(f"{name_of(old_stem)}."):
        # TypeScript imports `a.ts` as `a.js`.
        ending = last.removeprefix(name_of(old_stem))
        yield old_stem + ending, new_stem + (new_ending if ending == old_ending else ending)
        return
    # In `mail/mail.go` the name may be that of the folder or of the file.
    yield from product((folder_of(old), old_stem), (folder_of(new), new_stem))


def _relative(target: str, user: str, separator: str) -> str:
    parts = posixpath.relpath(f"/{target}", f"/{folder_of(user)}").split("/")
    if separator == "/":
        return "/".join(parts if parts[0] in (".", "..") else [".", *parts])
    # In Python one dot is the file's own package, and each further one goes up.
    dots = "." * (1 + parts.count(".."))
    return dots + separator.join(part for part in parts if part not in (".", ".."))


def _from_same_root(parts: list[str], separator: str, old: list[str], new: list[str]) -> Iterator[str]:
    """The end of a name is the end of the path. What stands before that, such as `crate` or `@`, names a folder."""
    for size in range(min(len(parts), len(old)), -1, -1):
        prefix, root = parts[: len(parts) - size], old[: len(old) - size]
        if parts[len(prefix) :] == old[len(root) :] and new[: len(root)] == root:
            yield separator.join([*prefix, *new[len(root) :]])
