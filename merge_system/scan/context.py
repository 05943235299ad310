"""Building the scanners' view of a result."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from msgspec.structs import replace

from merge_system.analysis.rulings import Ruling
from merge_system.config.settings import Config
from merge_system.git.merge import DRIVER_NAME, default_driver
from merge_system.git.objects import Entry, Tree, diff_trees, difference
from merge_system.plan.file_kinds import Classifier, Nature
from merge_system.plan.survey import FileChange, Survey
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.copies import with_port

_LOSSLESS_DRIVERS = (None, "set", "text", DRIVER_NAME)


def build_context(
    survey: Survey,
    config: Config,
    natures: Mapping[str, Nature],
    result: Tree,
    *,
    by_rule: Tree,
    by_model: Collection[str] = (),
    undecided: Collection[str] = (),
    rulings: Mapping[str, tuple[Ruling, ...]] | None = None,
) -> ScanContext:
    """`by_rule` is the result as the resolvers left it; where `result` differs, a person was at work."""
    # Rules take text only from the three versions, so nothing older can come back without a person.
    older = _before_true_base(survey) if result != by_rule else {}
    changes = _reworked_changes(survey, result, older)
    classifier = Classifier(config, survey.attributes, survey.prefix)
    natures = {**natures, **classifier.natures(changes.values(), survey.blobs)}
    reworked = {}
    kept_by_attribute = set()
    for _, change in sorted(changes.items()):
        path = next((name for name in change.names if name in result), change.path)
        entry = result.get(path)
        # `merge=ours` in the fork's attributes is a standing decision to drop upstream's side.
        if survey.attributes.get(change.path, {}).get("merge") == "ours" and entry == change.fork:
            kept_by_attribute.add(change.path)
        elif change.path not in undecided:
            made_by = _author(path, entry, by_rule, by_model)
            ruled = rulings.get(change.path, ()) if rulings else ()
            is_sensitive = classifier.is_sensitive(change)
            file = ResultFile(change, path, entry, natures[change.path], made_by, is_sensitive, ruled)
            reworked[path, change.versions] = file
    context = ScanContext(
        config=config,
        base=survey.base,
        fork=survey.fork,
        upstream=survey.upstream,
        result=result,
        changes=survey.files,
        reworked=list(reworked.values()),
        undecided=frozenset(undecided),
        natures=natures,
        blobs=survey.blobs,
        history=survey.history,
        git_base=_older_versions(reworked.values(), older),
        memo=survey.scan_memo,
        kept_by_attribute=frozenset(kept_by_attribute),
    )
    return replace(context, reworked=[with_port(context, file) for file in context.reworked])


def _reworked_changes(survey: Survey, result: Tree, older: Tree) -> dict[str, FileChange]:
    """The files that conflicted, that a merge driver made, or that differ from git's result."""
    fallback = default_driver(survey.repo)
    changes = {path: change for path, change in survey.files.items() if _not_gits_own(survey, change, fallback)}
    by_name = {name: change for change in survey.files.values() for name in change.names} | dict(survey.files)
    for path, entry in difference(survey.merged, result).items():
        change = by_name.get(path) or _shared_file(survey, path, entry, older.get(path))
        changes[change.path] = change
    return changes


def _author(
    path: str, entry: Entry | None, by_rule: Tree, by_model: Collection[str]
) -> Literal["rule", "model", "person"]:
    if path in by_model:
        return "model"
    return "rule" if by_rule.get(path) == entry else "person"


def _older_versions(files: Iterable[ResultFile], older: Tree) -> Tree:
    """By each file's path in the result, its version in `older`, where that is not its base."""
    found = {}
    for file in files:
        entry = older.get(file.change.base_path or file.path)
        if entry and entry != file.change.base:
            found[file.path] = entry
    return found


def _before_true_base(survey: Survey) -> Tree:
    """What git's own base has of the files that a squashed sync changed, under their old and new names."""
    if survey.git_base_id is None:
        return {}
    edits, renames, _ = diff_trees(survey.repo, survey.base_id, survey.git_base_id, renames=True)
    return {path: entry for path in edits if (entry := edits[renames.get(path, path)])}


def _not_gits_own(survey: Survey, change: FileChange, fallback: str | None) -> bool:
    driver = survey.attributes.get(change.path, {}).get("merge", fallback)
    return change.conflicted or (driver not in _LOSSLESS_DRIVERS and change.category == "C")


def _shared_file(survey: Survey, path: str, result: Entry | None, older: Entry | None) -> FileChange:
    """A file on which fork and upstream agree. Where the result goes back to an `older` state, that is its base."""
    before, after = survey.base.get(path), survey.fork.get(path)
    if older and (result == older or not (before or after)):
        before = older
    name = path if after else None
    return FileChange(path, path if before else None, name, name, before, after, after, after)
