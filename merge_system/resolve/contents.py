"""The resolvers that need only a file's three versions. `merge file` uses these alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import attrgetter

from msgspec.structs import replace

from merge_system.plan.containment import Containment
from merge_system.plan.file_kinds import Nature
from merge_system.resolve.calibration import has_large_edits
from merge_system.resolve.columns import in_columns
from merge_system.resolve.fidelity import find_disturbed_text
from merge_system.resolve.regions import likely_fix, sure_fix
from merge_system.resolve.replay.rules import Replay
from merge_system.resolve.resolution import SURE, Fix, Resolution, Step
from merge_system.resolve.restyle import in_newest_style
from merge_system.resolve.semantic_conflicts import find_semantic_conflict
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.language import Language
from merge_system.syntax.languages import checked_as, language_of
from merge_system.syntax.stamps import mixes_subjects, with_agreed_stamps
from merge_system.syntax.translations import stale_translations
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.diff import split_lines
from merge_system.text.draft import Chunk, Draft, Region, enclose_changes, merge_lines
from merge_system.text.limits import BeyondLimits

Contents = tuple[bytes, bytes, bytes]
"""A file in the base, the fork and upstream."""


def apply_fixes(draft: Draft, find: Callable[[Region], Fix | None], steps: list[Step]) -> Draft:
    """A sure fix settles its region. A likely one becomes the guess of a region that has none. Adds to `steps`."""
    chunks: list[Chunk] = []
    line = 1
    for chunk in draft.chunks:
        if not isinstance(chunk, Region):
            chunks.append(chunk)
            line += chunk.count(b"\n")
            continue
        fix = find(chunk)
        if fix and fix.rule in SURE:
            steps.append(Step(fix.rule, line))
            chunks.append(fix.text)
        elif fix and chunk.guess is None:
            steps.append(Step(fix.rule, line))
            chunks.append(replace(chunk, guess=fix.text))
        else:
            chunks.append(chunk)
        line += chunk.fork.count(b"\n")
    return Draft(tuple(chunks))


class ContentMerge:
    """Merges one file by its lines and by its syntax, and takes the sound result that leaves less open."""

    def __init__(self, path: str, inputs: Contents, nature: Nature = "text") -> None:
        self._path = path
        self._inputs = inputs
        self._parents = inputs[1:]
        language = language_of(path)
        is_dump = language is not None and language.traits.mergeable_dump and nature in ("lock", "generated")
        self._nature = "text" if is_dump else nature
        self._language = _if_parsable(language, inputs) if self._nature == "text" else None
        self._checked_as = _if_parsable(checked_as(path), inputs)
        self._containment = Containment(path)
        self._trees: dict[tuple[Language, bytes], Document] = {}
        self._well_formed: dict[bytes, bool] = {}

    def _tree(self, language: Language, content: bytes) -> Document:
        return self._trees.setdefault((language, content), Document(language, content))

    def resolve(self, by_git: Draft, base: bytes | None = None, steps: tuple[Step, ...] = ()) -> Resolution:
        """`base` is a better one than git's, which `steps` found."""
        return self._within_limits(partial(self._resolve, by_git, base, steps))

    def settle(self, by_git: Draft, base: bytes) -> Resolution | None:
        """As `resolve`, but None unless the file is settled. That spares the work on what would stay open."""
        resolution = self._within_limits(partial(self._resolve, by_git, base, (), only_whole=True))
        return resolution if resolution.is_settled else None

    def _within_limits(self, resolve: Callable[[], Resolution]) -> Resolution:
        try:
            return resolve()
        except BeyondLimits:
            # What syntax gave could not be checked, so only the line rules apply.
            self._language = self._checked_as = None
            self._well_formed.clear()
            return resolve()

    def _resolve(
        self, by_git: Draft, base: bytes | None, earlier: tuple[Step, ...], *, only_whole: bool = False
    ) -> Resolution:
        inputs, steps = self._in_one_style(by_git, base, earlier)
        start = by_git if inputs == self._inputs else merge_lines(*inputs)
        by_lines = self._with_sure_fixes(inputs, start, steps, by_git)
        best = self._best_merge(inputs, start, steps, by_lines)
        replay = Replay(self._path, inputs)
        sure_replay = partial(_if_sure, replay.fix)
        if best and best.open_regions and (not only_whole or _fixes_all(best, sure_replay)):
            best = self._with_replays(best, sure_replay)
        # The trees may cut a passage otherwise than a formatter did.
        if not (best and best.is_settled) and by_lines.open_regions and _fixes_all(by_lines, replay.cosmetic_fix):
            restyled_lines = self._with_replays(by_lines, replay.cosmetic_fix)
            best = restyled_lines if restyled_lines.is_settled else best
        best = best or self._unresolved(by_git)
        if only_whole and best.open_regions:
            return best
        return self._laid_out(self._finish(best, inputs, replay))

    def _in_one_style(self, by_git: Draft, base: bytes | None, earlier: Sequence[Step]) -> tuple[Contents, list[Step]]:
        given = self._inputs if base is None else (base, *self._parents)
        steps = list(earlier)
        inputs = _align_line_ends(given)
        if inputs != given:
            steps.append(Step("line-ends"))
        if self._language and (stamped := with_agreed_stamps(self._language, inputs)) != inputs:
            steps.append(Step("stamps"))
            inputs = stamped
        if self._language and by_git.regions and (restyled := in_newest_style(self._language, inputs)) != inputs:
            steps.append(Step("reformat"))
            inputs = restyled
        return inputs, steps

    def _best_merge(
        self, inputs: Contents, start: Draft, steps: Sequence[Step], by_lines: Resolution
    ) -> Resolution | None:
        """The sound one that leaves less open, of the merges by lines and by syntax."""
        assert by_lines.by_git is not None
        # Lines that merge cleanly may hold one name twice, which only a merge by syntax can fix.
        if by_lines.is_settled and self._is_sound(by_lines):
            return by_lines
        by_syntax = self._by_syntax(inputs, start, steps, by_lines.by_git)
        if by_syntax and _open_lines(by_syntax) <= _open_lines(by_lines):
            return by_syntax
        return by_lines if self._is_sound(by_lines) else by_syntax

    def _with_replays(self, resolution: Resolution, find: Callable[[Region], Fix | None]) -> Resolution:
        assert resolution.draft is not None
        steps = list(resolution.steps)
        draft = apply_fixes(resolution.draft, find, steps)
        replayed = replace(resolution, draft=draft, steps=tuple(steps))
        return replayed if draft != resolution.draft and self._is_sound(replayed) else resolution

    def _laid_out(self, resolution: Resolution) -> Resolution:
        language, draft = self._language, resolution.draft
        if language is None or not language.aligned or draft is None or not resolution.steps:
            return resolution

        def aligned(text: bytes) -> bytes:
            return in_columns(self._tree(language, text).root, self._parents)

        if resolution.proposal is not None:
            return replace(resolution, proposal=aligned(resolution.proposal))
        if draft.regions:
            return resolution
        return replace(resolution, draft=Draft((aligned(draft.render()),)))

    def _unresolved(self, by_git: Draft) -> Resolution:
        if by_git.regions:
            return Resolution(by_git, by_git=by_git)
        # git's clean merge is the very thing that is unsound, so the changes become a conflict.
        return Resolution(enclose_changes(*self._inputs), by_git=by_git)

    def _with_sure_fixes(self, inputs: Contents, draft: Draft, earlier: Sequence[Step], by_git: Draft) -> Resolution:
        steps = list(earlier)
        fixed = apply_fixes(draft, partial(sure_fix, self._containment, inputs), steps)
        return Resolution(fixed, tuple(steps), by_git=by_git)

    def _by_syntax(
        self, inputs: Contents, by_lines: Draft, earlier: Sequence[Step], by_git: Draft
    ) -> Resolution | None:
        """First with the nodes that merge cleanly by lines left as they are. If that is unsound, with all opened."""
        language = self._language
        if language is None:
            return None
        base, fork, upstream = inputs
        with suppress(RecursionError):
            base_root = self._tree(language, base).root if base.strip() else None
            fork_root, upstream_root = self._tree(language, fork).root, self._tree(language, upstream).root
            for trusted in (by_lines, None):
                draft, steps = merge_trees(self._path, base_root, fork_root, upstream_root, trusted)
                resolution = self._with_sure_fixes(inputs, draft, [*earlier, *steps], by_git)
                if self._is_sound(resolution):
                    return resolution
        return None

    def _finish(self, resolution: Resolution, inputs: Contents, replay: Replay) -> Resolution:
        """Check what is settled, and recommend something for what is open."""
        draft, by_git = resolution.draft, resolution.by_git
        assert draft is not None and by_git is not None
        if not draft.regions:
            sure_steps = tuple(step for step in resolution.steps if step.is_sure)
            settled = replace(resolution, steps=sure_steps)
            reason = self._review_reason(draft.render(), inputs, by_git)
            return settled.demoted(reason) if reason and sure_steps else settled
        # An answer for the open regions keeps the rest as it is. So if the rest needs review, it must be open too.
        if draft != by_git and self._settled_part_needs_review(draft, inputs, by_git):
            return self._with_proposal(Resolution(by_git, by_git=by_git), replay)
        return self._with_proposal(resolution, replay)

    def _review_reason(self, result: bytes, inputs: Contents, by_git: Draft) -> str:
        reason = find_semantic_conflict(self._path, inputs, by_git, result)
        reason = reason or find_disturbed_text(self._path, (inputs[0], *self._parents), result)
        if self._nature != "text" and result not in self._inputs:
            return f"a {self._nature} file should be made again, not merged"
        return reason

    def _settled_part_needs_review(self, draft: Draft, inputs: Contents, by_git: Draft) -> bool:
        still_open = {line for region in draft.regions for line in split_lines(region.base + region.fork)}
        settled = [region for region in by_git.regions if still_open.isdisjoint(split_lines(region.base + region.fork))]
        if not settled:
            return False
        settled_text = draft.render(lambda _region: b"")
        return bool(find_semantic_conflict(self._path, inputs, Draft(tuple(settled)), settled_text))

    def _with_proposal(self, resolution: Resolution, replay: Replay) -> Resolution:
        """There is one only if every open region has a guess, and the whole is well formed."""
        assert resolution.draft is not None
        steps = list(resolution.steps)
        draft = apply_fixes(resolution.draft, likely_fix, steps)
        draft = apply_fixes(draft, partial(_as_guess, replay.fix), steps)
        draft = _with_adapted_guesses(draft, replay, steps)
        guesses = [region.guess for region in draft.regions if region.guess is not None]
        proposal = None
        if len(guesses) == len(draft.regions):
            filled = draft.filled(guesses)
            if self.is_well_formed(filled):
                proposal = filled
        if proposal is not None and has_large_edits(draft):
            steps.append(Step("large-edits"))
        return replace(resolution, draft=draft, steps=tuple(steps), proposal=proposal)

    def _is_sound(self, resolution: Resolution) -> bool:
        draft = resolution.draft
        assert draft is not None
        if not draft.regions:
            return self.is_well_formed(draft.render())
        if draft == resolution.by_git:
            return True
        # With regions open, what is settled is sound if it is so with either side filled in.
        if self.is_well_formed(draft.render(lambda region: region.fork)):
            return True
        return self.is_well_formed(draft.render(lambda region: region.upstream))

    def is_well_formed(self, content: bytes) -> bool:
        """Whether it has none of the faults for which a merged file is vetoed. May raise `BeyondLimits`."""
        if content not in self._well_formed:
            self._well_formed[content] = self._check_form(content)
        return self._well_formed[content]

    def _check_form(self, content: bytes) -> bool:
        language = self._checked_as
        if language is None or content in self._parents:
            return True
        if self._language and mixes_subjects(self._language, content, self._parents):
            return False
        result = self._tree(language, content)
        parents = [self._tree(language, text) for text in self._parents]
        if not parses_as_well(result, parents) or any(new_duplicates(result, parents)):
            return False
        return not any(stale_translations(language, content, self._parents))


