"""What a person made of a file, named by the conflict's content and not by the run's commits."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.conflict_answers import BY_HAND
from merge_system.decide.decisions import Plan
from merge_system.decide.review import Review
from merge_system.git.merge import Stages
from merge_system.git.objects import Entry
from merge_system.git.trailers import Answer, Claim, Source, fingerprint

# The `choice` for a question whose file is edited, but not finished or not confirmed.
BEGUN = "begun"

# These give their answers anew in every run.
_STANDING = ("config", "precedent", "model")


class Resolved(Struct, frozen=True, omit_defaults=True):
    """`versions` are the base's, the fork's and upstream's. `asked` is the kind of conflict, if there was one.

    `choice` is empty while nobody has touched the file. `covers` has the ids of the changes that it drops on purpose.
    The fields' names are stored, so they must not change.
    """

    path: str
    versions: Stages
    result: Entry | None
    asked: str = ""
    choice: str = ""
    reason: str = ""
    source: Source = "person"
    covers: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()


def versions_of(plan: Plan, path: str) -> Stages:
    if path in plan.files:
        return plan.files[path].change.versions
    alike = plan.tree.get(path)
    return alike, alike, alike


def kind_of_conflict(plan: Plan, path: str) -> str:
    """Empty for a file that is neither a question nor one of git's conflicts."""
    question = plan.questions.get(path)
    if question is None:
        return "conflict" if path in plan.files and plan.files[path].change.conflicted else ""
    if question.file.ask == "deletion" and question.group is None:
        # The file's versions do not show that the fork has begun to use it, or that its code has moved.
        return "deletion, in use"
    return question.file.ask or ""


def resolved_in(review: Review) -> dict[str, Resolved]:
    """Every question, and every other file that was answered or edited."""
    plan, decisions = review.plan, review.decisions
    dropped: dict[str, list[str]] = defaultdict(list)
    for loss in review.scan.covered:
        if loss.answer and not loss.answer.claims:
            dropped[loss.finding.path] += loss.part_ids
    answers = review.answers
    found = {}
    for path in dict.fromkeys((*plan.questions, *decisions.answers, *decisions.edits)):
        answer = answers.get(path, Answer(""))
        found[path] = Resolved(
            path,
            versions_of(plan, path),
            review.result.get(path),
            kind_of_conflict(plan, path),
            _choice(review, path, answer),
            reason="" if answer.source in _STANDING else answer.reason,
            source="person" if answer.source in _STANDING else answer.source,
            covers=tuple(sorted({*dropped[path], *decisions.accepted.get(path, ())})),
            claims=answer.claims,
        )
    return found


def taken_back(review: Review, path: str) -> Resolved:
    """A file whose answer or edit was taken back. If that came from an earlier run, this record must outrank it."""
    plan = review.plan
    file = Resolved(path, versions_of(plan, path), review.result.get(path))
    if path not in plan.remembered.edits:
        return file
    return replace(file, asked=kind_of_conflict(plan, path), choice=BY_HAND)


def _choice(review: Review, path: str, answer: Answer) -> str:
    plan, entry = review.plan, review.result.get(path)
    is_as_answered = fingerprint(entry) in (answer.result, answer.wrote)
    if answer.source in _STANDING:
        is_as_answered = is_as_answered or path not in review.decisions.edits
        return "" if is_as_answered else BY_HAND
    if answer.choice:
        return answer.choice if is_as_answered else BY_HAND
    # A lock command that failed may have written the file.
    if entry == plan.tree.get(path) or path in review.decisions.problems:
        return ""
    return BEGUN if path in review.questions else BY_HAND
