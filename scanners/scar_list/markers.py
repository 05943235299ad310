"""Code under a marker comment such as `@fork-only`."""

import re
from collections import Counter
from collections.abc import Iterator

from merge_system.config.settings import Config
from merge_system.plugin import Finding, ResultFile, ScanContext
from merge_system.scan.account.enclosing import last_line_of_item
from merge_system.scan.account.lines import significant_lines
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import similarity, tokens
from merge_system.text.secrets import excerpt


def marked_lines(config: Config, path: str, content: bytes) -> dict[int, bytes]:
    """A marker covers its own line's code, else the item below it, or all from `-begin` to `-end`."""
    markers = [marker.encode() for marker in config.scars.markers if marker.encode() in content]
    if not markers:
        return {}
    expression = re.compile(rb"(%b)(?:[-_: ](begin|start|end)\b)?" % b"|".join(map(re.escape, markers)), re.IGNORECASE)
    live = split_comments(path, content)[0].split(b"\n")
    marked: dict[int, bytes] = {}
    opened = None
    for number, line in enumerate(content.split(b"\n"), 1):
        found = expression.search(line)
        if not found or found[1] in live[number - 1]:
            continue
        if found[2]:
            ends = found[2].lower() == b"end"
            marked |= dict.fromkeys(range(opened, number) if ends and opened else (), found[1])
            opened = None if ends else number
        elif live[number - 1].strip():
            marked[number] = found[1]
        elif first := next((row for row in range(number, len(live) + 1) if live[row - 1].strip()), None):
            marked |= dict.fromkeys(range(first, last_line_of_item(path, content, first) + 1), found[1])
    return marked


def lost_under_markers(context: ScanContext) -> Iterator[Finding]:
    """Marked lines that the fork did not write itself, which upstream can delete without any conflict."""
    changes = [
        c for c in context.changes.values() if c.fork and c.base not in (None, c.fork) and c.changed_by("upstream")
    ]
    changes = [c for c in changes if c.path not in context.undecided and context.result.get(c.path) != c.fork]
    context.blobs.prefetch(change.fork for change in changes)
    for change in changes:
        fork = context.blobs.read(change.fork) or b""
        if not (marked := marked_lines(context.config, change.path, fork)):
            continue
        base, own, result = (
            significant_lines(split_comments(change.path, context.blobs.read(entry) or b"")[0])
            for entry in (change.base, change.fork, context.result.get(change.path))
        )
        inherited, kept = {line.text for line in base}, {line.text for line in result}
        edits = [tokens(text) for text in kept.difference(line.text for line in own)]
        lost = [
            line
            for line in own
            if line.number in marked and line.text in inherited and line.text not in kept
            if not any(similarity(tokens(line.text), edit) >= 0.6 for edit in edits)
        ]
        if lost:
            shown, marker = excerpt(*(line.text for line in lost)), excerpt(marked[lost[0].number])
            yield Finding(change.path, f"{shown} is lost, and the fork marked it {marker}")


def removed_with_markers(context: ScanContext) -> Iterator[Finding]:
    """Marked lines that went, with their marker, from a file on which the sides agree.

    An edit that leaves the marker is the fork's own business, and so is a move to another file.
    """
    for file in context.reworked:
        if file.change.fork != file.change.base or file.change.category != "A":
            continue
        before, after = (context.blobs.read(entry) or b"" for entry in (file.change.fork, file.result))
        if _count_markers(context.config, after) >= _count_markers(context.config, before):
            continue
        marked = marked_lines(context.config, file.path, before)
        gone = _live_lines(file.path, before) - _live_lines(file.path, after)
        lines = significant_lines(split_comments(file.path, before)[0])
        lost = [line for line in lines if line.number in marked and line.text in gone]
        for another in context.reworked if lost else ():
            gained = _gained(context, another)
            lost = [line for line in lost if line.text not in gained]
        if lost:
            shown, marker = excerpt(*(line.text for line in lost)), excerpt(marked[lost[0].number])
            yield Finding(file.path, f"{shown} is lost, and the fork marked it {marker}")


def _count_markers(config: Config, content: bytes) -> int:
    return sum(content.count(marker.encode()) for marker in config.scars.markers)


def _live_lines(path: str, content: bytes) -> Counter[bytes]:
    return Counter(line.text for line in significant_lines(split_comments(path, content)[0]))


def _gained(context: ScanContext, file: ResultFile) -> Counter[bytes]:
    """The new lines of a file into which marked code may have moved."""
    before, after = (context.blobs.read(entry) or b"" for entry in (file.change.fork, file.result))
    if _count_markers(context.config, after) <= _count_markers(context.config, before):
        return Counter()
    return _live_lines(file.path, after) - _live_lines(file.path, before)
