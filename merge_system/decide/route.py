"""Scoring every file and choosing its lane."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import Config, standing_rule, trust_level
from merge_system.decide.risk import ANSWERED_DENSITY, Churn, Factors, factors, measure_churn
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import EXCLUDED, Classifier, Nature, attribute_leniency, is_contested, name_in_fork
from merge_system.plan.steering import Steering, steering_files
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.resolution import Resolution, Step
from merge_system.text.display import count
from merge_system.text.names import folders

Lane = Literal["auto_safe", "auto_risky", "human_required", "deleted_only", "binary", "excluded"]
LANES: tuple[Lane, ...] = ("auto_safe", "auto_risky", "human_required", "deleted_only", "binary", "excluded")

Ask = Literal["conflict", "review", "deletion", "placement", "removed-folder"]

_UNTRUSTED = "the trust level here is L1, so every change is asked"

MOVED_INTO_KEPT_OUT = "upstream moved it to a path that the config keeps out"
MOVED_FROM_KEPT_OUT = "upstream moved it away from the paths that the config keeps out"

_STEERING_REASONS: dict[Steering, str] = {
    "config": "the merge changes merge's own config",
    "program": "the merge changes a hook, script or setting that git uses in this checkout",
    "attributes": "upstream's attributes would spare the fork's changes conflicts or checks in later syncs",
}

PLACEMENT_CONFLICTS = {
    "rename/rename": "each side gave it another name",
    "file/directory": "one side has a file where the other has a folder",
    "distinct modes": "it is another type of file on each side",
    "directory rename suggested": "one side put it in a folder that the other renamed",
    "directory rename unclear split": "one side put it in a folder that the other split up",
    "directory rename collision": "one side put it in a folder that the other joined with one that has a namesake",
    "file in way of directory rename": "one side put it in a folder that the other renamed, where its name is taken",
}


class RoutedFile(Struct, frozen=True):
    """`ask` says which kind of question the file is, if it is one.

    `is_untrusted` marks trust level L1, and `is_asked_for_trust` a file that is a question only because of that.

    `steering` is set where the change would let upstream steer a merge, so that only a person may accept it.
    """

    change: FileChange
    nature: Nature
    sensitive: bool
    factors: Factors
    risk: float
    lane: Lane
    reason: str
    ask: Ask | None
    resolution: Resolution
    is_untrusted: bool = False
    steering: Steering | None = None
    is_asked_for_trust: bool = False


def route(
    survey: Survey, config: Config, natures: Mapping[str, Nature], resolutions: Mapping[str, Resolution]
) -> dict[str, RoutedFile]:
    router = _Router(survey, config, {path for found in resolutions.values() for path in found.elsewhere})
    contested = [change for change in survey.files.values() if is_contested(change) and natures[change.path] == "text"]
    survey.blobs.prefetch(entry for change in contested for entry in change.versions)
    nothing = Resolution()
    by_base = {path: Resolution(steps=(Step(rule),)) for path, rule in survey.settled_by.items()}
    resolutions = {**by_base, **resolutions}
    return {
        path: router.route(change, natures[path], resolutions.get(path, nothing))
        for path, change in survey.files.items()
    }


def as_answered(file: RoutedFile, config: Config) -> RoutedFile:
    """The file, scored again now that a standing answer or a precedent has settled its conflicts."""
    measured = replace(file.factors, conflict_density=min(file.factors.conflict_density, ANSWERED_DENSITY))
    risk = file.risk if file.sensitive else measured.score(config.risk.weights)
    lane = "auto_risky" if file.lane == "human_required" else file.lane
    return replace(file, factors=measured, risk=risk, lane=lane)


def removed_folders(survey: Survey) -> set[str]:
    """The folders of the base of which the fork has kept nothing."""
    gone = {folder for path in survey.base.keys() - survey.fork.keys() for folder in folders(path)}
    if not gone:
        return gone
    kept = {path.rpartition("/")[0] + "/" for path in survey.fork}
    return gone.difference(*map(folders, kept))


class _Router:
    def __init__(self, survey: Survey, config: Config, receivers: set[str]) -> None:
        """`receivers` are the files to which rules carry edits that follow moved code."""
        self._receivers = receivers
        self._survey = survey
        self._config = config
        self._classifier = Classifier(config, survey.attributes)
        self._removed_folders = removed_folders(survey)
        self._steering = steering_files(survey, config)

    def route(self, change: FileChange, nature: Nature, resolution: Resolution) -> RoutedFile:
        steering = self._steering_of(change)
        sensitive = steering is not None or self._classifier.is_sensitive(change)
        churn = self._churn(change, nature)
        measured = _measure(change, nature, resolution, churn, sensitive)
        risk = measured.score(self._config.risk.weights)
        is_guarded = sensitive and is_contested(change) and nature not in EXCLUDED
        if is_guarded and (change.conflicted or not self._classifier.is_only_a_test(change)):
            risk = max(risk, self._config.sensitive.floor)

        ask, reason = self._question(change, nature, resolution) or self._review(change, steering, sensitive, risk)
        untrusted = bool(self._config.policy.trust) and trust_level(self._config, change.names) == "L1"
        is_asked_for_trust = untrusted and not ask and self._is_changed(change)
        if is_asked_for_trust:
            ask, reason = "review", _UNTRUSTED
        return RoutedFile(
            change=change,
            nature=nature,
            sensitive=sensitive,
            factors=measured,
            risk=risk,
            lane=self._lane(change, nature, ask, risk),
            reason=reason or resolution.reasons or _describe(change, churn),
            ask=ask,
            resolution=resolution,
            is_untrusted=untrusted,
            steering=steering,
            is_asked_for_trust=is_asked_for_trust,
        )

    def _churn(self, change: FileChange, nature: Nature) -> Churn:
        if is_contested(change) and nature == "text" and change.fork and change.upstream:
            return measure_churn(*file_versions(self._survey.blobs, change.versions).inputs())
        return Churn()

    def _steering_of(self, change: FileChange) -> Steering | None:
        if change.path not in self._steering or not self._is_changed(change):
            return None
        return self._steering[change.path]

    def _is_changed(self, change: FileChange) -> bool:
        """Whether the merge changes the fork's file, or a rule would decide that it stays."""
        by_rule = change.conflicted or change.path in self._survey.git_conflicts or change.path in self._receivers
        return by_rule or change.merged != self._survey.fork.get(change.path)

    def _question(self, change: FileChange, nature: Nature, resolution: Resolution) -> tuple[Ask, str] | None:
        """The kind of question and the reason, if the file must be asked about whatever its risk."""
        for notice in change.notices:
            if notice.kind in PLACEMENT_CONFLICTS:
                return "placement", PLACEMENT_CONFLICTS[notice.kind]
        sub_kind = change.sub_kind
        if sub_kind == "deleted_by_fork" and change.conflicted:
            verb = "renamed" if change.upstream == change.base else "edited"
            return "deletion", f"the fork deleted it, and upstream {verb} it"
        if sub_kind == "deleted_by_upstream":
            did = "changed" if change.changed_by("fork") else "never changed"
            return "deletion", f"upstream deleted it, and the fork {did} it"
        if resolution.review_reason:
            return "conflict" if resolution.open_regions else "review", resolution.review_reason
        if change.conflicted:
            reason = _open_conflict(change, nature, resolution)
            return ("conflict", reason) if reason else None
        if sub_kind == "added_by_upstream" and self._removed_folders.intersection(folders(change.path)):
            return "removed-folder", "upstream added it to a folder that the fork has removed"
        return None

    def _review(
        self, change: FileChange, steering: Steering | None, sensitive: bool, risk: float
    ) -> tuple[Ask | None, str]:
        """Whether a person must confirm a file that is merged, and why."""
        if steering:
            return "review", _STEERING_REASONS[steering]
        is_renamed = change.path not in change.own_names
        if is_renamed and self._is_kept_out([change.path]) and not self._is_kept_out(change.own_names):
            return "review", MOVED_INTO_KEPT_OUT
        if is_renamed and self._is_kept_out(change.own_names) and not self._is_kept_out([change.path]):
            return "review", MOVED_FROM_KEPT_OUT
        if change.category == "C" and (driver := self._driver_gained(change)):
            return "review", f"upstream renamed it to a path with `{driver}`, which hides conflicts"
        if is_contested(change) and risk >= self._config.risk.thresholds.human_required:
            what = "this security-sensitive file" if sensitive else "much of this file"
            return "review", f"both sides changed {what}"
        if sensitive and change.merged and change.changed_by("upstream") and not is_contested(change):
            ask: Ask | None = "review" if self._config.sensitive.ask_upstream_only else None
            return ask, "upstream changed this security-sensitive file"
        return None, ""

    def _is_kept_out(self, names: list[str]) -> bool:
        rule = standing_rule(self._config, names)
        return rule is not None and rule.answer == "keep-out"

    def _driver_gained(self, change: FileChange) -> str | None:
        """A merge driver that git used for the file only because of upstream's new name for it."""
        if change.path == name_in_fork(change) or change.fork == change.base:
            return None
        attributes = self._survey.attributes
        before, after = (attribute_leniency(attributes.get(name, {})) for name in (name_in_fork(change), change.path))
        return next((name for name in after - before if name.startswith("merge=")), None)

    def _lane(self, change: FileChange, nature: Nature, ask: Ask | None, risk: float) -> Lane:
        if ask == "deletion":
            return "deleted_only"
        if nature != "text":
            return "binary" if nature == "binary" else "excluded"
        if ask:
            return "human_required"
        risky = (
            change.path in self._survey.git_conflicts
            or change.conflicted
            or risk >= self._config.risk.thresholds.auto_risky
        )
        return "auto_risky" if risky else "auto_safe"


