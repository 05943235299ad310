"""Which files an agent may change, and how its changes are told from a person's."""

from collections.abc import Collection

from merge_system.ai import guardrails
from merge_system.ai.mcp.redaction import Redactor
from merge_system.decide.claims import agents_files, still_as_written
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import Entry
from merge_system.git.trailers import Answer, Claim, fingerprint
from merge_system.scan.runner import Reported
from merge_system.text.display import one_line

EDITED = "edited"


def own_paths(review: Review) -> set[str]:
    """The files that the agent has written, and nobody has changed since."""
    return still_as_written(agents_files(review.decisions), review.result)


def open_paths(review: Review) -> set[str]:
    return {*review.questions, *(veto.finding.path for veto in review.scan.vetoes)} - {""}


def find_path(paths: Collection[str], shown: str) -> str | None:
    """The one that the agent means. A name is only ever compared, and never reaches the file system."""
    return shown if shown in paths else next((path for path in paths if one_line(path) == shown), None)


def find_open(review: Review, redactor: Redactor, shown: str) -> str:
    """A file with an open question or veto, or one of the agent's own."""
    path = find_path(open_paths(review) | own_paths(review), shown)
    if path is None:
        raise MergeError("that path has no open question or veto. `list_open` has those that do.")
    if reason := redactor.withheld(path):
        raise MergeError(f"{path} is withheld, and left for a person: {reason}.")
    return path


def agents_answer(choice: str, entry: Entry | None, reason: str, claims: Collection[Claim] = ()) -> Answer:
    """Without a `result` it covers no loss. It names the content, so that a later hand edit shows."""
    return Answer(choice, "", one_line(reason), "agent", wrote=fingerprint(entry), claims=tuple(claims))


def takes_only_a_side(plan: Plan, path: str) -> bool:
    """For a binary file an agent may choose a side, though it never sees the content."""
    file = plan.files.get(path)
    return path in plan.questions and file is not None and file.nature == "binary" and guardrails.is_plain(file)


def why_barred(plan: Plan, decisions: Decisions, redactor: Redactor, path: str) -> str | None:
    """Why the file is a person's to settle, if it is."""
    if not takes_only_a_side(plan, path) and (reason := redactor.withheld(path)):
        return reason
    if guardrails.is_untrusted(plan, path):
        return "its trust level calls for a person"
    is_decided = path in decisions.answers or path in decisions.edits or path in plan.standing.answers
    is_own = agents_files(decisions).get(path) == fingerprint(plan.entry(decisions, path))
    if is_decided and not is_own:
        return "someone else has answered or edited it"
    if any(waiver.path == path for waiver in decisions.waivers.values()):
        return "a person has waived a veto in it as it stands"
    return None


def why_veto_is_barred(plan: Plan, decisions: Decisions, redactor: Redactor, veto: Reported) -> str | None:
    if veto.scanner == "policy":
        return "only a person lifts a policy's veto"
    if veto.finding.path:
        return why_barred(plan, decisions, redactor, veto.finding.path)
    return None if veto.scanner == "gates" else "it is about no one file"


def needing_a_person(plan: Plan, decisions: Decisions, *, may_commit: bool) -> list[str]:
    """The files that an agent changed, and may not commit.

    With `may_commit` that leaves those of high risk, and those in which it dropped or wrote something.
    """
    waiting = []
    for path, answer in decisions.answers.items():
        if answer.source != "agent":
            continue
        is_trusted = not guardrails.is_too_risky(plan, path) if may_commit else guardrails.may_apply(plan, path)
        if not is_trusted or answer.is_objected or not all(claim.is_confirmed for claim in answer.claims):
            waiting.append(path)
    return sorted(waiting)
