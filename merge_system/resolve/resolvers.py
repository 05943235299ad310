"""The ladder of resolvers: history first, then syntax and formats, then moved code."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from merge_system.config.settings import Config, standing_rule
from merge_system.git.merge import MARKER_SIZE
from merge_system.plan.file_kinds import Nature
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.changelogs import keep_entries_in_place
from merge_system.resolve.cherry_picks import FileHistories, read_touches
from merge_system.resolve.contents import ContentMerge, Inputs
from merge_system.resolve.moves import follow_moves
from merge_system.resolve.rerere import recorded_resolution
from merge_system.resolve.resolution import Resolution, Step
from merge_system.syntax.grammar import compile_queries
from merge_system.syntax.languages import language_of
from merge_system.system.parallel import batches, spread
from merge_system.text.diff import is_binary
from merge_system.text.draft import Draft, merge_lines, parse_marked

_PARALLEL_BYTES = 500_000
_BATCHES = 24


def read_conflicts(survey: Survey, natures: Mapping[str, Nature]) -> dict[str, Resolution]:
    """git's conflicts, before any resolver."""
    conflicts = [change for change in survey.files.values() if change.conflicted]
    survey.blobs.prefetch(entry for change in conflicts for entry in (*change.versions, change.merged))
    drafts = {c.path: None if natures[c.path] == "binary" else _git_draft(survey, c) for c in conflicts}
    return {path: Resolution(draft, by_git=draft) for path, draft in drafts.items()}


def resolve(survey: Survey, config: Config, natures: Mapping[str, Nature]) -> dict[str, Resolution]:
    resolutions = read_conflicts(survey, natures)
    unruled = {}
    for path, resolution in resolutions.items():
        rule = standing_rule(config, survey.files[path].own_names)
        if rule is None or rule.answer in ("proposal", "keep", "delete"):
            unruled[path] = resolution
    contested = [survey.files[path] for path, resolution in unruled.items() if resolution.open_regions]
    touches = read_touches(survey, contested)

    def climb_all(batch: Sequence[FileChange]) -> dict[str, Resolution]:
        histories = FileHistories(survey.blobs, touches, batch)
        return {c.path: _climb(survey, c, natures[c.path], resolutions[c.path], histories) for c in batch}

    sizes = {change: sum(map(len, _inputs(survey, change))) for change in contested}
    count = _BATCHES if sum(sizes.values()) > _PARALLEL_BYTES else 1
    if count > 1:
        # Otherwise each worker would compile them, and the scanners' workers again.
        compile_queries(language_of(change.path) for change in contested)
    for climbed in spread(climb_all, batches(sizes, count), worthwhile=True):
        unruled |= climbed
    unruled |= follow_moves(survey, natures, unruled)
    return resolutions | unruled | keep_entries_in_place(survey)


def _inputs(survey: Survey, change: FileChange) -> Inputs:
    base, fork, upstream = (survey.blobs.read(entry) or b"" for entry in change.versions)
    return base, fork, upstream


def _climb(
    survey: Survey, change: FileChange, nature: Nature, start: Resolution, histories: FileHistories
) -> Resolution:
    assert start.draft is not None
    base, fork, upstream = inputs = _inputs(survey, change)
    merger = ContentMerge(change.path, inputs, nature)
    better = histories.better_base(change, {"fork": fork, "upstream": upstream}, base)
    resolution = merger.resolve(start.draft, *better or ())
    if not resolution.open_regions:
        return resolution
    if recorded := recorded_resolution(survey.repo, inputs, start.draft):
        return replace(resolution, proposal=recorded, steps=(Step("rerere"),), elsewhere={})
    if not resolution.review_reason and (
        closest := histories.closest_version(change, fork, better.content if better else base)
    ):
        retry = merger.resolve(start.draft, closest)
        if retry.is_settled and retry.draft:
            return replace(resolution, proposal=retry.draft.render(), steps=(Step("closest-version"), *retry.steps))
    return resolution


def _git_draft(survey: Survey, change: FileChange) -> Draft | None:
    if not all(entry and entry.is_file for entry in (change.fork, change.upstream, change.merged)):
        return None
    base, fork, upstream, merged = map(survey.blobs.read, (*change.versions, change.merged))
    if base is None or fork is None or upstream is None or merged is None or is_binary(base):
        return None
    if b"<" * MARKER_SIZE in merged:
        draft = parse_marked(merged, MARKER_SIZE, (base, fork, upstream))
        if b"<" * MARKER_SIZE not in draft.render():
            return draft
    elif not any(notice.kind == "contents" for notice in change.notices):
        return Draft((merged,))
    # A merge driver or an attribute chose other markers, which cannot be told from the file's own text.
    return merge_lines(base, fork, upstream)
