"""The rungs that need only a file's three versions. `merge file` uses these alone."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from merge_system.plan.nature import Nature
from merge_system.resolve.doubts import find_doubt
from merge_system.resolve.regions import Fix, likely_fix, sure_fix
from merge_system.resolve.resolution import SURE, Resolution, Step
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import MAX_PARSED_BYTES, Node, parse
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.draft import Chunk, Draft, Region, merge_lines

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
        small = max(map(len, inputs)) <= MAX_PARSED_BYTES
        self._language = language_of(path) if small and self._nature == "text" else None
        self._trees: dict[bytes, Node] = {}

    def _tree(self, content: bytes) -> Node:
        assert self._language is not None
        if content not in self._trees:
            self._trees[content] = parse(self._language, content)
        return self._trees[content]

    def resolve(self, by_git: Draft, base: bytes | None = None, steps: tuple[Step, ...] = ()) -> Resolution:
        """`base` is a better one than git's, which `steps` found."""
        inputs = self._inputs if base is None else (base, *self._inputs[1:])
        taken = list(steps)
        if (aligned := _align_line_ends(inputs)) != inputs:
            taken.append(Step("line-ends"))
        start = by_git if aligned == self._inputs else merge_lines(*aligned)
        by_lines = list(taken)
        best = Resolution(apply_fixes(start, sure_fix, by_lines), tuple(by_lines), by_git=by_git)
        candidates = [best]
        if self._language and not (best.is_settled and self._is_sound(best)):
            with suppress(RecursionError):
                trees = (self._tree(aligned[0]) if aligned[0].strip() else None, *map(self._tree, aligned[1:]))
                draft, found = merge_trees(self._path, trees[0], self._tree(aligned[1]), self._tree(aligned[2]))
                taken += found
                candidates.insert(0, Resolution(apply_fixes(draft, sure_fix, taken), tuple(taken), by_git=by_git))
        candidates.sort(key=_size)
        fallback = Resolution(by_git, by_git=by_git)
        return self._finish(next(filter(self._is_sound, candidates), fallback), aligned)

    def _finish(self, resolution: Resolution, inputs: Inputs) -> Resolution:
        """Recommend something for what is open, and doubt what is settled."""
        draft = resolution.draft
        assert draft is not None and resolution.by_git is not None
        if not draft.regions:
            doubt = find_doubt(self._path, inputs, resolution.by_git, draft.render())
            if self._nature != "text" and draft.render() not in self._inputs:
                doubt = f"a {self._nature} file should be made again, not merged"
            return resolution.demoted(doubt) if doubt and resolution.steps else resolution
        steps = list(resolution.steps)
        draft = apply_fixes(draft, likely_fix, steps)
        proposal = None
        if all(region.guess is not None for region in draft.regions):
            proposal = draft.render(lambda region: region.guess or b"")
        sound = proposal is not None and self.is_well_formed(proposal)
        return replace(resolution, draft=draft, steps=tuple(steps), proposal=proposal if sound else None)

    def _is_sound(self, resolution: Resolution) -> bool:
        draft = resolution.draft
        assert draft is not None
        if draft == resolution.by_git:
            return True
        # With regions open, what is settled is sound if it is so with either side filled in.
        return self.is_well_formed(draft.render(lambda region: region.fork)) or (
            bool(draft.regions) and self.is_well_formed(draft.render(lambda region: region.upstream))
        )

    def is_well_formed(self, content: bytes) -> bool:
        if self._language is None or content in self._inputs[1:]:
            return True
        result, parents = self._tree(content), [self._tree(text) for text in self._inputs[1:]]
        try:
            return parses_as_well(result, parents) and not any(new_duplicates(result, parents))
        except RecursionError:
            return False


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
