"""The text of conflicts and diffs, cut to what a page can hold."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from os.path import commonprefix

from merge_system.decide.review import Review
from merge_system.decide.route import RoutedFile
from merge_system.git.objects import Entry, Tree, list_tree
from merge_system.git.repo import decode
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
            if (snippet := next(snippets, None)) is None:
                return taken
            taken.append(snippet)
            self._left -= snippet.size
        return [*taken, Snippet("The report is full, so further text is left out.")]


def patch_snippet(title: str, patch: bytes) -> Iterator[Snippet]:
    if lines := split_lines(patch.partition(b"\n@@")[2]):
        lines[0] = b"@@" + lines[0]
        yield Snippet(title, [Pane("", _passages([(_DIFF_MARKS.get(line[:1], "same"), line) for line in lines]))])


class SnippetMaker:
    def __init__(self, review: Review) -> None:
        self._review, self._survey = review, review.plan.survey

    def prefetch(self, files: Iterable[RoutedFile]) -> None:
        self._survey.blobs.prefetch(
            entry
            for change in (file.change for file in files)
            for entry in (*change.versions, self._review.proposed.get(change.path), self._git_base.get(change.path))
        )

    @cached_property
    def _git_base(self) -> Tree:
        return list_tree(self._survey.repo, self._survey.git_base_id) if self._survey.git_base_id else {}

    def _text(self, entry: Entry | None) -> bytes | None:
        content = self._survey.blobs.read(entry) if entry else b""
        return None if content is None or is_binary(content) else content

    def of(self, file: RoutedFile) -> Iterator[Snippet]:
        if file.nature == "binary":
            return
        change = file.change
        question = self._review.questions.get(change.path)
        result = self._text(self._review.proposed.get(change.path))
        if question and question.draft:
            yield from _conflicts(question.draft, "recommended", result if question.recommended else None)
        elif (draft := self._by_git(file)) and draft.regions:
            known = not question or question.recommended
            yield from _conflicts(draft, "recommended" if question else "result", result if known else None, at=False)
        elif question or change.conflicted:
            for side in (side for side in SIDES if change.entry(side)):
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


def _conflicts(draft: Draft, name: str, result: bytes | None, *, at: bool = True) -> Iterator[Snippet]:
    """With `at`, the working file has these conflicts, so their lines mean something."""
    total = len(draft.regions)
    outcomes = [] if result is None else outcomes_of(draft.chunks, result)
    for index, (line, region) in enumerate(islice(draft.located(), _MAX_REGIONS)):
        versions = map(split_lines, (region.base, region.fork, region.upstream))
        base, fork, upstream, outcome = _dedented([*versions, outcomes[index] if outcomes else []])
        # What both sides added has no base, and there the difference between them is the news.
        panes = [
            _pane("base", base, fork, upstream),
            _pane("fork", fork, base or upstream),
            _pane("upstream", upstream, base or fork),
        ]
        if outcomes:
            panes.append(_pane(name, outcome, *([base] if base else [fork, upstream])))
        yield Snippet(f"Conflict {index + 1} of {total:,}" + f", at line {line:,}" * at, panes)
    if total > _MAX_REGIONS:
        yield Snippet(f"… and {count(total - _MAX_REGIONS, 'more conflict')} in this file.")


def _dedented(versions: list[list[bytes]]) -> list[list[bytes]]:
    """Without the indentation that all share, which would fill a narrow pane."""
    indents = [line[: -len(text)] for lines in versions for line in lines if (text := line.lstrip())]
    shared = commonprefix(indents) or b""  # noqa: RUF071 (these are not paths)
    return [[line.removeprefix(shared) for line in lines] for lines in versions]


def outcomes_of(chunks: Sequence[Chunk], result: bytes) -> list[list[bytes]]:
    """What stands in `result` in place of each region: whatever lies between the text around it."""
    parts = [split_lines(chunk if isinstance(chunk, bytes) else chunk.fork) for chunk in chunks]
    lines = split_lines(result)
    matched = matches([line.rstrip() for part in parts for line in part], [line.rstrip() for line in lines])
    outcomes: list[list[bytes]] = []
    first = start = waiting = 0
    for chunk, part in zip(chunks, parts, strict=True):
        pairs = [(at, matched[first + at]) for at in range(len(part)) if first + at in matched]
        first += len(part)
        if isinstance(chunk, Region):
            waiting += 1
        elif pairs:
            # A diff may pair a brace at the edge with its like inside the region, so the middle line anchors.
            at, found = pairs[len(pairs) // 2]
            whole = found >= at and lines[found - at : found - at + len(part)] == part
            begin, end = (found - at, found - at + len(part)) if whole else (pairs[0][1], pairs[-1][1] + 1)
            outcomes += [lines[start:begin]] * waiting
            start, waiting = end, 0
    return outcomes + [lines[start:]] * waiting


def _pane(name: str, lines: list[bytes], *others: list[bytes]) -> Pane:
    """Marks the lines that differ from any of `others`, and folds long stretches that do not."""
    changed = {at for other in others for hunk in hunks(other, lines) for at in range(hunk.new_start, hunk.new_end)}
    rows: list[tuple[Mark, bytes]] = []
    for differs, run in groupby(enumerate(lines), key=lambda row: row[0] in changed):
        marked: list[tuple[Mark, bytes]] = [("changed" if differs else "same", line) for _, line in run]
        if not differs and len(marked) > 4 * _CONTEXT:
            marked[_CONTEXT:-_CONTEXT] = [("gap", f"⋯ {len(marked) - 2 * _CONTEXT:,} unchanged lines".encode())]
        rows += marked
    return Pane(name, _passages(rows))


def _passages(rows: Sequence[tuple[Mark, bytes]]) -> list[Passage]:
    passages = [
        Passage(mark, "".join(map(_shown, split_lines(mask_secrets(b"".join(_cut(line) for _, line in run))))))
        for mark, run in groupby(rows[:_MAX_LINES], key=lambda row: row[0])
    ]
    if len(rows) > _MAX_LINES:
        passages.append(Passage("gap", f"⋯ cut after {_MAX_LINES} lines\n"))
    return passages


def _cut(line: bytes) -> bytes:
    return line[: 4 * _MAX_WIDTH + 4].removesuffix(b"\n") + b"\n"


def _shown(line: bytes) -> str:
    text = decode(line).removesuffix("\n").removesuffix("\r")
    return f"{block(text[:_MAX_WIDTH])}{'…' * (len(text) > _MAX_WIDTH)}\n"
