"""Scoring every file and choosing its lane."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import Config, trust_level
from merge_system.decide.risk import ANSWERED_DENSITY, Churn, Factors, factors, measure_churn
from merge_system.plan.file_kinds import EXCLUDED, Classifier, Nature, attribute_leniency, is_contested, name_in_fork
from merge_system.plan.steering import Steering, steering_files
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.resolution import Resolution, Step
from merge_system.text.display import count
from merge_system.text.names import folders

Lane = Literal["auto_safe", "auto_risky", "human_required", "deleted_only", "binary", "excluded"]
LANES: tuple[Lane, ...] = ("auto_safe", "auto_risky", "human_required", "deleted_only", "binary", "excluded")

Ask = Literal["conflict", "review", "deletion", "placement", "removed-folder"]

UNTRUSTED = "the trust level here is L1, so every change is asked"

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
}


class RoutedFile(Struct, frozen=True):
    """`ask` says which kind of question the file is, if it is one. `is_untrusted` marks trust level L1.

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


def route(
    survey: Survey, config: Config, natures: Mapping[str, Nature], resolutions: Mapping[str, Resolution]
) -> dict[str, RoutedFile]:
    router = _Router(survey, config, {path for found in resolutions.values() for path in found.elsewhere})
    contested = (c for c in survey.files.values() if is_contested(c) and natures[c.path] == "text")
    survey.blobs.prefetch(entry for change in contested for entry in change.versions)
    nothing = Resolution()
    by_base = {path: Resolution(steps=(Step(rule),)) for path, rule in survey.settled_by.items()}
    resolutions = {**by_base, **resolutions}
    return {
        path: router.route(change, natures[path], resolutions.get(path, nothing))
        for path, change in survey.files.items()
    }


def as_answered(file: RoutedFile, config: Config) -> RoutedFile:
    """A standing answer or a precedent leaves nothing of a conflict open."""
    measured = replace(file.factors, conflict_density=min(file.factors.conflict_density, ANSWERED_DENSITY))
    risk = file.risk if file.sensitive else measured.score(config.risk.weights)
    return replace(file, factors=measured, risk=risk, lane="auto_risky" if file.lane == "human_required" else file.lane)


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
        contested = is_contested(change)
        steering = self._steering_of(change)
        sensitive = steering is not None or self._classifier.is_sensitive(change)
        churn = Churn()
        if contested and nature == "text" and change.fork and change.upstream:
            base, fork, upstream = (self._survey.blobs.read(entry) or b"" for entry in change.versions)
            churn = measure_churn(base, fork, upstream)
        draft = resolution.draft
        open_lines = draft.open_lines if draft else churn.length * change.conflicted
        settled_lines = resolution.by_git.open_lines if resolution.by_git else 0
        measured = (
            Factors() if nature in EXCLUDED else factors(change.path, churn, settled_lines, open_lines, sensitive)
        )
        risk = measured.score(self._config.risk.weights)
        if sensitive and contested and nature not in EXCLUDED:
            risk = max(risk, self._config.sensitive.floor)

        ask, reason = self._question(change, nature, resolution) or self._review(change, steering, sensitive, risk)
        untrusted = bool(self._config.policy.trust) and trust_level(self._config, change.names) == "L1"
        if untrusted and not ask and self._is_changed(change):
            ask, reason = "review", UNTRUSTED
        lane = self._lane(change, nature, ask, risk)
        reason = reason or resolution.reasons or _describe(change, churn)
        return RoutedFile(change, nature, sensitive, measured, risk, lane, reason, ask, resolution, untrusted, steering)

    def _steering_of(self, change: FileChange) -> Steering | None:
        if change.path not in self._steering or not self._is_changed(change):
            return None
        return self._steering[change.path]

    def _is_changed(self, change: FileChange) -> bool:
        """Whether the merge changes the fork's file, or a rule would decide that it stays."""
        by_rule = change.conflicted or change.path in self._survey.git_conflicts or change.path in self._receivers
        return by_rule or change.merged != self._survey.fork.get(change.path)

    def _question(self, change: FileChange, nature: Nature, resolution: Resolution) -> tuple[Ask, str] | None:
        """A question that the file is, whatever its score."""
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
        if not change.conflicted:
            if sub_kind == "added_by_upstream" and self._removed_folders.intersection(folders(change.path)):
                return "removed-folder", "upstream added it to a folder that the fork has removed"
            return None
        if resolution.draft is None:
            what = "binary file" if nature == "binary" else "link, submodule or very large file"
            return "conflict", f"both sides changed this {what}"
        if regions := resolution.draft.regions:
            what = f" in this {nature} file" if nature in EXCLUDED else ""
            return (
                "conflict",
                f"{count(len(regions), 'conflict')} over {count(resolution.draft.open_lines, 'line')}{what}",
            )
        if change.base is None and change.fork and change.upstream and change.fork.mode != change.upstream.mode:
            return "conflict", "both sides added it, and only one made it executable"
        return None

    def _review(
        self, change: FileChange, steering: Steering | None, sensitive: bool, risk: float
    ) -> tuple[Ask | None, str]:
        """A question about a file that has a result."""
        if steering:
            return "review", _STEERING_REASONS[steering]
        if change.category == "C" and (driver := self._driver_gained(change)):
            return "review", f"upstream renamed it to a path with `{driver}`, which hides conflicts"
        if is_contested(change) and risk >= self._config.risk.thresholds.human_required:
            what = "this security-sensitive file" if sensitive else "much of this file"
            return "review", f"both sides changed {what}"
        if sensitive and change.merged and change.changed_by("upstream") and not is_contested(change):
            ask: Ask | None = "review" if self._config.sensitive.ask_upstream_only else None
            return ask, "upstream changed this security-sensitive file"
        return None, ""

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


def _describe(change: FileChange, churn: Churn) -> str:
    if change.sub_kind:
        return change.sub_kind.replace("_", " ")
    if not is_contested(change):
        return "only upstream changed it" if change.category == "B" else "only the fork changed it"
    if churn.fork and churn.upstream:
        return f"the fork changed {count(churn.fork, 'line')} and upstream {churn.upstream:,}"
    return "both sides changed it"
