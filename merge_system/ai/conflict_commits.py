"""The commits behind a conflict: those that wrote or removed its lines on one side.

As `git log -L` does, it follows the lines back through the versions of the file. It needs no git process for each
conflict, and it can also start from the place where a side has deleted them all.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from merge_system.git.history import Commit, Touch
from merge_system.git.objects import FILE, Entry, look_up
from merge_system.plan.sides import Side
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import Hunk, hunks, split_lines, word_set
from merge_system.text.draft import Draft, Region

_MAX_VERSIONS = 400


class _Span(NamedTuple):
    """Lines counted from 0, without `end`. An empty one is the place between two lines."""

    start: int
    end: int


def conflict_commits(survey: Survey, change: FileChange, draft: Draft, side: Side) -> list[list[Commit]]:
    """For each of the draft's regions, the side's commits. The one that made most of the side's change is first.

    A commit that only changed the layout, and a merge, count only where no other is found.
    """
    entry = change.entry(side)
    if entry is None:
        return [[] for _ in draft.regions]
    walk = _Walk(survey, side, entry, _spans(draft, side, survey.blobs.content(entry)))
    walk.follow(change.names)
    return [_most_telling(found, region, side) for found, region in zip(walk.found, draft.regions, strict=True)]


def _most_telling(changed_words: dict[Commit, set[bytes]], region: Region, side: Side) -> list[Commit]:
    wanted = word_set(region.base) ^ word_set(getattr(region, side))
    commits = [commit for commit in changed_words if len(commit.parents) == 1] or list(changed_words)
    telling = [commit for commit in commits if changed_words[commit] & wanted]
    if not telling:
        return [commit for commit in commits if changed_words[commit]] or commits
    return sorted(telling, key=lambda commit: -len(changed_words[commit] & wanted))


def _spans(draft: Draft, side: Side, content: bytes) -> list[_Span]:
    """Where each region is in `content`, the side's own version of the file."""
    lines: list[bytes] = []
    spans = []
    for chunk in draft.chunks:
        start = len(lines)
        if isinstance(chunk, Region):
            lines += split_lines(getattr(chunk, side))
            spans.append(_Span(start, len(lines)))
        else:
            lines += split_lines(chunk)
    diff = _Diff(content, b"".join(lines))
    return [diff.span_before(span) for span in spans]


class _Diff:
    def __init__(self, old: bytes, new: bytes) -> None:
        self._old, self._new = split_lines(old), split_lines(new)
        # Without this, a change of indentation would make the whole file one hunk.
        self._hunks = hunks([line.strip() for line in self._old], [line.strip() for line in self._new])

    def _meeting(self, span: _Span) -> list[Hunk]:
        found = []
        for hunk in self._hunks:
            if hunk.new_start == hunk.new_end or span.start == span.end:
                meets = hunk.new_start <= span.end and span.start <= hunk.new_end
            else:
                meets = hunk.new_start < span.end and span.start < hunk.new_end
            if meets:
                found.append(hunk)
        return found

    def span_before(self, span: _Span) -> _Span:
        """It grows to hold all that its lines replaced."""
        meeting = self._meeting(span)
        shift = 0
        for hunk in self._hunks:
            if hunk.new_end > span.start or hunk in meeting:
                break
            shift = hunk.old_end - hunk.new_end
        if not meeting:
            return _Span(span.start + shift, span.end + shift)
        first, last = meeting[0], meeting[-1]
        return _Span(
            first.old_start - max(0, first.new_start - span.start), last.old_end + max(0, span.end - last.new_end)
        )

    def changes(self, span: _Span) -> bool:
        before = self.span_before(span)
        return self._old[before.start : before.end] != self._new[span.start : span.end]

    def changed_words(self, span: _Span) -> set[bytes]:
        words = set()
        for hunk in self._meeting(span):
            old = b"".join(self._old[hunk.old_start : hunk.old_end])
            new = b"".join(self._new[hunk.new_start : hunk.new_end])
            words |= word_set(old) ^ word_set(new)
        return words


class _Walk:
    """`found` has, for each span, the commits that changed it, newest first, with the words that they changed."""

    def __init__(self, survey: Survey, side: Side, entry: Entry, spans: Sequence[_Span]) -> None:
        self._survey, self._history = survey, survey.history[side]
        self._prefix = survey.sides.prefix if side == "upstream" else ""
        self.found: list[dict[Commit, set[bytes]]] = [{} for _ in spans]
        # By the id of a version of the file: the spans, by number, that have been followed back to it.
        self._waiting: dict[str, dict[int, _Span]] = defaultdict(dict)
        self._waiting[entry.oid] = dict(enumerate(spans))

    def follow(self, names: Sequence[str]) -> None:
        by_commit: dict[str, dict[str, Touch]] = defaultdict(dict)
        for name, touches in self._history.touches(names).items():
            for touch in touches:
                by_commit[touch.commit.oid][name] = touch
        commits = [commit for commit in self._history.commits if commit.oid in by_commit]
        for commit in commits[:_MAX_VERSIONS]:
            made = by_commit[commit.oid]
            # A rename is a deletion under one of the file's names, and an addition under another.
            renamed = next((touch.old for touch in made.values() if touch.new is None), None)
            for name, touch in made.items():
                if touch.new and touch.new.oid in self._waiting:
                    self._step(commit, touch.new, [touch.old or renamed, *self._in_other_parents(commit, name)])

    def _in_other_parents(self, commit: Commit, name: str) -> list[Entry | None]:
        places = [(parent, name.removeprefix(self._prefix)) for parent in commit.parents[1:]]
        return [Entry(FILE, oid) if oid else None for oid in look_up(self._survey.repo, places)]

    def _step(self, commit: Commit, new: Entry, parents: Sequence[Entry | None]) -> None:
        if any(old and old.oid == new.oid for old in parents):
            return
        blobs = self._survey.blobs
        diffs = [(old, _Diff(blobs.content(old), blobs.content(new))) for old in parents]
        for number, span in self._waiting.pop(new.oid).items():
            # A merge that took these lines from one parent did not write them.
            followed = [(old, diff) for old, diff in diffs if not diff.changes(span)][:1]
            followed = followed or diffs
            # A sync that kept the fork's old lines against upstream's new ones may be all that is behind a conflict.
            for _, diff in diffs:
                if diff.changes(span):
                    self.found[number].setdefault(commit, diff.changed_words(span))
            for old, diff in followed:
                if old:
                    self._waiting[old.oid][number] = diff.span_before(span)
