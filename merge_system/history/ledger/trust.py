"""What the ledger says of each part of the fork, and whether its trust level should move."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from merge_system.config.policy import Level, Policy
from merge_system.history.ledger.entries import Kind, Operation, RunHistory

RUNS_TO_RAISE = 5
VETOED_RUNS_TO_LOWER = 2
RECENT_RUNS = 10

Fate = Literal["automatic", "accepted", "answered", "edited", "waived", "vetoed", "undone"]
FATES: tuple[Fate, ...] = get_args(Fate)
_MODELS = ("model", "agent")


class FileOutcome(NamedTuple):
    """What became of one file in one run. `by` is who settled it, and `by_model` whether a model had a result."""

    run: RunHistory
    path: str
    fate: Fate
    by: str
    by_model: bool
    detail: str = ""

    @property
    def is_automatic_fault(self) -> bool:
        """Whether it was vetoed or undone after being settled without a person."""
        return self.fate in ("vetoed", "undone") and self.by not in ("person", "config")


class Standing(Struct, frozen=True):
    """One pattern's record. `files` counts a file once in each run, and `line` is for the config."""

    match: str
    is_configured: bool
    level: Level
    runs: int
    files: dict[Fate, int]
    suggested: Level | None
    why: str
    evidence: list[str]
    line: str | None


def standings(runs: Sequence[RunHistory], policy: Policy) -> list[Standing]:
    """`runs` has the newest first. A path that no rule matches counts for its top folder."""
    levels = {rule.match: rule.level for rule in policy.trust}
    areas: dict[str, dict[str, list[FileOutcome]]] = {match: {} for match in levels}
    for run in reversed(runs):
        for outcome in _outcomes(run):
            rule = policy.trust_rule(outcome.path)
            area = areas.setdefault(rule.match if rule else _top_folder(outcome.path), {})
            # A merge that was aborted or undone, and then made again, is one piece of evidence.
            area.setdefault(run.run.upstream, []).append(outcome)
    found = [_standing(match, levels.get(match), list(area.values())) for match, area in areas.items()]
    return sorted(found, key=lambda standing: (not standing.suggested, not standing.is_configured, standing.match))


def _top_folder(path: str) -> str:
    """A pattern for the path's top folder, or for the file itself if it is at the top."""
    name, slash, _ = path.partition("/")
    escaped = re.sub(r"[*?\[\\]", r"[\g<0>]", name)
    return f"/{escaped}/**" if slash else f"/{escaped}"


def _outcomes(run: RunHistory) -> Iterator[FileOutcome]:
    by_path: dict[str, list[Operation]] = defaultdict(list)
    for operation in run.operations:
        by_path[operation.path].append(operation)
    undos = [operation for operation in by_path.pop("", []) if operation.kind == "undo"]
    whole_undo = undos[-1] if undos and run.state == "undone" else None
    for path, operations in by_path.items():
        if outcome := _outcome(run, path, operations, whole_undo):
            yield outcome


def _outcome(
    run: RunHistory, path: str, operations: Sequence[Operation], whole_undo: Operation | None
) -> FileOutcome | None:
    last = {operation.kind: operation for operation in operations}
    settlers = [operation.actor for operation in operations if operation.kind in ("resolve", "answer")]
    # A veto counts against whoever settled the file first. An undo counts against whoever did last.
    first, final = (settlers[0], settlers[-1]) if settlers else ("git", "git")
    if "edit" in last:
        final = "person"
    by_model = final in _MODELS or any(item.kind == "propose" and item.choice == "passed" for item in operations)

    if undo := last.get("undo"):
        return FileOutcome(run, path, "undone", final, by_model, _with_reason("undone", undo))
    if whole_undo and settlers:
        return FileOutcome(run, path, "undone", final, by_model, _with_reason("the whole run was undone", whole_undo))
    veto = _unwaived_veto(operations)
    if veto and (settlers or run.state != "open"):
        return FileOutcome(run, path, "vetoed", first, by_model, f"vetoed by {veto.name}")
    if run.state == "committed" and (fate := _committed_fate(last)):
        return FileOutcome(run, path, fate, final, by_model)
    return None


def _with_reason(what: str, undo: Operation) -> str:
    return f"{what}: {undo.reason}" if undo.reason else what


