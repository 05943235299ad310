"""The file as it would be with a lost change made again."""

from merge_system.text.diff import hunks, matches, split_lines


def restored(base: bytes, own: bytes, result: bytes, numbers: set[int]) -> bytes:
    """The result, with those of the side's changes made again that have one of the lines `numbers`."""
    old, mine, merged = map(split_lines, (base, own, result))
    place = matches(mine, merged)
    for hunk in reversed(hunks(old, mine)):
        if numbers.isdisjoint(range(hunk.new_start + 1, hunk.new_end + 1)):
            continue
        start = next((place[index] + 1 for index in range(hunk.new_start - 1, -1, -1) if index in place), 0)
        end = next((place[index] for index in range(hunk.new_end, len(mine)) if index in place), len(merged))
        there = merged[start:end]
        is_insertion = hunk.old_start == hunk.old_end
        is_partly_there = any(index in place for index in range(hunk.new_start, hunk.new_end))
        if is_partly_there or not is_insertion:
            # What the other side has put there stays; what this side had replaced or written goes.
            superseded = {*old[hunk.old_start : hunk.old_end], *mine[hunk.new_start : hunk.new_end]}
            there = [line for line in there if line not in superseded]
        merged[start:end] = [*mine[hunk.new_start : hunk.new_end], *there]
    return b"".join(merged)
