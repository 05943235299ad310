"""The executor's tries at one task, and what it and the person are told of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.ai.contract import Trial
from merge_system.ai.guardrails import Secrecy
from merge_system.ai.model.prompt_context import quoted
from merge_system.ai.model.roles import Refusal
from merge_system.decide.model_advice import Attempt, Explained
from merge_system.scan.runner import Reported

MAX_ATTEMPTS = 3
_MAX_FAULTS = 5
# The model can explain only the findings that it is shown.
_MAX_TOLD = 40
_MAX_REMEMBERED = 6000
_WITHHELD = "the result does not fit something that may not be shown to a model"


class Fault(NamedTuple):
    """`summary` and `for_model` hold nothing that is withheld."""

    for_person: str
    summary: str
    for_model: str


def plain_fault(text: str) -> Fault:
    return Fault(text, text, text)


def may_be_explained(veto: Reported) -> bool:
    return bool(veto.finding.claim)


def veto_fault(veto: Reported, secrecy: Secrecy) -> Fault:
    finding = veto.finding
    said = f"{veto.scanner}: {finding.message}"
    if secrecy.withheld_finding(veto):
        return Fault(said, _WITHHELD, _WITHHELD)
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    told = [f"- {place} {said}"]
    told += secrecy.shown_lines(
        veto.lines, scanner=veto.scanner, path=finding.path, message=finding.message, cause=finding.cause
    )
    if may_be_explained(veto):
        told.append(f"  If you meant this, reply: EXPLAIN {veto.id}: reason")
    return Fault(said, said, "\n".join(told))


class Tries:
    """The refused replies so far: `refusals` for the next prompt, and `attempts` for the person."""

    def __init__(self) -> None:
        self.refusals: list[Refusal] = []
        self.attempts: list[Attempt] = []
        self.last_fault = ""

    def refuse(self, reply: str, faults: Sequence[Fault]) -> None:
        reply = reply[:_MAX_REMEMBERED]
        told = list(dict.fromkeys(fault.for_model for fault in faults))
        self.refusals.append(Refusal(reply, told[:_MAX_TOLD]))
        distinct = list(dict.fromkeys(fault.for_person for fault in faults))
        self.attempts.append(Attempt((reply + "\n",), tuple(distinct[:_MAX_FAULTS])))
        self.last_fault = faults[0].summary


def explained_in(trial: Trial, path: str, reason: str, model: str) -> tuple[Explained, ...]:
    """A file's claims. Those that the model did not have to name get `reason`."""
    vetoes: Mapping[str, Reported] = {veto.id: veto for veto in trial.vetoes}
    found = []
    for claim in trial.claims.get(path, ()):
        signed = replace(claim, reason=claim.reason or reason, model=model)
        found.append(Explained(path, vetoes[claim.id].finding.message, signed))
    return tuple(found)


def reasons_for_the_judge(explained: Sequence[Explained], secrecy: Secrecy) -> str:
    lines = []
    for item in explained:
        message = "a change" if secrecy.withheld_message(item.message) else item.message
        lines.append(f"- {message}. Reason: {item.claim.reason}\n")
    return quoted("What it drops or writes anew, and why", "".join(lines)) if lines else ""
