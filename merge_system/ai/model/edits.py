"""The executor's edits outside a conflict, and the files in which it may make them."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from merge_system.ai.guardrails import Secrecy, is_untrusted
from merge_system.ai.model.replies import Edit, Malformed
from merge_system.decide.decisions import Decisions, Plan
from merge_system.errors import MergeError
from merge_system.text.splice import splice_replacements


def why_not_repairable(plan: Plan, decisions: Decisions, secrecy: Secrecy, path: str) -> str | None:
    """For a file in which the model has no result of its own."""
    if plan.entry(decisions, path) is None:
        return "the result has no such file"
    if secrecy.withheld(path):
        return "it is withheld"
    if is_untrusted(plan, path) or (path in plan.files and plan.files[path].steering):
        return "only a person may change it"
    is_decided = path in decisions.answers or path in decisions.edits or path in plan.standing.answers
    if is_decided or any(waiver.path == path for waiver in decisions.waivers.values()):
        return "someone else has decided on it"
    return "it has an open question of its own" if path in plan.questions else None


def content_to_edit(plan: Plan, decisions: Decisions, secrecy: Secrecy, path: str) -> bytes:
    # Before its text is read, since an edit that fails would tell what the file holds.
    if reason := why_not_repairable(plan, decisions, secrecy, path):
        raise Malformed(f"{path} may not be changed: {reason}")
    return plan.survey.blobs.content(plan.entry(decisions, path))


def edited_contents(edits: Iterable[Edit], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """The new content of each file that `edits` change."""
    replacements = defaultdict(list)
    for edit in edits:
        replacements[edit.path].append(edit.replacement)
    contents = {}
    for path, own in replacements.items():
        before = read(path)
        try:
            content = splice_replacements(before, own)
        except MergeError as error:
            raise Malformed(f"in {path}, {error}") from error
        if content != before:
            contents[path] = content
    return contents
