"""Which of a sync's recorded decisions are about one line. They name files, so each must be tied to the line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.git import trailers
from merge_system.git.history import Commit
from merge_system.git.repo import decode
from merge_system.history.ledger.entries import Operation, RunHistory
from merge_system.history.why.facts import Decision
from merge_system.history.why.file_texts import FileTexts
from merge_system.history.why.line_conflicts import LineConflict

_QUOTE = re.compile("`([^`]+)`")


class Decided(NamedTuple):
    """`here` has the decisions about the line, and `in_file` the waivers that cannot be tied to it."""

    here: tuple[Decision, ...] = ()
    in_file: tuple[Decision, ...] = ()


class _Step(NamedTuple):
    operation: Operation
    user: str


def from_ledger(run: RunHistory, line_conflict: LineConflict, versions: FileTexts) -> Decided:
    steps = []
    for record in run.records:
        steps += [_Step(item, record.user) for item in record.operations if item.path in versions.names]
    here = _settling_decisions(steps, line_conflict, versions) if line_conflict.was_contested else []
    in_file = []
    vetoes = {item.choice: item.reason for item, _ in steps if item.kind == "veto"}
    waivers = {step.operation.choice: step for step in steps if step.operation.kind == "waive"}
    for finding_id, step in waivers.items():
        if finding_id not in run.waivers:
            continue  # It was taken back.
        if _quotes_place(vetoes.get(finding_id, ""), line_conflict):
            here.append(_decision(*step))
        else:
            in_file.append(_decision(*step))
    return Decided(tuple(here), tuple(in_file))


def _settling_decisions(steps: Sequence[_Step], line_conflict: LineConflict, versions: FileTexts) -> list[Decision]:
    """The decision that gave the line, and the model's proposal if that decision took it."""
    # Of several operations of one kind, the last counts.
    last = {step.operation.kind: step for step in steps}
    for kind in ("answer", "resolve", "edit", "fix"):
        if kind not in last or not _gave_line(last[kind].operation, line_conflict, versions):
            continue
        decision = _decision(*last[kind])
        proposal = last.get("propose")
        took_proposal = decision.choice == "proposal" and decision.actor != "model"
        if took_proposal and proposal and proposal.operation.choice in ("passed", "held"):
            return [decision, _decision(*proposal)]
        return [decision]
    return []


def _gave_line(operation: Operation, line_conflict: LineConflict, versions: FileTexts) -> bool:
    if not operation.after or not line_conflict.tracked.find_in(versions.blob(operation.after.oid)):
        return False
    return operation.kind != "answer" or _explains(operation.choice, line_conflict)


def lacks_versions(run: RunHistory, versions: FileTexts) -> bool:
    """A shared record does not name what an answer gave if the file was edited afterwards."""
    answers = []
    for record in run.records:
        if record.shared:
            answers += [item for item in record.operations if item.kind == "answer" and item.path in versions.names]
    return bool(answers) and answers[-1].after is None


def from_trailers(merge: Commit, line_conflict: LineConflict, versions: FileTexts) -> Decided:
    answers, waivers = trailers.read(merge.message)
    answer = answers.get(versions.path(merge.oid))
    here = []
    if answer and line_conflict.was_contested and _explains(answer.choice, line_conflict):
        answered_oid = answer.result.partition(":")[2]
        is_intact = bool(answered_oid) and (versions.oid(merge.oid) or "").startswith(answered_oid)
        # In a file that was edited after the answer, only a side that was plainly taken can be put down to it.
        if is_intact or answer.choice in ("edited", line_conflict.taken, f"{line_conflict.taken}-file"):
            here.append(Decision("answer", answer.source, "", answer.choice, answer.reason, "trailers"))
    in_file = (
        Decision("waive", "person", "", waiver.scanner, waiver.reason, "trailers")
        for waiver in waivers.values()
        if waiver.path in versions.names
    )
    return Decided(tuple(here), tuple(in_file))


def _explains(choice: str, line_conflict: LineConflict) -> bool:
    """Whether an answer can have given the line. `fork`, `upstream`, `both` and lists apply only to git's conflicts."""
    if choice in ("fork", "upstream"):
        return line_conflict.git == "conflict" and line_conflict.taken == choice
    return line_conflict.git == "conflict" or not ("," in choice or choice.startswith("both"))


def _decision(item: Operation, user: str) -> Decision:
    name = user.partition(" <")[0] if item.actor == "person" else item.name
    choice = item.name if item.kind == "waive" else item.choice
    shared = item.kind == "resolve" and ", " in item.name and len(item.lines) > 1
    return Decision(item.kind, item.actor, name, choice, item.reason, "ledger", shared)


def _quotes_place(message: str, line_conflict: LineConflict) -> bool:
    """Whether a veto quotes the line, or one that the line displaced."""
    lines = [" ".join(decode(line).split()) for line in (line_conflict.tracked.line, *line_conflict.rivals)]
    for quote in _quotes(message):
        if quote in lines:
            return True
        if quote.endswith("…") and any(line.startswith(quote[:-1]) for line in lines):
            return True
    return False


def _quotes(message: str) -> Iterator[str]:
    """The lines between backquotes. The ledger stores a veto's message, and none of its other fields."""
    for quoted in _QUOTE.findall(message):
        yield from (part for part in quoted.split(" ⏎ ") if re.search(r"\w\w", part))
