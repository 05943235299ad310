"""Which files an agent may change, and how its changes are told from a person's."""

from collections.abc import Collection

from merge_system.ai import guardrails
from merge_system.ai.mcp.redaction import Redactor
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.questions import Question
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import Entry
from merge_system.git.trailers import Answer, fingerprint
from merge_system.text.display import one_line

EDITED = "edited"


def open_paths(review: Review) -> set[str]:
    return {*review.questions, *(veto.finding.path for veto in review.scan.vetoes)} - {""}


def find_open(review: Review, redactor: Redactor, shown: str) -> str:
    """The open file that the agent means. A name is only ever compared, and never reaches the file system."""
    paths = open_paths(review)
    path = shown if shown in paths else next((path for path in paths if one_line(path) == shown), None)
    if path is None:
        raise MergeError("that path has no open question or veto. `list_open` has those that do.")
    if reason := redactor.withheld(path):
        raise MergeError(f"{path} is withheld, and left for a person: {reason}.")
    return path


def agents_answer(choice: str, entry: Entry | None, reason: str) -> Answer:
    """Without a `result` it covers no loss. It names the content, so that a later hand edit shows."""
    return Answer(choice, "", one_line(reason), "agent", wrote=fingerprint(entry))


def _is_agents_own(decisions: Decisions, path: str) -> bool:
    answer = decisions.answers.get(path)
    return answer is not None and answer.source == "agent" and answer.wrote == fingerprint(decisions.edits.get(path))


def _has_lossless_answer(question: Question) -> bool:
    """The scanners accept a deletion that one side made, although it drops the other side's edit."""
    file = question.file
    if file.ask != "deletion":
        return file.ask != "removed-folder"
    return file.change.fork is not None and not file.change.changed_by("fork")


def why_barred(plan: Plan, decisions: Decisions, redactor: Redactor, path: str) -> str | None:
    """Why the file is a person's to settle, if it is."""
    if reason := redactor.withheld(path):
        return reason
    if guardrails.is_too_risky(plan, path):
        return "its risk or its trust level calls for a person"
    if path in plan.questions and plan.questions[path].file.ask == "review":
        return "it asks for a person's review"
    if path in plan.questions and not _has_lossless_answer(plan.questions[path]):
        return "every answer drops one side's change"
    decided = path in decisions.answers or path in decisions.edits or path in plan.standing.answers
    if decided and not _is_agents_own(decisions, path):
        return "someone else has answered or edited it"
    if any(waiver.path == path for waiver in decisions.waivers.values()):
        return "a person has waived a veto in it as it stands"
    return None


def needing_a_person(plan: Plan, decisions: Decisions) -> Collection[str]:
    """The files that an agent changed, and is not trusted to commit."""
    changed = (path for path, answer in decisions.answers.items() if answer.source == "agent")
    return sorted(path for path in changed if not guardrails.may_apply(plan, path))
