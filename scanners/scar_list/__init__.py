"""Code that the fork has had to put back before, or has marked as its own, must not go again."""

from collections.abc import Iterator, Mapping

from merge_system.plugin import Finding, ResultFile, ScanContext, ScanItem, excerpt, hookimpl, matcher

from ..three_way_diff.accounts import Accounts, Line
from ..three_way_diff.naming import enclosing_names
from .markers import lost_under_markers, marked_lines
from .mining import Story, mine_scars


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    accounts = Accounts.of(context)
    bereft = {file: lines for file in context.reworked if (lines := accounts.lost_lines(file))}
    stories = mine_scars(context, accounts.deltas, [file.change for file in bereft])
    for file, lines in bereft.items():
        yield from _scars_among(context, file, lines, stories[file.change.path])
    yield from lost_under_markers(context)


def _scars_among(
    context: ScanContext, file: ResultFile, lost: list[Line], stories: Mapping[bytes, Story]
) -> Iterator[Finding]:
    change = file.change
    content = context.blobs.read(change.fork) or b""
    marked = marked_lines(context.config, file.path, content)
    declared = [item for item in context.config.scars.declared if any(map(matcher((item.path,)), change.names))]
    told: dict[str, list[Line]] = {}
    for line in lost:
        inside = enclosing_names(file.path, content, line.number) if any(item.name for item in declared) else []
        if rule := next((item for item in declared if not item.name or item.name in inside), None):
            story = f"the config declares it a customisation{': ' + rule.reason if rule.reason else ''}"
        elif line.number in marked:
            story = f"the fork marked it {excerpt(marked[line.number])}"
        elif line.text in stories:
            story = stories[line.text].tell()
        else:
            continue
        told.setdefault(story, []).append(line)
    for story, lines in told.items():
        texts = [line.text for line in lines]
        yield Finding(
            file.path,
            f"the fork's {excerpt(*texts)} is lost, and {story}",
            key=b"\n".join(texts).decode(errors="replace"),
        )
