"""Telling the conflicts that maintainers mostly rework. `benchmarks/README.md` has the figures."""

from collections import Counter

from merge_system.text.draft import Draft, Region

_SMALL_EDIT = 4
_LONG_ADDITION = 40


def has_large_edits(draft: Draft) -> bool:
    return any(map(_is_large_on_both_sides, draft.regions))


def _is_large_on_both_sides(region: Region) -> bool:
    limit = _SMALL_EDIT if region.base.strip() else _LONG_ADDITION
    return min(_changed_lines(region.base, side) for side in (region.fork, region.upstream)) > limit


def _changed_lines(old: bytes, new: bytes) -> int:
    """An edited line counts twice, as in a diff."""
    before, after = _squeezed_lines(old), _squeezed_lines(new)
    return ((before - after) + (after - before)).total()


def _squeezed_lines(text: bytes) -> Counter[bytes]:
    return Counter(b"".join(line.split()) for line in text.splitlines() if line.strip())
