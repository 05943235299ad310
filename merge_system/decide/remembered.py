"""Questions that the fork's earlier syncs have already answered."""

from collections.abc import Mapping

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, chosen, combined
from merge_system.decide.questions import Question, store
from merge_system.decide.route import removed_folders
from merge_system.plan.file_kinds import EXCLUDED, file_type
from merge_system.plan.survey import Survey
from merge_system.resolve.precedent import Precedent
from merge_system.text.display import count
from merge_system.text.names import folders

# How many syncs running must have gone one way before that is taken as the fork's rule.
_FOR_A_FILE = 3
_FOR_A_PLACE = 2


def recall(
    survey: Survey, precedent: Precedent, questions: Mapping[str, Question]
) -> tuple[dict[str, Question], Decisions]:
    """The questions, with recommendations from precedent, and the answers where it is firm, except at L1."""
    asked = {path: q for path, q in questions.items() if q.group != "deleted-by-upstream" and q.file.ask != "review"}
    precedent.prefetch([path for path, question in asked.items() if question.draft])
    removed = (
        removed_folders(survey) if any(question.file.change.fork is None for question in asked.values()) else set()
    )
    advised = dict(questions)
    answers = []
    for path, question in questions.items():
        if found := _firm(precedent, question, removed):
            choice, reason = found
            if question.file.is_untrusted:
                options = {**question.options, "proposal": question.options[choice]}
                advised[path] = replace(question, options=options, recommended=choice, evidence=reason)
            else:
                answers.append(chosen(choice, question.options[choice], reason, "precedent"))
        elif question.draft and not question.file.steering:
            advised[path] = _advise(survey, precedent, question)
    return advised, combined(answers)


def _firm(precedent: Precedent, question: Question, removed: set[str]) -> tuple[str, str] | None:
    file, path = question.file, question.path
    if question.group == "deleted-by-upstream":
        return ("delete", "earlier syncs let upstream delete such files") if precedent.accepts_deletions else None
    if file.ask in ("deletion", "removed-folder") and file.change.fork is None:
        if times := precedent.times_kept_deleted(path):
            return "delete", f"{count(times, 'earlier sync')} kept it deleted"
        folder = next((folder for folder in folders(path) if folder in removed), None)
        if folder and precedent.keeps_out(folder):
            return "delete", f"earlier syncs kept {folder}/ deleted"
        habit = (
            file.ask == "deletion"
            and not file.resolution.elsewhere
            and not file.sensitive
            and precedent.keeps_deletions
        )
        return (
            ("delete", "earlier syncs never brought a deleted file back")
            if habit and not precedent.lives_on(file.change)
            else None
        )
    # Precedent never drops upstream's change to code that the fork runs: it may be a fix.
    if file.ask != "conflict" or file.sensitive or file.nature in EXCLUDED or file_type(path) == "source":
        return None
    if (times := precedent.times_declined(question.file.change)) >= _FOR_A_FILE:
        return "fork-file", f"the last {times} syncs that changed it kept the fork's file"
    if question.draft and all(precedent.times_kept(path, region) >= _FOR_A_PLACE for region in question.draft.regions):
        return "fork", "earlier syncs kept the fork's text in each of these places"
    return None


def _advise(survey: Survey, precedent: Precedent, question: Question) -> Question:
    path, draft = question.path, question.draft
    assert draft is not None
    if times := precedent.times_declined(question.file.change):
        evidence = f"the last {count(times, 'sync')} that changed it kept the fork's file"
        return replace(
            question,
            recommended="fork-file",
            evidence=evidence,
            options={**question.options, "proposal": question.options["fork-file"]},
        )
    if question.recommended or question.file.resolution.vetoed:
        return question
    kept = {region for region in draft.regions if region.guess is None}
    if not kept or not all(precedent.times_kept(path, region) for region in kept):
        return question
    content = draft.render(lambda region: region.fork if region in kept else region.guess or b"")
    options = {**question.options, "proposal": {path: store(survey.blobs, question.file.change, content)}}
    evidence = "an earlier sync kept the fork's text in the same place"
    return replace(
        question, options=options, offered=("proposal", *question.offered), recommended="proposal", evidence=evidence
    )
