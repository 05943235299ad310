"""The quick first pass, on lines alone: which names one side may have changed, and the other uses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from msgspec import Struct

from merge_system.analysis.symbols.declared_names import lines_with
from merge_system.git.objects import Blobs
from merge_system.plan.sides import SIDES, other
from merge_system.plugin import Entry, FileChange, Side
from merge_system.syntax.comment_styles import SLASHES
from merge_system.syntax.comments import comment_style
from merge_system.syntax.languages import family_of, symbols_of
from merge_system.syntax.project_files import ProjectFiles, folder_of
from merge_system.system.memo import kept
from merge_system.system.parallel import spread
from merge_system.text.diff import word_set
from merge_system.text.names import suffix

from .redeclared import joined_lines, redeclared
from .trees import Trees

_BATCH = 40
_WILDCARD = re.compile(rb"export \* from|from \S+ import \*|pub use .*\*")
_ALIAS = re.compile(rb"\b(\w++) as (\w+)|import (\w+) from ['\"][^'\"]*?(\w+)(?:\.\w+)?['\"]")


class Lines(Struct, frozen=True):
    """One file as one side sees it. Words have spaces between them, since thousands of sets are slow to load.

    `used` has the words of the result's lines that the other side lacks, and `rebound` those of them that are also on
    the side's lines which the result lacks. `redeclared` has the names whose declarations may have changed.
    """

    used: bytes
    rebound: bytes
    redeclared: bytes
    has_left_package: bool
    drops_wildcard: bool


class _File(NamedTuple):
    """All that the comparison of one file depends on."""

    path: str
    fork: Entry | None
    upstream: Entry | None
    result: Entry | None
    left_package: tuple[Side, ...]
    """The sides that have the file in another package than the result has."""

    @property
    def entries(self) -> tuple[Entry | None, ...]:
        return self.fork, self.upstream, self.result

    def entry(self, side: Side) -> Entry | None:
        return self.fork if side == "fork" else self.upstream


class _Text(NamedTuple):
    content: bytes
    lines: set[bytes]


def compare_lines(trees: Trees) -> Mapping[Side, Mapping[str, Mapping[str, Lines]]]:
    """By side, then by family of languages, then by path in the result."""
    context = trees.context
    known: dict[str, dict[Side, Lines]] = kept(context.memo, "changed lines")
    keys = {}
    new = {}
    for path, family, change in _contested_changes(trees):
        result = context.result.get(path)
        moved = _sides_that_lose_it(change, trees.result.files)
        key = f"{change.fork and change.fork.oid} {change.upstream and change.upstream.oid} {result and result.oid}"
        key += f" {moved} {path}"
        keys[key] = (path, family)
        if key not in known:
            new[key] = _File(path, change.fork, change.upstream, result, moved)
    known.update(zip(new, _compare_files(context.blobs, list(new.values())), strict=True))
    found: dict[Side, dict[str, dict[str, Lines]]] = {side: defaultdict(dict) for side in SIDES}
    for key, (path, family) in keys.items():
        for side, lines in known[key].items():
            found[side][family][path] = lines
    return found


def _sides_that_lose_it(change: FileChange, result: ProjectFiles) -> tuple[Side, ...]:
    if change.fork_path == change.upstream_path == change.path:
        return ()
    return tuple(side for side in SIDES if _leaves_package(change.name(side), change.path, result))


def _leaves_package(old_path: str | None, path: str, result: ProjectFiles) -> bool:
    """Whether a rename takes the file's names out of a package that is still there."""
    if old_path is None or folder_of(old_path) == folder_of(path) or not result.in_folder(folder_of(old_path)):
        return False
    symbols = symbols_of(path)
    return symbols is not None and symbols.modules.scope in ("folder", "package")


def _contested_changes(trees: Trees) -> Iterator[tuple[str, str, FileChange]]:
    """Each with its path and family. Where one side changed no file of a family, the two cannot disagree there."""
    context = trees.context
    reworked = {file.change.path: file.change for file in context.reworked if family_of(file.path)}
    families = trees.families | {path: family for path in reworked if (family := family_of(path))}
    by_family = defaultdict(list)
    for path, family in families.items():
        change = reworked.get(path) or context.changes[path]
        if not (path in context.undecided and change.conflicted):
            by_family[family].append(change)
    reworked_families = {family_of(file.path) for file in context.reworked}
    for family, changes in by_family.items():
        if family in reworked_families or _are_by_both_sides(changes):
            yield from ((change.path, family, change) for change in changes)


def _are_by_both_sides(changes: Sequence[FileChange]) -> bool:
    return all(any(change.changed_by(side) for change in changes) for side in SIDES)


def _compare_files(blobs: Blobs, files: Sequence[_File]) -> Iterable[dict[Side, Lines]]:
    batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    return chain.from_iterable(spread(partial(_compare_batch, blobs), batches))


def _compare_batch(blobs: Blobs, files: Sequence[_File]) -> list[dict[Side, Lines]]:
    contents = dict(blobs.stream(entry for file in files for entry in file.entries if entry))
    return [_compare_file(file, contents) for file in files]


def _compare_file(file: _File, contents: Mapping[str, bytes | None]) -> dict[Side, Lines]:
    texts = {}
    for entry in set(file.entries):
        content = (contents.get(entry.oid) if entry else None) or b""
        texts[entry] = _Text(content, set(content.split(b"\n")))
    result = texts[file.result]
    found = {}
    for side in SIDES:
        own, theirs = texts[file.entry(side)], texts[file.entry(other(side))]
        used = _used_words(file.path, result, theirs) if theirs is not result else set()
        gone: set[bytes] = set()
        names: set[bytes] = set()
        if own.content and own is not result:
            gone = own.lines - result.lines
            names = redeclared(file.path, own.content, result.content, gone, result.lines - own.lines)
        if side in file.left_package:
            names |= redeclared(file.path, own.content, b"", own.lines, set())
        if used or gone or names:
            found[side] = Lines(
                used=b" ".join(used),
                rebound=b" ".join(_rebound(used, gone)),
                redeclared=b" ".join(names),
                has_left_package=side in file.left_package,
                drops_wildcard=any(b"*" in line and _WILDCARD.match(line) for line in gone),
            )
    return found


def _rebound(used: set[bytes], gone: set[bytes]) -> set[bytes]:
    if not used:
        return used
    words = word_set(joined_lines(gone))
    if b"by" in used:
        # Kotlin's `val a by b` calls these without naming them.
        return words & (used | {b"getValue", b"setValue"})
    return words & used


def _used_words(path: str, result: _Text, theirs: _Text) -> set[bytes]:
    """The words of the code that `theirs` lacks, and the names that the file imports under one of those words."""
    comment = _comment_sign(suffix(path))
    used = word_set(joined_lines(line for line in result.lines - theirs.lines if not line.lstrip().startswith(comment)))
    if not used:
        return used
    head = result.content[:20_000]
    imports = b"\n".join([*lines_with(head, b" as "), *lines_with(head, b" from ")])
    aliases = _ALIAS.findall(imports)
    return used | {name or stem for name, alias, default, stem in aliases if (alias or default) in used}


@cache
def _comment_sign(ending: str) -> bytes:
    """What starts a line that is all comment. In Python `//` divides, and in C `# define` is code."""
    return b"//" if SLASHES in comment_style(f"file.{ending}").comments else b"# "
