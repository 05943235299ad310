"""Making one change to a file in today's tree, beside later work. Partial undo and partial adoption use this."""

from merge_system.errors import MergeError
from merge_system.git.objects import Blobs, Entry
from merge_system.text.diff import Hunk, hunks, is_binary, split_lines


def transplanted(
    blobs: Blobs, path: str, old: Entry | None, new: Entry | None, now: Entry | None, lines: range | None = None
) -> Entry | None:
    """`now`, changed as `old` was to make `new`. `lines` of `now`, from 1, limit that to the changes in them."""
    if lines is None and now in (old, new):
        return new
    before, after, current = _text_lines(blobs, old), _text_lines(blobs, new), _text_lines(blobs, now)
    if lines and new is None:
        # For a range of lines, deleting the file is the same as emptying it.
        new, after = old, []
    if before is None or after is None or current is None:
        if lines:
            raise MergeError(f"{path} cannot be changed line by line: it is not text on both sides of the change.")
        raise MergeError(f"{path} cannot be changed that way: later work has changed or removed it.")
    assert old and new and now
    content = _with_change(path, before, after, current, lines)
    takes_mode = now.mode == old.mode and not lines
    return blobs.add(content, new.mode if takes_mode else now.mode)


def _text_lines(blobs: Blobs, entry: Entry | None) -> list[bytes] | None:
    """None for anything but a text file."""
    if entry is None or not entry.is_file:
        return None
    text = blobs.read(entry)
    if text is None or is_binary(text):
        return None
    return split_lines(text)


def _with_change(path: str, before: list[bytes], after: list[bytes], now: list[bytes], lines: range | None) -> bytes:
    if lines and lines.start > len(now):
        raise MergeError(f"{path} has only {len(now):,} lines.")
    later = hunks(before, now)
    # Last first, so that the line numbers of the others stay true.
    changes = hunks(before, after)[::-1]
    if lines:
        changes = [part for hunk in changes for part in _line_by_line(hunk)]
    result = list(now)
    for change in changes:
        start, end = _place(change, later)
        if lines and not _is_selected(start, end, lines):
            continue
        if any(_overlaps(change, other) for other in later):
            raise MergeError(f"later work overlaps that change, at line {start + 1} of {path}. Nothing was changed.")
        result[start:end] = after[change.new_start : change.new_end]
    # A last line that had no newline may no longer be the last.
    ended = [line if line.endswith(b"\n") else line + b"\n" for line in result[:-1]]
    return b"".join(ended + result[-1:])


def _is_selected(start: int, end: int, lines: range) -> bool:
    """Whether the slice `start:end` touches `lines`, which count from 1."""
    first, last = lines.start, lines.stop - 1
    if end > start:
        return start < last and first <= end
    # An insertion has no line of its own, so it counts for the lines on both sides.
    return first - 1 <= start <= last


def _line_by_line(hunk: Hunk) -> list[Hunk]:
    """Last first. A change can be cut where its lines pair up, or where it only removes them."""
    size, new_size = hunk.old_end - hunk.old_start, hunk.new_end - hunk.new_start
    if not size or new_size not in (0, size):
        return [hunk]
    new_lines_each = 1 if new_size else 0
    parts = []
    for offset in reversed(range(size)):
        old_start = hunk.old_start + offset
        new_start = hunk.new_start + offset * new_lines_each
        parts.append(Hunk(old_start, old_start + 1, new_start, new_start + new_lines_each))
    return parts


def _place(hunk: Hunk, later: list[Hunk]) -> tuple[int, int]:
    """Where the hunk's old lines are now, with any later change that overlaps them."""
    start, end = hunk.old_start, hunk.old_end
    # The last of the later changes that begins before each end of the hunk decides how far that end has shifted.
    for other in later:
        is_above = other.old_end <= hunk.old_start
        if is_above or other.old_start < hunk.old_start:
            start = max(other.new_start, other.new_end + hunk.old_start - other.old_end)
        if is_above or other.old_start < hunk.old_end:
            end = other.new_end + max(0, hunk.old_end - other.old_end)
    return start, end


def _overlaps(hunk: Hunk, later: Hunk) -> bool:
    """Whether a later change lies within the hunk, or at the very place where the hunk would put lines."""
    if hunk.old_start == hunk.old_end:
        return later.old_start <= hunk.old_start <= later.old_end
    return later.old_start < hunk.old_end and hunk.old_start < later.old_end
