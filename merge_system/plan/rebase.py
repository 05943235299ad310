"""Surveying again from a truer starting point than git's: a squashed sync's base, or rewritten text."""

from msgspec.structs import replace

from merge_system.config import Config
from merge_system.git.objects import Edits, write_tree
from merge_system.git.repo import Repo
from merge_system.plan.rewrites import rewritten
from merge_system.plan.sides import Sides
from merge_system.plan.squash import find_true_base
from merge_system.plan.survey import FileChange, Survey, take_survey


def survey_merge(repo: Repo, sides: Sides, config: Config) -> Survey:
    survey = plain = take_survey(repo, sides)
    conflicts = {path: change for path, change in plain.files.items() if change.conflicted}
    if sides.squashed:
        survey = _resurvey(survey, replace(sides, true_base=sides.squashed), sides.squashed, sides.upstream)
        rule = "true-base"
    elif conflicts and not sides.redoes and (found := find_true_base(plain)):
        base = _stored(plain, plain.base_id, found.edits)
        survey = _resurvey(survey, replace(sides, true_base=found.commit), base, sides.upstream)
        rule = "true-base"
    settled = {path: rule for path in conflicts if not _conflicted(survey, path)}
    if config.rewrites and any(edits := rewritten(survey, config.rewrites)):
        base, upstream = _stored(survey, survey.base_id, edits[0]), _stored(survey, sides.upstream, edits[1])
        survey = _resurvey(survey, survey.sides, base, upstream)
        settled = {path: settled.get(path, "rewrite") for path in conflicts if not _conflicted(survey, path)}
    if survey is plain:
        return plain
    files = dict(survey.files)
    for path, change in conflicts.items():
        files.setdefault(path, _as_settled(survey, change))
    return replace(
        survey,
        files=dict(sorted(files.items())),
        git_conflicts=frozenset(conflicts),
        settled_by=settled,
        git_base_id=plain.base_id if survey.sides.true_base else None,
    )


def _conflicted(survey: Survey, path: str) -> bool:
    return path in survey.files and survey.files[path].conflicted


def _as_settled(survey: Survey, change: FileChange) -> FileChange:
    """A path that git lists as conflicted stays in the plan, though nothing is left to do there."""
    entry = survey.merged.get(change.path)
    name = change.path if entry else None
    return FileChange(change.path, name, name, name, entry, entry, entry, entry)


def _stored(survey: Survey, start: str, edits: Edits) -> str:
    survey.blobs.save(edits.values())
    return write_tree(survey.repo, start, edits)


def _resurvey(survey: Survey, sides: Sides, base: str, upstream: str) -> Survey:
    return replace(take_survey(survey.repo, sides, (base, upstream)), blobs=survey.blobs, history=survey.history)
