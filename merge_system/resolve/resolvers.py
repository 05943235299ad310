"""Running the resolvers over git's conflicts: history first, then lines and syntax, then moved code."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.config.settings import Config, standing_rule
from merge_system.git.merge import MARKER_SIZE
from merge_system.git.objects import Blobs
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Nature
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.changelogs import keep_entries_in_place
from merge_system.resolve.cherry_picks import FileHistory, FileTouches, read_touches
from merge_system.resolve.contents import ContentMerge
from merge_system.resolve.moves import follow_moves
from merge_system.resolve.rerere import recorded_resolution
from merge_system.resolve.resolution import Resolution, Step
from merge_system.system.parallel import spread
from merge_system.text.diff import is_binary
from merge_system.text.draft import Draft, merge_lines, parse_marked


class _Conflict(NamedTuple):
    """All that a worker needs for one file, apart from the blobs."""

    change: FileChange
    nature: Nature
    by_git: Draft
    touches: FileTouches


def read_conflicts(survey: Survey, natures: Mapping[str, Nature]) -> dict[str, Resolution]:
    """git's conflicts, before any resolver."""
    conflicts = [change for change in survey.files.values() if change.conflicted]
    survey.blobs.prefetch(entry for change in conflicts for entry in (*change.versions, change.merged))
    resolutions = {}
    for change in conflicts:
        draft = None if natures[change.path] == "binary" else _git_draft(survey, change)
        resolutions[change.path] = Resolution(draft, by_git=draft)
    return resolutions


def resolve(survey: Survey, config: Config, natures: Mapping[str, Nature]) -> dict[str, Resolution]:
    """For each of git's conflicts, and for each changelog that git merged wrongly."""
    by_git = read_conflicts(survey, natures)
    resolutions = {path: found for path, found in by_git.items() if _needs_resolving(config, survey.files[path])}
    resolutions |= _resolve_each_file(survey, natures, resolutions)
    resolutions |= follow_moves(survey, natures, resolutions)
    return by_git | resolutions | keep_entries_in_place(survey)


def _needs_resolving(config: Config, change: FileChange) -> bool:
    """Not if a standing rule in the config gives the answer for the file's text."""
    rule = standing_rule(config, change.own_names)
    return rule is None or rule.answer in ("proposal", "keep", "delete")


def _resolve_each_file(
    survey: Survey, natures: Mapping[str, Nature], by_git: Mapping[str, Resolution]
) -> dict[str, Resolution]:
    """The files that have conflict regions. If there is much text, in several processes."""
    contested = [survey.files[path] for path, resolution in by_git.items() if resolution.open_regions]
    touches = read_touches(survey, contested)
    conflicts = []
    for change in contested:
        draft = by_git[change.path].draft
        assert draft is not None
        conflicts.append(_Conflict(change, natures[change.path], draft, touches[change.path]))
    resolved = spread(partial(_resolve_file, survey.blobs), conflicts, size=partial(_size, survey.blobs))
    return {
        change.path: _with_recorded(survey, change, resolution)
        for change, resolution in zip(contested, resolved, strict=True)
    }


def _size(blobs: Blobs, conflict: _Conflict) -> int:
    return len(blobs.content(conflict.change.merged))


def _resolve_file(blobs: Blobs, conflict: _Conflict) -> Resolution:
    change, nature, by_git, touches = conflict
    history = FileHistory(blobs, change, touches)
    inputs = file_versions(blobs, change.versions).inputs()
    base, fork, upstream = inputs
    merger = ContentMerge(change.path, inputs, nature)
    if better := history.better_base({"fork": fork, "upstream": upstream}, base):
        base = better.content
        resolution = merger.resolve(by_git, base, better.steps)
    else:
        resolution = merger.resolve(by_git)
    if not resolution.open_regions or resolution.review_reason:
        return resolution

    # What follows can only recommend.
    if closest := history.closest_version(fork, base):
        retry = merger.settle(by_git, closest)
        if retry and retry.draft:
            return replace(resolution, proposal=retry.draft.render(), steps=(Step("closest-version"), *retry.steps))
    return resolution


def _with_recorded(survey: Survey, change: FileChange, resolution: Resolution) -> Resolution:
    """For a file that is still open, what rerere has recorded outranks any other proposal."""
    if not resolution.open_regions or resolution.by_git is None:
        return resolution
    inputs = file_versions(survey.blobs, change.versions).inputs()
    if recorded := recorded_resolution(survey.repo, inputs, resolution.by_git):
        return replace(resolution, proposal=recorded, steps=(Step("rerere"),), elsewhere={})
    return resolution


def _git_draft(survey: Survey, change: FileChange) -> Draft | None:
    """None if the file cannot be merged as text."""
    if not all(entry and entry.is_file for entry in (change.fork, change.upstream, change.merged)):
        return None
    versions = file_versions(survey.blobs, change.versions, change.merged)
    if versions.unreadable or is_binary(versions.base.content):
        return None
    merged = versions.result.content
    marker = b"<" * MARKER_SIZE
    if marker in merged:
        draft = parse_marked(merged, MARKER_SIZE, versions.inputs())
        if marker not in draft.render():
            return draft
    elif not any(notice.kind == "contents" for notice in change.notices):
        return Draft((merged,))
    # A merge driver or an attribute chose other markers, which cannot be told from the file's own text.
    return merge_lines(*versions.inputs())
