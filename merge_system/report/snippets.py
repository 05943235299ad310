"""The text of conflicts and diffs, cut to what a page can hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby, islice, repeat
from os.path import commonprefix

from merge_system.decide.review import Review
from merge_system.decide.route import RoutedFile
from merge_system.git.objects import Entry, Tree, list_tree
from merge_system.git.repo import decode
from merge_system.git.versions import Version
from merge_system.plan.sides import SIDE_NAMES, SIDES
from merge_system.report.outline import Mark, Pane, Passage, Snippet
from merge_system.text.diff import hunks, is_binary, matches, split_lines
from merge_system.text.display import block, count
from merge_system.text.draft import Chunk, Draft, Region, merge_lines
from merge_system.text.patch import make_patch
from merge_system.text.secrets import mask_secrets

_BUDGET = 5_000_000
_MAX_REGIONS = 100
_MAX_LINES = 200
_MAX_WIDTH = 500
_CONTEXT = 4
_DIFF_MARKS: dict[bytes, Mark] = {b"+": "added", b"-": "removed", b"@": "gap"}


class Budget:
    """Room for text in one report. Ask for the most important first."""

    def __init__(self) -> None:
        self._left = _BUDGET

    def take(self, snippets: Iterator[Snippet]) -> list[Snippet]:
        """`snippets` is lazy, so that what has no room costs no time."""
        taken: list[Snippet] = []
        while self._left > 0:
            snippet = next(snippets, None)
            if snippet is None:
                return taken
            taken.append(snippet)
            self._left -= snippet.size
        return [*taken, Snippet("The report is full, so further text is left out.")]


def patch_snippet(title: str, patch: bytes) -> Iterator[Snippet]:
    if lines := split_lines(patch.partition(b"\n@@")[2]):
        lines[0] = b"@@" + lines[0]
        rows = [(_DIFF_MARKS.get(line[:1], "same"), line) for line in lines]
        yield Snippet(title, [Pane("", _passages(rows))])


class SnippetMaker:
    def __init__(self, review: Review) -> None:
        self._review, self._survey = review, review.plan.survey

    def prefetch(self, files: Iterable[RoutedFile]) -> None:
        entries: list[Entry | None] = []
        for file in files:
            path = file.change.path
            entries += (*file.change.versions, self._review.proposed.get(path), self._git_base.get(path))
        self._survey.blobs.prefetch(entries)

    @cached_property
    def _git_base(self) -> Tree:
        return list_tree(self._survey.repo, self._survey.git_base_id) if self._survey.git_base_id else {}

    def _text(self, entry: Entry | None) -> bytes | None:
        """Empty for an absent file, and None for one that cannot be shown."""
        version = Version(self._survey.blobs, entry)
        return None if version.unreadable or is_binary(version.content) else version.content

    def of(self, file: RoutedFile) -> Iterator[Snippet]:
        if file.nature == "binary":
            return
        change = file.change
        question = self._review.questions.get(change.path)
        result = self._text(self._review.proposed.get(change.path))
        outcome = None if question and not question.recommended else result
        if question and question.draft:
            yield from _conflicts(question.draft, "recommended", outcome, with_line=True)
        elif (draft := self._by_git(file)) and draft.regions:
            yield from _conflicts(draft, "recommended" if question else "result", outcome, with_line=False)
        elif question or change.conflicted:
            for side in filter(change.entry, SIDES):
                title = f"{SIDE_NAMES[side].capitalize()}'s change"
                yield from _diff(title, self._text(change.base), self._text(change.entry(side)))
        elif self._review.proposed.get(change.path) == change.fork:
            yield Snippet("The fork's file stays as it is." if change.fork else "The fork stays without this file.")
        else:
            yield from _diff("What the merge does to the fork's file", self._text(change.fork), result)

    def _by_git(self, file: RoutedFile) -> Draft | None:
        """A conflict that a truer base removed was never read, so it is worked out from git's base."""
        change = file.change
        if file.resolution.by_git or change.path not in self._survey.settled_by:
            return file.resolution.by_git
        base, fork, upstream = map(self._text, (self._git_base.get(change.path), change.fork, change.upstream))
        return merge_lines(base, fork, upstream) if base is not None and fork and upstream else None


def _diff(title: str, old: bytes | None, new: bytes | None) -> Iterator[Snippet]:
    if old is not None and new is not None and old != new:
        yield from patch_snippet(title, make_patch("file", old, new))


