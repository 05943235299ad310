"""The answer that a finished worksheet gives. A pick covers what it drops, and typed text covers nothing."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from merge_system.decide.conflict_answers import BY_HAND
from merge_system.decide.decisions import Decisions, Plan, answer, chosen, has_markers
from merge_system.decide.review import review_plan
from merge_system.decide.steps import editing
from merge_system.decide.worksheet import CONFLICTS, MERGED, UNCHANGED, Worksheet, gives_picks, hunk_choice, usual_show
from merge_system.errors import MergeError
from merge_system.git.objects import Entry
from merge_system.git.trailers import Answer, fingerprint
from merge_system.plan.sides import SIDES
from merge_system.scan.runner import Reported


def worksheet_answer(
    plan: Plan, so_far: Decisions, sheet: Worksheet, words: Sequence[str], content: bytes, reason: str
) -> Decisions:
    """`content` is the finished file, and `words` says what was picked in each of its places."""
    path = sheet.path
    edit = editing(path, content)(plan, so_far)
    entry = edit.edits[path]
    if path in plan.files and has_markers(plan, path, entry):
        raise MergeError(f"{path} still has conflict markers, so it was not written. Your work on it is kept.")
    earlier = so_far.answers.get(path)
    if earlier and not reason and earlier.source == "person" and not earlier.is_recommended:
        reason = earlier.reason
    if earlier and _is_typing_alone(plan, so_far, sheet, words):
        made = Decisions({path: earlier})
    elif sheet.show == CONFLICTS:
        made = _for_conflicts(plan, sheet, words, entry, reason)
    elif sheet.show == MERGED and set(words) <= {UNCHANGED, BY_HAND}:
        return _without_overruling(plan, so_far, path, edit, reason)
    else:
        made = _for_hunks(plan, so_far, sheet, words, entry, reason)
    given = made.answers.get(path)
    if earlier and given and earlier.choice == given.choice:
        # Only the text has changed. What an agent or a repair has added to the answer stays.
        return Decisions({path: replace(earlier, reason=reason or earlier.reason)}, edits={path: entry})
    return made


def _is_typing_alone(plan: Plan, so_far: Decisions, sheet: Worksheet, words: Sequence[str]) -> bool:
    """Whether it only goes on with an answer that has no picks, such as a lock file that its tool has written."""
    if sheet.show != CONFLICTS or any(sheet.picks) or set(words) != {BY_HAND}:
        return False
    return usual_show(plan, so_far, plan.survey.blobs, sheet.path) == CONFLICTS


def can_pick(plan: Plan, sheet: Worksheet) -> bool:
    """Not where a side lacks the file, or where the answer also moves code to other files."""
    if sheet.show == CONFLICTS:
        return True
    file = plan.files.get(sheet.path)
    if file is None or file.change.fork is None or file.change.upstream is None:
        return False
    return sheet.show == MERGED or plan.options(sheet.path)[sheet.show].keys() == {sheet.path}


def _for_conflicts(plan: Plan, sheet: Worksheet, words: Sequence[str], entry: Entry | None, reason: str) -> Decisions:
    """An answer such as `fork,edited,both`, which the run narrows to what the picks drop."""
    path, blobs = sheet.path, plan.survey.blobs
    choice = ",".join(words)
    if len(set(words)) == 1 and words[0] != "proposal":
        choice = words[0]
    edits = plan.edits_for(path, choice)
    if edits is not None and gives_picks(plan, blobs, path, sheet.draft, choice):
        return chosen(choice, edits, reason).then(Decisions(edits={path: entry}))
    if edits is not None and blobs.read(entry) == sheet.filled(words):
        # Where the sides also disagree on the file's name, a side's lines come with its name.
        return chosen(choice, edits, reason)
    return Decisions({path: Answer(BY_HAND, reason=reason)}, edits={path: entry})


def _without_overruling(plan: Plan, so_far: Decisions, path: str, edit: Decisions, reason: str) -> Decisions:
    """No hunk has a pick, so the file is a plain hand edit, or is as the merge left it."""
    earlier = so_far.answers.get(path)
    if earlier and not earlier.choice.startswith(f"{MERGED},"):
        return edit
    if path in plan.open_questions(Decisions()):
        return replace(edit, answers={path: Answer(BY_HAND, reason=reason)})
    if earlier is None:
        return edit
    if edit.edits[path] == plan.entry(Decisions(), path):
        return Decisions(withdrawn=(path,))
    return replace(edit, withdrawn=(path,))


def _for_hunks(
    plan: Plan, so_far: Decisions, sheet: Worksheet, words: Sequence[str], entry: Entry | None, reason: str
) -> Decisions:
    path = sheet.path
    if set(words) <= {UNCHANGED} or not can_pick(plan, sheet):
        # The text has the hand edits already, so they need not be carried over.
        in_other_files = so_far.then(Decisions(withdrawn=(path,)))
        return answer(plan, in_other_files, path, sheet.show, reason).then(Decisions(edits={path: entry}))
    covers = _dropped_by_picks(plan, so_far, sheet, words)
    given = Answer(hunk_choice(sheet.show, words), reason=reason, covers=tuple(sorted(covers)))
    if plan.survey.blobs.read(entry) == sheet.filled(words):
        # With nothing typed it is no hand edit, and another answer may replace it.
        given = replace(given, wrote=fingerprint(entry))
    return Decisions({path: given}, edits={path: entry})


def _dropped_by_picks(plan: Plan, so_far: Decisions, sheet: Worksheet, words: Sequence[str]) -> set[str]:
    """The changes that the file loses whichever side stands in the hunks that were typed."""
    path = sheet.path
    versions = {sheet.filled([side if word == BY_HAND else word for word in words]) for side in SIDES}
    losses = []
    for content in versions:
        as_answer = chosen(BY_HAND, editing(path, content)(plan, so_far).edits)
        losses.append(_lost_parts(review_plan(plan, so_far.then(as_answer)).scan.covered, path))
    dropped = set.intersection(*losses)
    if sheet.show != MERGED:
        return dropped
    # A loss that was held against the merged file is not this pick's to accept.
    as_merged = review_plan(plan, so_far.then(Decisions(withdrawn=(path,))))
    return dropped - _lost_parts(as_merged.scan.findings, path)


def _lost_parts(findings: Iterable[Reported], path: str) -> set[str]:
    parts: set[str] = set()
    for reported in findings:
        if reported.finding.path == path and reported.finding.loss:
            parts.update(reported.part_ids)
    return parts