def _unwaived_veto(operations: Sequence[Operation]) -> Operation | None:
    waived = {item.choice for item in operations if item.kind == "waive"}
    for item in operations:
        # The policy's vetoes say what the config forbids, not that the file was merged wrongly.
        if item.kind == "veto" and item.choice not in waived and item.name != "policy":
            return item
    return None


def _committed_fate(last: Mapping[Kind, Operation]) -> Fate | None:
    """`last` has the file's last operation of each kind."""
    answer = last.get("answer")
    persons_answer = answer if answer and answer.actor == "person" else None
    if "edit" in last or (persons_answer and persons_answer.choice == "edited"):
        return "edited"
    if "waive" in last:
        return "waived"
    if persons_answer:
        return "accepted" if persons_answer.is_recommended else "answered"
    if answer or "resolve" in last:
        return "automatic"
    return None


def _standing(match: str, configured: Level | None, syncs: Sequence[Sequence[FileOutcome]]) -> Standing:
    level = configured or "L2"
    suggested, why, outcomes = _suggest(level, syncs)
    fates = Counter(outcome.fate for sync in syncs for outcome in sync)
    line = f"- {{match: {json.dumps(match, ensure_ascii=False)}, level: {suggested}}}" if suggested else None
    files = {fate: fates[fate] for fate in FATES}
    evidence = [_describe(outcome) for outcome in reversed(outcomes)]
    return Standing(match, bool(configured), level, len(syncs), files, suggested, why, evidence, line)


def _suggest(level: Level, syncs: Sequence[Sequence[FileOutcome]]) -> tuple[Level | None, str, list[FileOutcome]]:
    """The level to move to, why, and the evidence. `syncs` and the evidence have the oldest first."""
    faults, streak = _faults_and_streak(level, syncs)
    if lower := _lowered(level, faults):
        return lower, "what was settled without a person was undone or vetoed", faults
    if level == "L3" or not streak:
        return None, "", []
    if len(streak) < RUNS_TO_RAISE:
        return None, f"{len(streak)} of the {RUNS_TO_RAISE} runs needed to raise it", []
    taken = "the recommendation" if level == "L1" else "a model's recommendation"
    why = f"people took {taken} unchanged in {len(streak)} runs in a row, and nothing was undone"
    return "L2" if level == "L1" else "L3", why, streak


def _faults_and_streak(
    level: Level, syncs: Sequence[Sequence[FileOutcome]]
) -> tuple[list[FileOutcome], list[FileOutcome]]:
    """The recent faults, and one accepted recommendation from each sync of the latest unbroken series."""
    faults: list[FileOutcome] = []
    streak: list[FileOutcome] = []
    accepted_runs = 0
    for index, sync in enumerate(syncs):
        if index >= len(syncs) - RECENT_RUNS:
            faults += [outcome for outcome in sync if outcome.is_automatic_fault]
        # L3 is trust in a model, of which a rule's recommendation says nothing.
        relevant = [outcome for outcome in sync if level == "L1" or outcome.by_model]
        if _first_with(sync, "vetoed", "undone") or _first_with(relevant, "answered", "edited"):
            streak = []
            accepted_runs = 0
            continue
        if accepted := _first_with(relevant, "accepted"):
            streak.append(accepted)
        if _first_with(sync, "accepted"):
            accepted_runs += 1
        if accepted_runs >= RUNS_TO_RAISE:
            # Otherwise a level that was just raised again would be lowered for the same old faults.
            faults = []
    return faults, streak


def _first_with(outcomes: Sequence[FileOutcome], *fates: Fate) -> FileOutcome | None:
    return next((outcome for outcome in outcomes if outcome.fate in fates), None)


def _lowered(level: Level, faults: Sequence[FileOutcome]) -> Level | None:
    if level == "L1":
        return None
    faulty_syncs = {fault.run.run.upstream for fault in faults}
    if len(faulty_syncs) < VETOED_RUNS_TO_LOWER and not _first_with(faults, "undone"):
        return None
    if level == "L3" and all(fault.by in _MODELS for fault in faults):
        return "L2"
    return "L1"


def _describe(outcome: FileOutcome) -> str:
    what = f"settled by {outcome.by}; {outcome.detail}" if outcome.detail else "the recommendation was taken"
    return f"{outcome.run.records[0].time[:10]} run {outcome.run.run.id}: {outcome.path}, {what}"
