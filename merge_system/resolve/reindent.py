"""Making one side's edits in lines that the other side only indented, as when it wrapped them in a block."""

from collections.abc import Iterable, Sequence

from merge_system.text.diff import Hunk, hunks, matches, split_lines, word_set


def indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def reindented(lines: Sequence[bytes], old: bytes, new: bytes) -> list[bytes] | None:
    """`lines`, with the indentation `old` turned into `new`. None if one of them lacks it."""
    # Only the difference is added or removed, so a line that is indented less than `old` can move too.
    if new.startswith(old):
        old, new = b"", new.removeprefix(old)
    elif old.startswith(new):
        old, new = old.removeprefix(new), b""
    if not all(line.startswith(old) for line in lines if line.strip()):
        return None
    return [new + line.removeprefix(old) if line.strip() else line for line in lines]


def merge_reindented(base: bytes, shifted: bytes, edited: bytes) -> bytes | None:
    """`edited`'s changes made in `shifted`. None unless each lies within lines that `shifted` only indented."""
    base_lines, edited_lines, result = split_lines(base), split_lines(edited), split_lines(shifted)
    edits = hunks(base_lines, edited_lines)
    if _moves_lines(base_lines, edited_lines, edits):
        return None  # One of them may have moved into the block or out of it.
    shift = _Shift(base_lines, list(result))
    for hunk in reversed(edits):
        new = edited_lines[hunk.new_start : hunk.new_end]
        span = _span_of(base_lines, hunk, new)
        if not shift.encloses(hunk, span, new):
            return None
        indented = shift.apply(span, new)
        if indented is None:
            return None
        start = shift.place[span.start] + hunk.old_start - span.start
        result[start : start + hunk.old_end - hunk.old_start] = indented
    return b"".join(result)


class _Shift:
    """What the indenting side did. `place` maps each line of the base that it kept to its index in `shifted`."""

    def __init__(self, base: list[bytes], shifted: list[bytes]) -> None:
        self._base = base
        self._shifted = shifted
        self.place = matches(_stripped(base), _stripped(shifted))
        # A blank line has no indentation to change, and so counts as indented.
        self._indented = {old for old, new in self.place.items() if base[old] != shifted[new] or not base[old].strip()}
        self._depth = _depth([base[index] for index in self._indented])

    def encloses(self, hunk: Hunk, span: range, new: list[bytes]) -> bool:
        """Whether an edit, which needs the base's lines in `span`, is surely meant for the indented code."""
        if not self._keeps_together(span) or self._is_ambiguous(hunk, new):
            return False
        # A lone bracket may be the wrapper's own. It shows that the edit is inside only if its opening line is.
        last = span[-1]
        ends_at_bracket = last >= hunk.old_end and not word_set(self._base[last])
        if ends_at_bracket and _opener(self._base, last) not in self._indented:
            return False
        if not new:
            # Without an indented neighbour, the deletion would leave the new block empty.
            return span.start - 1 in self._indented or span.stop in self._indented
        reaches_out = bool(word_set(b"".join(new))) and _depth(new) < self._depth
        return not reaches_out

    def _keeps_together(self, span: range) -> bool:
        if not all(index in self.place for index in span):
            return False
        return self.place[span[-1]] - self.place[span.start] == len(span) - 1

    def _is_ambiguous(self, hunk: Hunk, new: list[bytes]) -> bool:
        """Whether the edit is a wrapping of its own, or the indenting side made a second copy of the edited lines."""
        old = [line for line in _stripped(self._base[hunk.old_start : hunk.old_end]) if line]
        if not old:
            return False
        if old[0] in _stripped(new):
            return True
        return _stripped(self._shifted).count(old[0]) > _stripped(self._base).count(old[0])

    def apply(self, span: range, new: list[bytes]) -> list[bytes] | None:
        """`new`, indented as the lines in `span` were. None unless all of them were, and in the same way."""
        agreed = None
        for index in span:
            if not self._base[index].strip():
                continue
            before, after = indentation(self._base[index]), indentation(self._shifted[self.place[index]])
            if before == after:
                return None
            indented = reindented(new, before, after)
            if indented is None or agreed not in (None, indented):
                return None
            agreed = indented
        return agreed


def _stripped(lines: list[bytes]) -> list[bytes]:
    return [line.strip() for line in lines]


def _moves_lines(base: list[bytes], edited: list[bytes], edits: Sequence[Hunk]) -> bool:
    removed: set[bytes] = set()
    added: set[bytes] = set()
    for hunk in edits:
        removed.update(base[hunk.old_start : hunk.old_end])
        added.update(edited[hunk.new_start : hunk.new_end])
    return any(map(word_set, removed & added))


def _span_of(base: list[bytes], hunk: Hunk, new: list[bytes]) -> range:
    """The lines that must be inside the indented code: those that the edit replaces, and an addition's neighbours."""
    start, end = hunk.old_start, hunk.old_end
    if not _adds_statements(base[start:end], new):
        return range(start, end)
    if start == end:
        # The diff could as well have put the insertion higher or lower, past lines that equal its own.
        start -= _equal_at_start(reversed(base[:start]), reversed(new))
        end += _equal_at_start(base[end:], new)
    return range(start - 1, end + 1)


def _equal_at_start(lines: Iterable[bytes], others: Iterable[bytes]) -> int:
    count = 0
    for line, other in zip(lines, others, strict=False):
        if line != other:
            break
        count += 1
    return count


def _opener(lines: list[bytes], index: int) -> int | None:
    """The line that opens the bracket which line `index` closes. For a blank line, `index` itself."""
    if not lines[index].strip():
        return index
    for above in reversed(range(index)):
        if lines[above].strip() and indentation(lines[above]) == indentation(lines[index]):
            return above
    return None


def _depth(lines: list[bytes]) -> int:
    return min((len(indentation(line)) for line in lines if line.strip()), default=0)


def _adds_statements(old: list[bytes], new: list[bytes]) -> bool:
    if not old:
        return True
    depth = _depth(old)
    return _statements(new, depth) > _statements(old, depth)


def _statements(lines: list[bytes], depth: int) -> int:
    """How many lines start at `depth` or further left, other than to close a bracket."""
    outermost = [line.strip() for line in lines if len(indentation(line)) <= depth]
    return len([line for line in outermost if line and not line.startswith((b")", b"]", b"}"))])