def _conflicts(draft: Draft, name: str, result: bytes | None, *, with_line: bool) -> Iterator[Snippet]:
    """`name` is that of the pane for `result`. Only conflicts that the working file has are given `with_line`."""
    total = len(draft.regions)
    outcomes = [] if result is None else outcomes_of(draft.chunks, result)
    for index, (line, region) in enumerate(islice(draft.located(), _MAX_REGIONS)):
        versions = map(split_lines, (region.base, region.fork, region.upstream))
        base, fork, upstream, outcome = _dedented([*versions, outcomes[index] if outcomes else []])
        # Where both sides added the lines there is no base, so each side is compared with the other.
        panes = [
            _pane("base", base, fork, upstream),
            _pane("fork", fork, base or upstream),
            _pane("upstream", upstream, base or fork),
        ]
        if outcomes:
            compared = [base] if base else [fork, upstream]
            panes.append(_pane(name, outcome, *compared))
        title = f"Conflict {index + 1} of {total:,}"
        yield Snippet(f"{title}, at line {line:,}" if with_line else title, panes)
    if total > _MAX_REGIONS:
        yield Snippet(f"… and {count(total - _MAX_REGIONS, 'more conflict')} in this file.")


def _dedented(versions: list[list[bytes]]) -> list[list[bytes]]:
    """Without the indentation that all share, which would fill a narrow pane."""
    indents = [line.removesuffix(line.lstrip()) for line in chain(*versions) if line.strip()]
    shared = commonprefix(indents) or b""  # noqa: RUF071 (these are not paths)
    return [[line.removeprefix(shared) for line in lines] for lines in versions]


def outcomes_of(chunks: Sequence[Chunk], result: bytes) -> list[list[bytes]]:
    """What stands in `result` in place of each region: whatever lies between the text around it."""
    parts = [split_lines(chunk if isinstance(chunk, bytes) else chunk.fork) for chunk in chunks]
    lines = split_lines(result)
    matched = matches([line.rstrip() for part in parts for line in part], [line.rstrip() for line in lines])
    outcomes: list[list[bytes]] = []
    offset = 0  # of the chunk, among the lines of all parts
    start = 0  # where the last settled chunk ends in the result
    waiting = 0  # the regions since that chunk, which all get the same lines
    for chunk, part in zip(chunks, parts, strict=True):
        if isinstance(chunk, Region):
            waiting += 1
        elif span := _find_part(part, offset, lines, matched):
            outcomes += repeat(lines[start : span[0]], waiting)
            start, waiting = span[1], 0
        offset += len(part)
    outcomes += repeat(lines[start:], waiting)
    return outcomes


def _find_part(
    part: list[bytes], offset: int, lines: list[bytes], matched: Mapping[int, int]
) -> tuple[int, int] | None:
    """Where a settled chunk starts and ends in `lines`. None if none of it is there."""
    pairs = [(index, matched[offset + index]) for index in range(len(part)) if offset + index in matched]
    if not pairs:
        return None
    # A diff may pair a brace at the chunk's edge with one inside a region, so the middle line is trusted first.
    in_part, in_lines = pairs[len(pairs) // 2]
    start = in_lines - in_part
    if start >= 0 and lines[start : start + len(part)] == part:
        return start, start + len(part)
    return pairs[0][1], pairs[-1][1] + 1


def _pane(name: str, lines: list[bytes], *others: list[bytes]) -> Pane:
    """Marks the lines that differ from any of `others`, and folds long stretches that do not."""
    changed: set[int] = set()
    for other in others:
        for hunk in hunks(other, lines):
            changed.update(range(hunk.new_start, hunk.new_end))
    rows: list[tuple[Mark, bytes]] = []
    for differs, run in groupby(enumerate(lines), key=lambda row: row[0] in changed):
        marked: list[tuple[Mark, bytes]] = [("changed" if differs else "same", line) for _, line in run]
        if not differs and len(marked) > 4 * _CONTEXT:
            marked[_CONTEXT:-_CONTEXT] = [("gap", f"⋯ {len(marked) - 2 * _CONTEXT:,} unchanged lines".encode())]
        rows += marked
    return Pane(name, _passages(rows))


def _passages(rows: Sequence[tuple[Mark, bytes]]) -> list[Passage]:
    passages = []
    for mark, run in groupby(rows[:_MAX_LINES], key=lambda row: row[0]):
        # The lines are masked together, because a private key has several.
        masked = mask_secrets(b"".join(_cut(line) for _, line in run))
        passages.append(Passage(mark, "".join(map(_shown, split_lines(masked)))))
    if len(rows) > _MAX_LINES:
        passages.append(Passage("gap", f"⋯ cut after {_MAX_LINES} lines\n"))
    return passages


def _cut(line: bytes) -> bytes:
    """Keeps more than `_shown` will show. A character has up to four bytes."""
    return line[: 4 * _MAX_WIDTH + 4].removesuffix(b"\n") + b"\n"


def _shown(line: bytes) -> str:
    text = decode(line).removesuffix("\n").removesuffix("\r")
    ellipsis = "…" if len(text) > _MAX_WIDTH else ""
    return f"{block(text[:_MAX_WIDTH])}{ellipsis}\n"
