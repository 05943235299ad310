"""From what an agent sends for a file to the file's new content."""

from merge_system.ai.mcp.schemas import FileEdit
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.questions import store
from merge_system.errors import MergeError
from merge_system.git.objects import Edits
from merge_system.text.names import is_repository_path
from merge_system.text.splice import splice_conflicts, splice_new_file, splice_replacements


def edits_of_answer(plan: Plan, path: str, choice: str) -> Edits:
    question = plan.questions.get(path)
    if question is None:
        raise MergeError("it has no question. Change it with replacements.")
    is_listed = choice in question.offered or "," in choice or choice.startswith("both")
    edits = plan.edits_for(path, choice) if is_listed and "edited" not in choice else None
    if edits is None:
        raise MergeError(f"that is no option. Choose from: {', '.join(question.offered)}.")
    return edits


def edits_of_text(plan: Plan, decisions: Decisions, path: str, given: FileEdit) -> Edits:
    """Replacements are made to the conflicts' texts if those are given, and else to the file as it is now."""
    blobs, question = plan.survey.blobs, plan.questions.get(path)
    current = plan.entry(decisions, path)
    replacements = [(item.old, item.new) for item in given.replacements]
    if given.content is not None:
        return {path: blobs.add(_new_file(plan, decisions, path, given))}
    if given.conflicts:
        if question is None or question.draft is None:
            raise MergeError(f"{path} has no conflicts of text. Give {'an answer' if question else 'replacements'}.")
        content = splice_replacements(splice_conflicts(question.draft, given.conflicts), replacements)
        return {path: store(blobs, question.file.change, content)}
    if current is None or not current.is_file or (before := blobs.read(current)) is None:
        raise MergeError(f"the result has no text file {path}.")
    content = splice_replacements(before, replacements)
    if content == before:
        raise MergeError(f"the replacements change nothing in {path}.")
    return {path: blobs.add(content, current.mode)}


def _new_file(plan: Plan, decisions: Decisions, path: str, given: FileEdit) -> bytes:
    if given.conflicts or given.replacements:
        raise MergeError("`content` goes with neither conflicts nor replacements.")
    result = plan.result(decisions)
    if path in result:
        raise MergeError(f"`content` is for a new file, and {path} exists. Give replacements.")
    is_in_the_way = any(name.startswith(f"{path}/") or path.startswith(f"{name}/") for name in result)
    if not is_repository_path(path) or is_in_the_way:
        raise MergeError("that is no place for a new file.")
    return splice_new_file(given.content or "")