def _measure(change: FileChange, nature: Nature, resolution: Resolution, churn: Churn, sensitive: bool) -> Factors:
    if nature in EXCLUDED:
        return Factors()
    open_lines = 0
    if resolution.draft:
        open_lines = resolution.draft.open_lines
    elif change.conflicted:
        open_lines = churn.length
    settled_lines = resolution.by_git.open_lines if resolution.by_git else 0
    return factors(change.path, churn, settled_lines, open_lines, sensitive)


def _open_conflict(change: FileChange, nature: Nature, resolution: Resolution) -> str | None:
    """What the resolvers have left of git's conflict, if anything."""
    draft = resolution.draft
    if draft is None:
        what = "binary file" if nature == "binary" else "link, submodule or very large file"
        return f"both sides changed this {what}"
    if draft.regions:
        where = f" in this {nature} file" if nature in EXCLUDED else ""
        return f"{count(len(draft.regions), 'conflict')} over {count(draft.open_lines, 'line')}{where}"
    if change.base is None and change.fork and change.upstream and change.fork.mode != change.upstream.mode:
        return "both sides added it, and only one made it executable"
    return None


def _describe(change: FileChange, churn: Churn) -> str:
    if change.sub_kind:
        return change.sub_kind.replace("_", " ")
    if not is_contested(change):
        return "only upstream changed it" if change.category == "B" else "only the fork changed it"
    if churn.fork and churn.upstream:
        return f"the fork changed {count(churn.fork, 'line')} and upstream {churn.upstream:,}"
    return "both sides changed it"
