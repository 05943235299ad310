"""Making upstream's change to a file in the fork's copy of it.

A copy may name other files in a folder of its own, as `ours/a` where the original has `app/a`.
"""

import re
from collections import Counter

from merge_system.plan.file_kinds import path_words
from merge_system.plugin import Repair
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.project_files import name_of
from merge_system.text.diff import word_set
from merge_system.text.draft import merge_lines
from merge_system.text.line_edits import combined_edits
from merge_system.text.regexes import lazy_regex

# A path in quotes, as an import or an asset has.
_QUOTED_PATH = lazy_regex(rb"""(["'])([\w@~.-]*/[\w@./-]*)\1""")
# A copy under one of these names is often kept as it was on purpose.
_FROZEN = frozenset("archive backup compat fixture fixtures golden legacy old snapshot snapshots testdata".split())


def port_change(path: str, original: str, old: bytes, copy: bytes, new: bytes) -> Repair | None:
    """None where the copy has gone its own way in the lines that upstream changed."""
    old, new = as_in_copy(old, new, copy)
    draft = merge_lines(old, copy, new)
    ported = combined_edits(old, copy, new) if draft.regions else draft.render()
    if ported is None:
        return None
    # A copy under another name may only have begun as one, so the change need not be meant for it.
    is_certain = name_of(path) == name_of(original) and not draft.regions
    if _paths_in(ported) - _paths_in(copy):
        # The fork may keep a copy of the file that upstream now names, or may have to make one.
        is_certain = False
    if _FROZEN & (path_words(path) - path_words(original)) or _uses_changed_name(old, copy, new):
        is_certain = False
    return Repair(f"make upstream's change to {name_of(original)} here too", {path: ported}, is_certain)


def _uses_changed_name(old: bytes, copy: bytes, new: bytes) -> bool:
    """Whether upstream's new lines have a word that the copy has dropped, or has given a meaning of its own."""
    added = set(new.splitlines()) - set(old.splitlines()) - set(copy.splitlines())
    return bool((word_set(b" ".join(added)) - KEYWORDS) & (word_set(old) ^ word_set(copy)))


def as_in_copy(old: bytes, new: bytes, copy: bytes) -> tuple[bytes, bytes]:
    """Two versions of the original, with their paths as the copy of the older one would have them."""
    roots = _changed_roots(old, copy)
    if not roots:
        return old, new
    return _with_roots(old, roots, copy), _with_roots(new, roots, copy)


def _paths_in(text: bytes) -> set[bytes]:
    return {found[2] for found in _QUOTED_PATH.finditer(text)}


def _changed_roots(old: bytes, copy: bytes) -> dict[bytes, bytes]:
    """The copy's folder for each of the original's."""
    counts: Counter[tuple[bytes, bytes]] = Counter()
    own = _paths_in(copy) - _paths_in(old)
    for path in _paths_in(old) - _paths_in(copy):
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
    kept = _paths_in(copy)

    def respell(found: re.Match[bytes]) -> bytes:
        quote, path = found.groups()
        root = max((root for root in roots if path.startswith(root)), key=len, default=None)
        if root is None or path in kept:
            return found[0]
        return quote + roots[root] + path.removeprefix(root) + quote

    return _QUOTED_PATH.sub(respell, text)
