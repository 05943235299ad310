"""What the ledger says of each part of the fork, and whether its trust level should move."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from merge_system.config.policy import Level, Policy
from merge_system.history.ledger.entries import Operation, RunHistory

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
    def is_strike(self) -> bool:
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
        for event in _events(run):
            rule = policy.trust_rule(event.path)
            area = areas.setdefault(rule.match if rule else _top_folder(event.path), {})
            # A merge that was aborted or undone, and then made again, is one piece of evidence.
            area.setdefault(run.run.upstream, []).append(event)
    found = [_standing(match, levels.get(match), list(area.values())) for match, area in areas.items()]
    return sorted(found, key=lambda standing: (not standing.suggested, not standing.is_configured, standing.match))


def _top_folder(path: str) -> str:
    name, slash, _ = path.partition("/")
    return "/" + re.sub(r"[*?\[\\]", r"[\g<0>]", name) + "/**" * bool(slash)


def _events(run: RunHistory) -> Iterator[FileOutcome]:
    by_path: dict[str, list[Operation]] = defaultdict(list)
    for operation in run.operations:
        by_path[operation.path].append(operation)
    undos = [operation for operation in by_path.pop("", []) if operation.kind == "undo"]
    whole = undos[-1] if undos and run.state == "undone" else None
    for path, operations in by_path.items():
        if event := _event(run, path, operations, whole):
            yield event


def _event(run: RunHistory, path: str, operations: Sequence[Operation], whole: Operation | None) -> FileOutcome | None:
    last = {operation.kind: operation for operation in operations}
    answer = last.get("answer")
    settlers = [operation.actor for operation in operations if operation.kind in ("resolve", "answer")]
    # A fault counts against whoever settled the file first. An undo counts against whoever did last.
    first, final = (settlers[0], settlers[-1]) if settlers else ("git", "git")
    final = "person" if "edit" in last else final
    by_model = final in _MODELS or any(item.kind == "propose" and item.choice == "passed" for item in operations)
    waived = {operation.choice for operation in operations if operation.kind == "waive"}
    # The policy's vetoes say what the config forbids, not that the file was merged wrongly.
    vetoes = [
        item for item in operations if item.kind == "veto" and item.choice not in waived and item.name != "policy"
    ]

    def event(fate: Fate, by: str = final, detail: str = "") -> FileOutcome:
        return FileOutcome(run, path, fate, by, by_model, detail)

    if undo := last.get("undo"):
        return event("undone", detail="undone" + f": {undo.reason}" * bool(undo.reason))
    if whole and settlers:
        return event("undone", detail="the whole run was undone" + f": {whole.reason}" * bool(whole.reason))
    if vetoes and (settlers or run.state != "open"):
        return event("vetoed", first, f"vetoed by {vetoes[0].name}")
    if run.state != "committed":
        return None
    if "edit" in last or (answer and answer.actor == "person" and answer.choice == "edited"):
        return event("edited")
    if waived:
        return event("waived")
    if answer and answer.actor == "person":
        return event(
            "accepted" if answer.choice == "proposal" or answer.reason.startswith("as recommended") else "answered"
        )
    return event("automatic") if settlers else None


def _standing(match: str, configured: Level | None, syncs: Sequence[Sequence[FileOutcome]]) -> Standing:
    level = configured or "L2"
    suggested, why, events = _suggest(level, syncs)
    fates = Counter(event.fate for sync in syncs for event in sync)
    line = f"- {{match: {json.dumps(match, ensure_ascii=False)}, level: {suggested}}}" if suggested else None
    files = {fate: fates[fate] for fate in FATES}
    return Standing(match, bool(configured), level, len(syncs), files, suggested, why, list(map(_told, events)), line)


def _suggest(level: Level, syncs: Sequence[Sequence[FileOutcome]]) -> tuple[Level | None, str, list[FileOutcome]]:
    """`syncs` has the oldest first."""
    strikes: list[FileOutcome] = []
    streak: list[FileOutcome] = []
    accepted_runs = 0
    for age, sync in zip(range(len(syncs), 0, -1), syncs, strict=True):
        strikes += (event for event in sync if event.is_strike and age <= RECENT_RUNS)
        accepted = [event for event in sync if event.fate == "accepted"]
        # L3 is trust in a model, of which a rule's recommendation says nothing.
        judged = [event for event in sync if level == "L1" or event.by_model]
        if any(e.fate in ("vetoed", "undone") for e in sync) or any(e.fate in ("answered", "edited") for e in judged):
            streak, accepted_runs = [], 0
            continue
        streak += [event for event in accepted if event in judged][:1]
        accepted_runs += bool(accepted)
        # Otherwise a level that was just raised again would be lowered for the same old faults.
        if accepted_runs >= RUNS_TO_RAISE:
            strikes = []
    vetoed = {event.run.run.upstream for event in strikes}
    if level != "L1" and (len(vetoed) >= VETOED_RUNS_TO_LOWER or any(event.fate == "undone" for event in strikes)):
        lower: Level = "L2" if level == "L3" and all(event.by in _MODELS for event in strikes) else "L1"
        return lower, "what was settled without a person was undone or vetoed", strikes[::-1]
    if level == "L3":
        return None, "", []
    taken = "the recommendation" if level == "L1" else "a model's recommendation"
    if len(streak) >= RUNS_TO_RAISE:
        why = f"people took {taken} unchanged in {len(streak)} runs in a row, and nothing was undone"
        return "L2" if level == "L1" else "L3", why, streak[::-1]
    return None, f"{len(streak)} of the {RUNS_TO_RAISE} runs needed to raise it" * bool(streak), []


def _told(event: FileOutcome) -> str:
    what = f"settled by {event.by}; {event.detail}" if event.detail else "the recommendation was taken"
    return f"{event.run.records[0].time[:10]} run {event.run.run.id}: {event.path}, {what}"
