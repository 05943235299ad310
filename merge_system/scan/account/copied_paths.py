"""A copy of a file that names other files in a folder of its own, as `ours/a` where the original has `app/a`."""

import re
from collections import Counter

# A path in quotes, as an import or an asset has.
_QUOTED_PATH = re.compile(rb"""(["'])([\w@~.-]*/[\w@./-]*)\1""")


def as_in_copy(old: bytes, new: bytes, copy: bytes) -> tuple[bytes, bytes]:
    """Two versions of the original, with their paths as the copy of the older one would have them."""
    roots = _changed_roots(old, copy)
    if not roots:
        return old, new
    return _with_roots(old, roots, copy), _with_roots(new, roots, copy)


def paths_in(text: bytes) -> set[bytes]:
    return {found[2] for found in _QUOTED_PATH.finditer(text)}


def _changed_roots(old: bytes, copy: bytes) -> dict[bytes, bytes]:
    """The copy's folder for each of the original's."""
    counts: Counter[tuple[bytes, bytes]] = Counter()
    own = paths_in(copy) - paths_in(old)
    for path in paths_in(old) - paths_in(copy):
        for other in own:
            if roots := _differing_roots(path, other):
                counts[roots] += 1
    # Of several for one folder, the most common comes last.
    return dict(roots for roots, _ in sorted(counts.items(), key=lambda item: (item[1], item[0])))


def _differing_roots(one: bytes, other: bytes) -> tuple[bytes, bytes] | None:
    first, second = one.split(b"/"), other.split(b"/")
    if first[-1] != second[-1]:
        return None
    while len(first) > 1 and len(second) > 1 and first[-1] == second[-1]:
        del first[-1], second[-1]
    return b"/".join(first) + b"/", b"/".join(second) + b"/"


def _with_roots(text: bytes, roots: dict[bytes, bytes], copy: bytes) -> bytes:
    """A path that the copy has as it is stays."""
    kept = paths_in(copy)

    def respell(found: re.Match[bytes]) -> bytes:
        quote, path = found.groups()
        root = max((root for root in roots if path.startswith(root)), key=len, default=None)
        if root is None or path in kept:
            return found[0]
        return quote + roots[root] + path.removeprefix(root) + quote

    return _QUOTED_PATH.sub(respell, text)
