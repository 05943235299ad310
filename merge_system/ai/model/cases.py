"""Which questions the executor is asked, and why the others are not."""

from merge_system.ai.guardrails import Secrecy, is_plain
from merge_system.ai.model.attempts import Case, ConflictCase, WholeFileCase
from merge_system.ai.model.prompt_context import MAX_EXECUTOR_CHARACTERS, Briefs
from merge_system.decide.model_advice import NoProposal
from merge_system.decide.questions import Question
from merge_system.text.draft import Draft

_MAX_CONFLICTS = 20
_TOO_LARGE = NoProposal("too_large", f"its prompt would take more than {MAX_EXECUTOR_CHARACTERS:,} characters")


def case_for(question: Question, briefs: Briefs, secrecy: Secrecy) -> Case | NoProposal:
    file = question.file
    if question.remembered:
        return NoProposal("not_asked", "an earlier run has answered it")
    if file.ask not in ("conflict", "deletion"):
        return NoProposal("not_asked", "it is no conflict over the file's content")
    is_whole = question.draft is None or file.ask == "deletion"
    if is_whole and question.recommended:
        return NoProposal("not_asked", "the rules recommend an answer")
    if is_whole and file.steering:
        return NoProposal("not_asked", "it decides how the merge is checked")
    if is_whole and file.nature == "binary" and is_plain(file):
        return WholeFileCase(question, briefs.binary(file.change))
    if reason := secrecy.withheld(question.path):
        return NoProposal("withheld", f"it is withheld, because {reason}")
    if question.draft and not is_whole:
        return _conflict_case(question, question.draft, briefs)
    if file.ask != "deletion":
        return NoProposal("not_asked", "it has no conflict of text")
    brief = briefs.deletion(question)
    return WholeFileCase(question, brief) if len(brief) <= MAX_EXECUTOR_CHARACTERS else _TOO_LARGE


def _conflict_case(question: Question, draft: Draft, briefs: Briefs) -> Case | NoProposal:
    marked = b"".join(region.marked() for region in draft.regions)
    if marked.decode(errors="replace").encode() != marked:
        return NoProposal("withheld", "its conflicts are not UTF-8")
    if len(draft.regions) > _MAX_CONFLICTS:
        return NoProposal("too_large", f"it has more than {_MAX_CONFLICTS} conflicts")
    brief = briefs.for_executor(question.file.change, draft)
    return ConflictCase(question, brief, draft) if len(brief) <= MAX_EXECUTOR_CHARACTERS else _TOO_LARGE
