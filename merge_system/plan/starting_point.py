"""The survey from which a merge starts: git's, or one from a truer starting point.

This module only applies such starting points, in turn. `sides.py` reads the base that `--squash` recorded,
`subtree.py` finds where the fork has moved upstream's files, `squash.py` finds the base of a squash that recorded
none, and `rewrites.py` applies the config's rewrites.
"""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from merge_system.config.settings import Config
from merge_system.git.objects import Edits, write_tree
from merge_system.git.repo import Repo
from merge_system.plan.rewrites import rewritten
from merge_system.plan.sides import Sides
from merge_system.plan.squash import find_true_base
from merge_system.plan.subtree import find_moved, moved_under
from merge_system.plan.survey import FileChange, Survey, take_survey, under_prefix


def survey_merge(repo: Repo, sides: Sides, config: Config) -> Survey:
    survey = plain = take_survey(repo, sides)
    conflicts = {path: change for path, change in plain.files.items() if change.conflicted}
    settled: dict[str, str] = {}
    upstream_id = under_prefix(repo, sides.upstream, sides.prefix)
    if sides.squashed:
        survey = _resurvey(survey, replace(sides, true_base=sides.squashed), sides.squashed, upstream_id)
        settled = _settled(survey, conflicts, settled, "true-base")
    moved_to = "" if sides.match else find_moved(survey.base, survey.fork)
    if moved_to:
        base_edits, upstream_edits = moved_under(moved_to, survey.base, survey.fork, survey.upstream, survey.blobs)
        upstream_id = _edited_tree(survey, upstream_id, upstream_edits)
        survey = _resurvey(survey, survey.sides, _edited_tree(survey, survey.base_id, base_edits), upstream_id)
        settled = _settled(survey, conflicts, settled, "subtree")
    may_hide_a_squash = survey is plain and bool(conflicts) and not sides.redoes
    if may_hide_a_squash and (found := find_true_base(plain)):
        base = _edited_tree(plain, plain.base_id, found.edits)
        survey = _resurvey(survey, replace(sides, true_base=found.commit), base, upstream_id)
        settled = _settled(survey, conflicts, settled, "true-base")
    if config.rewrites and (with_rewrites := _with_rewrites(survey, config, upstream_id)):
        survey = with_rewrites
        settled = _settled(survey, conflicts, settled, "rewrite")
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
        git_base_id=plain.base_id if survey.sides.true_base and not moved_to else None,
        prefix=moved_to or sides.prefix,
    )


def _with_rewrites(survey: Survey, config: Config, upstream_id: str) -> Survey | None:
    base_edits, upstream_edits = rewritten(survey, config.rewrites)
    if not base_edits and not upstream_edits:
        return None
    base = _edited_tree(survey, survey.base_id, base_edits)
    return _resurvey(survey, survey.sides, base, _edited_tree(survey, upstream_id, upstream_edits))


def _settled(survey: Survey, conflicts: Iterable[str], earlier: Mapping[str, str], rule: str) -> dict[str, str]:
    """For each of git's conflicts that `survey` no longer has, the rule that removed it."""
    gone = (path for path in conflicts if path not in survey.files or not survey.files[path].conflicted)
    return {path: earlier.get(path, rule) for path in gone}


def _as_settled(survey: Survey, change: FileChange) -> FileChange:
    """A path that git lists as conflicted stays in the plan, though nothing is left to do there."""
    entry = survey.merged.get(change.path)
    name = change.path if entry else None
    return FileChange(change.path, name, name, name, entry, entry, entry, entry)


def _edited_tree(survey: Survey, start: str, edits: Edits) -> str:
    survey.blobs.save(edits.values())
    return write_tree(survey.repo, start, edits)


def _resurvey(survey: Survey, sides: Sides, base: str, upstream: str) -> Survey:
    return replace(take_survey(survey.repo, sides, (base, upstream)), blobs=survey.blobs, history=survey.history)
