"""Questions that the fork's earlier syncs have already answered."""

from collections.abc import Mapping

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, chosen, combined
from merge_system.decide.questions import Question
from merge_system.decide.route import RoutedFile, removed_folders
from merge_system.plan.file_kinds import EXCLUDED, file_type, has_hashed_name
from merge_system.plan.sides import SIDES, Side
from merge_system.plan.survey import Survey
from merge_system.resolve.precedent import Precedent
from merge_system.text.display import count
from merge_system.text.names import folders

# How many syncs in a row must have gone one way before that is recommended, and before it is the fork's rule.
_TO_RECOMMEND = 2
_TO_SETTLE_TEXT = 3
_TO_SETTLE_BINARY = 2


def recall(
    survey: Survey, precedent: Precedent, questions: Mapping[str, Question]
) -> tuple[dict[str, Question], Decisions]:
    """The questions, with recommendations from precedent, and the answers where the precedent is firm.

    At trust level L1, and where a scanner has objected, even a firm precedent is only a recommendation.
    """
    asked = [question for question in questions.values() if _looks_at_history(question)]
    removed = set()
    if any(question.file.change.fork is None for question in asked):
        removed = removed_folders(survey)
    advised = dict(questions)
    answers = []
    for path, question in questions.items():
        if found := _firm_answer(precedent, question, removed):
            choice, reason = found
            if question.file.is_untrusted or question.file.resolution.vetoed:
                advised[path] = _recommending(question, choice, reason)
            else:
                answers.append(chosen(choice, question.options[choice], reason, "precedent"))
        elif question.file.ask == "conflict" and not question.file.steering:
            advised[path] = _advise(precedent, question)
    return advised, combined(answers)


def _looks_at_history(question: Question) -> bool:
    """Whether the precedent for this question depends on the history of its own path."""
    return question.group != "deleted-by-upstream" and question.file.ask != "review"


def _recommending(question: Question, choice: str, evidence: str) -> Question:
    return replace(question.with_option("proposal", question.options[choice]), recommended=choice, evidence=evidence)


def _firm_answer(precedent: Precedent, question: Question, removed: set[str]) -> tuple[str, str] | None:
    """The answer that earlier syncs make a rule, and the reason."""
    file = question.file
    if question.group == "deleted-by-upstream":
        is_accepted = precedent.accepts_deletion(question.path)
        return ("delete", "earlier syncs let upstream delete such files") if is_accepted else None
    if file.ask == "placement":
        return _firm_answer_to_placement(precedent, file)
    if file.ask in ("deletion", "removed-folder") and file.change.fork is None:
        reason = _why_it_stays_deleted(precedent, file, removed)
        return ("delete", reason) if reason else None
    return _firm_answer_to_conflict(precedent, question)


def _why_it_stays_deleted(precedent: Precedent, file: RoutedFile, removed: set[str]) -> str | None:
    path = file.change.path
    if times := precedent.times_kept_deleted(file.change.base_path or path):
        return f"{count(times, 'earlier sync')} kept it deleted"
    folder = next((folder for folder in folders(path) if folder in removed), None)
    if folder and precedent.keeps_out(folder):
        return f"earlier syncs kept {folder}/ deleted"
    if file.ask != "deletion" or file.resolution.elsewhere or file.sensitive:
        return None
    if precedent.keeps_deletions(path) and not precedent.lives_on(file.change):
        return "earlier syncs never brought a deleted file back"
    return None


def _firm_answer_to_placement(precedent: Precedent, file: RoutedFile) -> tuple[str, str] | None:
    """Each side has built a bundle anew, under a name with another hash."""
    for notice in file.change.notices:
        if notice.kind != "rename/rename" or file.sensitive:
            continue
        old, _, upstreams = notice.paths
        if has_hashed_name(old) and has_hashed_name(upstreams) and precedent.times_kept_deleted(old):
            return "fork", "the last sync left out upstream's build of this bundle too; build it again"
    return None


def _firm_answer_to_conflict(precedent: Precedent, question: Question) -> tuple[str, str] | None:
    file, path = question.file, question.path
    # Precedent never drops upstream's change to code that the fork runs: it may be a fix.
    if file.ask != "conflict" or file.sensitive or file.nature in EXCLUDED or file_type(path) == "source":
        return None
    if file.nature == "binary":
        times = precedent.times_taken_whole(path, "fork")
        return ("fork-file", _took(times, "fork")) if times >= _TO_SETTLE_BINARY else None
    times = precedent.times_declined(file.change)
    if times < _TO_SETTLE_TEXT:
        return None
    # Keeping its own side of some conflicts says nothing of upstream's other changes.
    has_others = question.options["fork"] != question.options["fork-file"] or bool(file.resolution.rulings)
    if has_others and not precedent.has_declined_clean_changes(path):
        return None
    return "fork-file", _took(times, "fork")


def _advise(precedent: Precedent, question: Question) -> Question:
    file = question.file
    if file.nature == "lock" or any(step.rule == "likely-precedent" for step in file.resolution.steps):
        return question
    if question.draft and file.nature != "generated":
        times = precedent.times_declined(file.change)
        return _recommending(question, "fork-file", _took(times, "fork")) if times >= _TO_RECOMMEND else question
    for side in SIDES:
        times = precedent.times_taken_whole(question.path, side)
        if times >= (1 if file.nature == "binary" else _TO_RECOMMEND):
            # A file that cannot be merged offers each side under its plain name.
            return _recommending(question, f"{side}-file" if question.draft else side, _took(times, side))
    return question


def _took(times: int, side: Side) -> str:
    whose = "kept the fork's" if side == "fork" else "took upstream's"
    return f"the last {count(times, 'sync')} that changed it {whose} file"
