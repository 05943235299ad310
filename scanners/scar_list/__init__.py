"""Code that the fork has had to put back before, or has marked as its own, must not go again."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.plugin import FileChange, Finding, ResultFile, ScanContext, ScanItem, Scar, Unchecked, hookimpl
from merge_system.scan.account.accounts import Accounts
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.scan.account.enclosing import enclosing_names
from merge_system.scan.account.findings import report_changes
from merge_system.scan.account.lines import Line, significant_lines
from merge_system.syntax.comments import split_comments
from merge_system.system.memo import kept
from merge_system.text.diff import is_binary
from merge_system.text.patterns import RunawayPattern, matcher
from merge_system.text.secrets import excerpt

from .markers import lost_under_markers, marked_lines, removed_with_markers
from .mining import ScarHistory, mine_scars

_MAX_COPIES = 3
_WIDTH = 56


class _Declared(NamedTuple):
    name: str
    reason: str


class _Story(NamedTuple):
    """Why some lines are a scar. `is_repeat` is set if they were lost before."""

    text: str
    is_repeat: bool = False


class _Loss(NamedTuple):
    """A finding on what the fork wrote in a file, with those lines."""

    file: ResultFile
    finding: Finding
    lines: list[Line]

    @property
    def key(self) -> object:
        return self.file.path, self.file.change, tuple(line.number for line in self.lines)


class _LostScar(NamedTuple):
    story: _Story
    texts: tuple[bytes, ...]
    parts: tuple[str, ...]


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    losses = [loss for file in context.reworked for loss in _forks_losses(context, file)]
    known: dict[object, list[_LostScar]] = kept(context.memo, "scars")
    new = [loss for loss in losses if loss.key not in known]
    changes = list(dict.fromkeys(loss.file.change for loss in new))
    try:
        stories = mine_scars(context, Accounts.of(context).deltas, changes) if new else {}
    except RunawayPattern as error:
        # What is found without the history must not be kept.
        stories, known = {}, dict(known)
        yield from (Unchecked(path, str(error), blocks=True) for path in dict.fromkeys(loss.file.path for loss in new))
    for loss in new:
        known[loss.key] = list(_scars_among(context, loss, stories.get(loss.file.change.path, {})))
    for loss in losses:
        yield from (_finding(loss.finding, scar) for scar in known[loss.key])
    yield from lost_under_markers(context)
    yield from removed_with_markers(context)


@hookimpl
def scars(context: ScanContext, traced: Collection[str]) -> Iterator[Scar]:
    changes = [change for change in context.changes.values() if change.fork]
    stories = mine_scars(context, CommitDiffs(context.blobs), [change for change in changes if change.path in traced])
    context.blobs.prefetch(change.fork for change in changes)
    for change in changes:
        yield from _scars_of_file(context, change, stories.get(change.path, {}))


def _scars_of_file(context: ScanContext, change: FileChange, mined: Mapping[bytes, ScarHistory]) -> Iterator[Scar]:
    declared = _declared(context, change)
    if whole := next((item for item in declared if not item.name), None):
        yield Scar(change.path, _declaration(whole.reason))
        return
    content = context.blobs.content(change.fork)
    if is_binary(content) or not (mined or declared or marked_lines(context.config, change.path, content)):
        return
    inherited = {line.text for line in significant_lines(context.blobs.content(change.base))}
    lines = significant_lines(split_comments(change.path, content)[0])
    copies = Counter(line.text for line in lines)
    # Upstream's own line is no customisation, and one that is all over the file points nowhere.
    own = {text: story for text, story in mined.items() if text not in inherited and copies[text] <= _MAX_COPIES}
    for story, scarred in _by_story(context, change, change.path, lines, own).items():
        yield Scar(change.path, story.text, tuple(line.number for line in scarred))


def _forks_losses(context: ScanContext, file: ResultFile) -> list[_Loss]:
    if file.change.fork in (None, file.change.base):
        return []
    found = []
    for report in report_changes(context).get(file, ()):
        finding = report.finding
        lines = [line for told in report.traced if told.change.kind in ("insertion", "update") for line in told.lines]
        if lines and finding.loss == "fork" and finding.severity == "veto":
            found.append(_Loss(file, finding, lines))
    return found


def _scars_among(context: ScanContext, loss: _Loss, stories: Mapping[bytes, ScarHistory]) -> Iterator[_LostScar]:
    file = loss.file
    content = context.blobs.content(file.change.fork)
    for story, lines in _by_story(context, file.change, file.path, loss.lines, stories).items():
        parts = tuple(_part(file.path, content, line) for line in lines)
        yield _LostScar(story, tuple(line.text for line in lines), parts)


def _finding(loss: Finding, scar: _LostScar) -> Finding:
    story, texts, parts = scar
    shown = excerpt(texts[0], width=_WIDTH)
    if len(texts) > 1:
        shown = f"code that starts with {shown}"
    reason = f"not for the first time: {story.text}" if story.is_repeat else story.text
    return replace(
        loss,
        message=f"the fork's {shown} is lost, and {reason}",
        key=b"\n".join(texts).decode(errors="replace"),
        text=texts,
        signs=("scar", *loss.signs),
        parts=parts,
        tags=(),
        brief="",
        detail=reason,
        commit="",
        related=(),
        is_firm=True,
        claim=None,
    )


def _part(path: str, content: bytes, line: Line) -> str:
    """Names one lost line, so that a waiver holds for it after others are put back, and not for a copy elsewhere."""
    return repr((*enclosing_names(path, content, line.number), line.text))


def _by_story(
    context: ScanContext, change: FileChange, path: str, lines: list[Line], stories: Mapping[bytes, ScarHistory]
) -> dict[_Story, list[Line]]:
    """Those of the fork's `lines` that are scars, under what makes them so."""
    content = context.blobs.content(change.fork)
    marked = marked_lines(context.config, path, content)
    declared = _declared(context, change)
    by_story: dict[_Story, list[Line]] = {}
    for line in lines:
        inside = enclosing_names(path, content, line.number) if any(item.name for item in declared) else []
        if rule := next((item for item in declared if not item.name or item.name in inside), None):
            story = _Story(_declaration(rule.reason))
        elif line.number in marked:
            story = _Story(f"the fork marked it {excerpt(marked[line.number])}")
        elif line.text in stories:
            history = stories[line.text]
            story = _Story(history.describe(), is_repeat=history.lost_in is not None)
        else:
            continue
        by_story.setdefault(story, []).append(line)
    return by_story


def _declared(context: ScanContext, change: FileChange) -> list[_Declared]:
    items = (item for item in context.config.scars.declared if any(map(matcher((item.path,)), change.names)))
    return [_Declared(item.name, item.reason) for item in items]


def _declaration(reason: str) -> str:
    said = "the config declares it a customisation"
    return f"{said}: {reason}" if reason else said