def _if_sure(find: Callable[[Region], Fix | None], region: Region) -> Fix | None:
    fix = find(region)
    return fix if fix and fix.rule in SURE else None


def _fixes_all(resolution: Resolution, find: Callable[[Region], Fix | None]) -> bool:
    """Whether each open region has a fix. The shortest are tried first, since one without a fix decides."""
    assert resolution.draft is not None
    return all(map(find, sorted(resolution.draft.regions, key=attrgetter("lines"))))


def _with_adapted_guesses(draft: Draft, replay: Replay, steps: list[Step]) -> Draft:
    """A person can take each conflict's guess alone, so it must be the text that the proposal has. Adds to `steps`."""
    regions = []
    for line, region in draft.located():
        adapted = None if region.guess is None else replay.adapted(region, region.guess)
        if adapted:
            steps.append(Step(adapted.rule, line))
        regions.append(replace(region, guess=adapted.text) if adapted else region)
    remaining = iter(regions)
    return Draft(tuple(next(remaining) if isinstance(chunk, Region) else chunk for chunk in draft.chunks))


def _as_guess(find: Callable[[Region], Fix | None], region: Region) -> Fix | None:
    """A sure fix that is still to be made has failed a check of the whole file."""
    fix = find(region) if region.guess is None else None
    return fix._replace(rule="words") if fix else None


def _if_parsable(language: Language | None, inputs: Contents) -> Language | None:
    if language and language.has_tree and any(why_unparsed(language, text) for text in inputs):
        return None
    return language


def _open_lines(resolution: Resolution) -> int:
    return resolution.draft.open_lines if resolution.draft else 0


def _align_line_ends(inputs: Contents) -> Contents:
    """Where one side converted the whole file, the other two versions follow."""
    base_end, fork_end, upstream_end = map(_line_end, inputs)
    if base_end is None or fork_end is None or upstream_end is None:
        return inputs
    wanted = upstream_end if fork_end == base_end else fork_end
    if wanted == base_end:
        return inputs
    base, fork, upstream = inputs
    return base.replace(base_end, wanted), fork.replace(fork_end, wanted), upstream.replace(upstream_end, wanted)


def _line_end(text: bytes) -> bytes | None:
    """None if the text has both kinds, or none."""
    if b"\n" not in text:
        return None
    if b"\r\n" not in text:
        return b"\n"
    return b"\r\n" if text.count(b"\r\n") == text.count(b"\n") else None
