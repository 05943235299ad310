"""Making one change to a file in today's tree, beside later work. Partial undo and partial adoption rest on this."""

from merge_system.errors import MergeError
from merge_system.git.objects import Blobs, Entry
from merge_system.text.diff import Hunk, hunks, is_binary, split_lines


def transplanted(
    blobs: Blobs, path: str, old: Entry | None, new: Entry | None, now: Entry | None, lines: range | None = None
) -> Entry | None:
    """`now`, changed as `old` was to make `new`. `lines` of `now`, from 1, limit that to the changes in them."""
    if lines is None and now in (old, new):
        return new
    texts = [blobs.read(entry) if entry and entry.is_file else None for entry in (old, new, now)]
    if lines and old and new is None:
        texts[1], new = b"", old
    before, after, current = (split_lines(text) if text is not None and not is_binary(text) else None for text in texts)
    if before is None or after is None or current is None or not (old and new and now):
        cause = "it is not text on both sides of the change" if lines else "later work has changed or removed it"
        raise MergeError(f"{path} cannot be changed {'line by line' if lines else 'that way'}: {cause}.")
    if lines and lines.start > len(current):
        raise MergeError(f"{path} has only {len(current):,} lines.")
    later = hunks(before, current)
    for hunk in reversed(hunks(before, after)):
        for part in _line_by_line(hunk) if lines else [hunk]:
            start, end = _place(part, later)
            # What the change removed has no line, so it counts for the lines on both sides.
            if lines and not (
                start < lines.stop - 1 and lines.start <= end if end > start else lines.start - 1 <= start < lines.stop
            ):
                continue
            if any(_splits(part, own) for own in later):
                raise MergeError(
                    f"later work overlaps that change, at line {start + 1} of {path}. Nothing was changed."
                )
            current[start:end] = after[part.new_start : part.new_end]
    ended = [line if line.endswith(b"\n") else line + b"\n" for line in current[:-1]]
    return blobs.add(b"".join((*ended, *current[-1:])), new.mode if now.mode == old.mode and not lines else now.mode)


def _line_by_line(hunk: Hunk) -> list[Hunk]:
    """Last first. A change can be cut where its lines pair up, or where it only removes them."""
    size, new_size = hunk.old_end - hunk.old_start, hunk.new_end - hunk.new_start
    if not size or new_size not in (0, size):
        return [hunk]
    step = new_size // size
    return [
        Hunk(hunk.old_start + at, hunk.old_start + at + 1, hunk.new_start + at * step, hunk.new_start + (at + 1) * step)
        for at in reversed(range(size))
    ]


def _place(hunk: Hunk, later: list[Hunk]) -> tuple[int, int]:
    """Where the hunk's old lines are now, with any later change that overlaps them."""
    start = max((own for own in later if own.old_start < hunk.old_start or own.old_end <= hunk.old_start), default=None)
    end = max((own for own in later if own.old_start < hunk.old_end or own.old_end <= hunk.old_start), default=None)
    first = start.new_end + hunk.old_start - start.old_end if start else hunk.old_start
    last = end.new_end + max(0, hunk.old_end - end.old_end) if end else hunk.old_end
    return max(first, start.new_start if start else 0), last


def _splits(hunk: Hunk, own: Hunk) -> bool:
    """Whether a later change lies within the hunk, or at the very place where the hunk would put lines."""
    if hunk.old_start == hunk.old_end:
        return own.old_start <= hunk.old_start <= own.old_end
    return own.old_start < hunk.old_end and hunk.old_start < own.old_end
