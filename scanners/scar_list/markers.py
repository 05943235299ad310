"""Code under a marker comment such as `@fork-only`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from merge_system.config.settings import Config
from merge_system.git.versions import Versions, file_versions
from merge_system.plugin import Entry, Finding, ResultFile, ScanContext
from merge_system.scan.account.enclosing import last_line_of_item
from merge_system.scan.account.lines import Line, significant_lines
from merge_system.scan.account.memo import once, once_each
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import similarity, tokens
from merge_system.text.secrets import excerpt

_ALIKE = 0.6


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
            if ends and opened:
                marked |= dict.fromkeys(range(opened, number), found[1])
            opened = None if ends else number
        elif live[number - 1].strip():
            marked[number] = found[1]
        elif first := next((row for row in range(number, len(live) + 1) if live[row - 1].strip()), None):
            marked |= dict.fromkeys(range(first, last_line_of_item(path, content, first) + 1), found[1])
    return marked


def lost_under_markers(context: ScanContext) -> Iterator[Finding]:
    """Marked lines that the fork did not write itself, which upstream can delete without any conflict."""
    items = {}
    for path in once(context, "marked files", partial(_marked_files, context)):
        change, result = context.changes[path], context.result.get(path)
        if path not in context.undecided and result != change.fork:
            items[path, result] = (*change.versions, result)
    yield from filter(None, once_each(context, "marked lines", partial(_marked_loss, context), items).values())


def _marked_files(context: ScanContext) -> list[str]:
    """Those that both sides changed, and in which the fork has a marker."""
    changes = []
    for change in context.changes.values():
        if change.fork and change.base not in (None, change.fork) and change.changed_by("upstream"):
            changes.append(change)
    context.blobs.prefetch(change.fork for change in changes)
    return [change.path for change in changes if _count_markers(context.config, context.blobs.content(change.fork))]


def _marked_loss(context: ScanContext, item: tuple[str, Entry | None]) -> Finding | None:
    path, result = item
    versions = file_versions(context.blobs, context.changes[path].versions, result)
    marked = marked_lines(context.config, path, versions.fork.content)
    lost = _lost_inherited_lines(path, versions, marked) if marked else None
    return _loss(path, lost, marked) if lost else None


def _lost_inherited_lines(path: str, versions: Versions, marked: Mapping[int, bytes]) -> list[Line]:
    """The marked lines from the base that the result lacks, and has no edited form of."""
    own = _code_lines(path, versions.fork.content)
    kept = _live_lines(path, versions.result.content).keys()
    gone = _live_lines(path, versions.base.content).keys() - kept
    edits = [tokens(text) for text in kept - {line.text for line in own}]
    lost = []
    for line in own:
        if line.number not in marked or line.text not in gone:
            continue
        if not any(similarity(tokens(line.text), edit) >= _ALIKE for edit in edits):
            lost.append(line)
    return lost


def _loss(path: str, lost: Sequence[Line], marked: Mapping[int, bytes]) -> Finding:
    shown, marker = excerpt(*(line.text for line in lost)), excerpt(marked[lost[0].number])
    return Finding(path, f"{shown} is lost, and the fork marked it {marker}")


def removed_with_markers(context: ScanContext) -> Iterator[Finding]:
    """Marked lines that went, with their marker, from a file on which the sides agree.

    An edit that leaves the marker is the fork's own business, and so is a move to another file.
    """
    for file in context.reworked:
        if file.change.fork != file.change.base or file.change.category != "A":
            continue
        before, after = (context.blobs.content(entry) for entry in (file.change.fork, file.result))
        if _count_markers(context.config, after) >= _count_markers(context.config, before):
            continue
        marked = marked_lines(context.config, file.path, before)
        gone = _live_lines(file.path, before) - _live_lines(file.path, after)
        lost = [line for line in _code_lines(file.path, before) if line.number in marked and line.text in gone]
        if not lost:
            continue
        for another in context.reworked:
            gained = _gained(context, another)
            lost = [line for line in lost if line.text not in gained]
        if lost:
            yield _loss(file.path, lost, marked)


def _count_markers(config: Config, content: bytes) -> int:
    return sum(content.count(marker.encode()) for marker in config.scars.markers)


def _code_lines(path: str, content: bytes) -> list[Line]:
    return significant_lines(split_comments(path, content)[0])


def _live_lines(path: str, content: bytes) -> Counter[bytes]:
    return Counter(line.text for line in _code_lines(path, content))


def _gained(context: ScanContext, file: ResultFile) -> Counter[bytes]:
    """The new lines of a file into which marked code may have moved."""
    before, after = (context.blobs.content(entry) for entry in (file.change.fork, file.result))
    if _count_markers(context.config, after) <= _count_markers(context.config, before):
        return Counter()
    return _live_lines(file.path, after) - _live_lines(file.path, before)
