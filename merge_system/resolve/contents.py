"""The rungs that need only a file's three versions. `merge file` uses these alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from msgspec.structs import replace

from merge_system.plan.containment import Containment
from merge_system.plan.file_kinds import Nature
from merge_system.resolve.regions import Fix, likely_fix, sure_fix
from merge_system.resolve.resolution import SURE, Resolution, Step
from merge_system.resolve.semantic_conflicts import find_semantic_conflict
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.diff import split_lines
from merge_system.text.draft import Chunk, Draft, Region, enclose_changes, merge_lines
from merge_system.text.limits import BeyondLimits

Inputs = tuple[bytes, bytes, bytes]


def apply_fixes(draft: Draft, find: Callable[[Region], Fix | None], steps: list[Step]) -> Draft:
    """A sure fix settles its region. A likely one becomes the guess of a region that has none."""
    chunks: list[Chunk] = []
    line = 1
    for chunk in draft.chunks:
        if isinstance(chunk, Region) and (fix := find(chunk)) and (fix.rule in SURE or chunk.guess is None):
            steps.append(Step(fix.rule, line))
            chunks.append(fix.text if fix.rule in SURE else replace(chunk, guess=fix.text))
        else:
            chunks.append(chunk)
        line += (chunk.fork if isinstance(chunk, Region) else chunk).count(b"\n")
    return Draft(tuple(chunks))


class ContentMerge:
    def __init__(self, path: str, inputs: Inputs, nature: Nature = "text") -> None:
        self._path, self._inputs = path, inputs
        # A list of checksums is the one machine-made file that is safe to merge by its lines.
        self._nature = "text" if path.endswith(("go.sum", "go.work.sum")) else nature
        language = language_of(path) if self._nature == "text" else None
        self._language = None if language and any(why_unparsed(language, text) for text in inputs) else language
        self._containment = Containment(path)
        self._trees: dict[bytes, Document] = {}

    def _tree(self, content: bytes) -> Document:
        assert self._language is not None
        if content not in self._trees:
            self._trees[content] = Document(self._language, content)
        return self._trees[content]

    def resolve(self, by_git: Draft, base: bytes | None = None, steps: tuple[Step, ...] = ()) -> Resolution:
        """`base` is a better one than git's, which `steps` found."""
        try:
            return self._resolve(by_git, base, steps)
        except BeyondLimits:
            # What syntax gave could not be checked, so only the line rules apply.
            self._language = None
            return self._resolve(by_git, base, steps)

    def _resolve(self, by_git: Draft, base: bytes | None, steps: tuple[Step, ...]) -> Resolution:
        inputs = self._inputs if base is None else (base, *self._inputs[1:])
        taken = list(steps)
        if (aligned := _align_line_ends(inputs)) != inputs:
            taken.append(Step("line-ends"))
        start = by_git if aligned == self._inputs else merge_lines(*aligned)
        by_lines = self._with_sure_fixes(aligned, start, taken, by_git)
        candidates = [by_lines] if self._is_sound(by_lines) else []
        if self._language and not (candidates and by_lines.is_settled):
            # Lines that merge cleanly may hold one name twice, which only a look inside can fix.
            attempts = (self._by_syntax(aligned, taken, by_git, trusted) for trusted in (start, None))
            with suppress(RecursionError):
                candidates[:0] = islice(filter(self._is_sound, attempts), 1)
        # git's clean merge is no way out if it is the very thing that holds a name twice.
        fallback = Resolution(by_git if by_git.regions else enclose_changes(*self._inputs), by_git=by_git)
        return self._finish(min(candidates, key=_size, default=fallback), aligned)

    def _with_sure_fixes(self, inputs: Inputs, draft: Draft, taken: Sequence[Step], by_git: Draft) -> Resolution:
        steps = list(taken)
        fixed = apply_fixes(draft, partial(sure_fix, self._containment, inputs), steps)
        return Resolution(fixed, tuple(steps), by_git=by_git)

    def _by_syntax(self, inputs: Inputs, taken: Sequence[Step], by_git: Draft, trusted: Draft | None) -> Resolution:
        base, fork, upstream = inputs
        trees = (self._tree(base).root if base.strip() else None, self._tree(fork).root, self._tree(upstream).root)
        draft, steps = merge_trees(self._path, *trees, trusted)
        return self._with_sure_fixes(inputs, draft, [*taken, *steps], by_git)

    def _finish(self, resolution: Resolution, inputs: Inputs) -> Resolution:
        """Recommend something for what is open, and doubt what is settled."""
        draft, by_git = resolution.draft, resolution.by_git
        assert draft is not None and by_git is not None
        if not draft.regions:
            doubt = find_semantic_conflict(self._path, inputs, by_git, draft.render())
            resolution = replace(resolution, steps=tuple(step for step in resolution.steps if step.is_sure))
            if self._nature != "text" and draft.render() not in self._inputs:
                doubt = f"a {self._nature} file should be made again, not merged"
            return resolution.demoted(doubt) if doubt and resolution.steps else resolution
        # An answer for the open regions keeps the rest as it is, so what is doubtful there must be open too.
        if draft != by_git and by_git.regions and self._doubts_the_rest(draft, inputs, by_git):
            resolution, draft = Resolution(by_git, by_git=by_git), by_git
        steps = list(resolution.steps)
        draft = apply_fixes(draft, likely_fix, steps)
        proposal = None
        if all(region.guess is not None for region in draft.regions):
            proposal = draft.render(lambda region: region.guess or b"")
        sound = proposal is not None and self.is_well_formed(proposal)
        return replace(resolution, draft=draft, steps=tuple(steps), proposal=proposal if sound else None)

    def _doubts_the_rest(self, draft: Draft, inputs: Inputs, by_git: Draft) -> bool:
        still_open = {line for region in draft.regions for line in split_lines(region.base + region.fork)}
        settled = [region for region in by_git.regions if still_open.isdisjoint(split_lines(region.base + region.fork))]
        if not settled:
            return False
        return bool(
            find_semantic_conflict(self._path, inputs, Draft(tuple(settled)), draft.render(lambda _region: b""))
        )

    def _is_sound(self, resolution: Resolution) -> bool:
        draft = resolution.draft
        assert draft is not None
        if draft == resolution.by_git and draft.regions:
            return True
        # With regions open, what is settled is sound if it is so with either side filled in.
        return self.is_well_formed(draft.render(lambda region: region.fork)) or (
            bool(draft.regions) and self.is_well_formed(draft.render(lambda region: region.upstream))
        )

    def is_well_formed(self, content: bytes) -> bool:
        """May raise `BeyondLimits`."""
        if self._language is None or content in self._inputs[1:]:
            return True
        result, parents = self._tree(content), [self._tree(text) for text in self._inputs[1:]]
        return parses_as_well(result, parents) and not any(new_duplicates(result, parents))


def _size(resolution: Resolution) -> int:
    """Of what is left open. A syntax merge is preferred until it leaves more."""
    return resolution.draft.open_lines if resolution.draft else 0


def _align_line_ends(inputs: Inputs) -> Inputs:
    """Where one side converted the whole file, the other two versions follow."""
    styles = [
        {0: b"\n", text.count(b"\n"): b"\r\n"}.get(text.count(b"\r\n")) if b"\n" in text else None for text in inputs
    ]
    if None in styles or len(set(styles)) == 1:
        return inputs
    wanted = next(style for style in styles[1:] if style != styles[0]) or b"\n"
    base, fork, upstream = (text.replace(style or wanted, wanted) for text, style in zip(inputs, styles, strict=True))
    return base, fork, upstream
