"""The rebuilt queue as the result of merging the old tip and upstream, with what its patches' answers accepted."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from merge_system.apply.rebase.plans import names_of
from merge_system.apply.rebase.state import Queue, Seen
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.questions import Question
from merge_system.decide.review import Review, propose, scan_tree
from merge_system.git.objects import Tree, difference, list_tree
from merge_system.git.trailers import Answer, Waiver
from merge_system.scan.runner import Reported

_AS_REPLAYED = "as the patches leave it"
# The config gives these for a file whether or not it conflicts.
_WHOLE_FILE_ANSWERS = ("keep-out", "fork-file", "upstream-file")


def seen_in(review: Review, number: int) -> Iterator[Seen]:
    """What the review of a patch has accepted, and the losses that it leaves open."""
    for reported in review.scan.all_choices:
        how = reported.answer.choice if reported.answer else "edited"
        reason = f"answered {how} at patch {number}"
        if reported.reason:
            reason += f": {reported.reason}"
        yield replace(_seen(review.plan, reported), fate="answered", reason=reason)
    for reported in review.scan.findings:
        if reported.waiver:
            yield replace(_seen(review.plan, reported), fate="waived", reason=reported.waiver)
        elif reported.finding.loss:
            yield _seen(review.plan, reported)


def _seen(plan: Plan, reported: Reported) -> Seen:
    finding = reported.finding
    names = names_of(plan, finding.path)
    return Seen("open", reported.scanner, names, finding.loss, reported.part_ids, tuple(reported.lines), "")


def as_replayed(queue: Queue, plan: Plan, remembered: Decisions) -> Decisions:
    """The step that puts the queue's tree in place of the plan's.

    What earlier runs made of this merge stays only in files where the patches gave git's own clean result.
    """
    survey = plan.survey
    tree = list_tree(survey.repo, queue.tree)
    replaced = {*survey.git_conflicts, *difference(survey.merged, tree)}
    replaced.update(*(replayed.answers for replayed in queue.done))
    remembered = remembered.then(Decisions(withdrawn=tuple(replaced)))
    decisions = _with_tree(queue, plan, tree).then(remembered)
    if seen := [item for replayed in queue.done for item in replayed.seen]:
        proposal = propose(plan, decisions)
        scan = scan_tree(plan, proposal.tree, proposal.undecided)
        for reported in (*scan.findings, *scan.choices):
            decisions = decisions.then(_accepting(plan, decisions, reported, seen))
    return replace(decisions, withdrawn=tuple(replaced))


def _with_tree(queue: Queue, plan: Plan, tree: Tree) -> Decisions:
    answered = {path: answer for replayed in queue.done for path, answer in replayed.answers.items()}
    edits = difference(plan.result(Decisions()), tree)
    answers = {}
    for path, answer in plan.standing.answers.items():
        if answer.source == "config" and answer.choice in _WHOLE_FILE_ANSWERS and path not in answered:
            edits.pop(path, None)
        elif path in edits:
            answers[path] = Answer("edited", reason=_AS_REPLAYED)
    for path, question in plan.open_questions(Decisions(answers)).items():
        given = next((answered[name] for name in question.file.change.names if name in answered), None)
        if given:
            answers[path] = Answer("edited", reason=given.reason or _AS_REPLAYED, source=given.source)
        elif not _is_asked_at_end(question):
            answers[path] = Answer("edited", reason=_AS_REPLAYED)
        elif not question.file.change.conflicted and tree.get(path) == plan.survey.merged.get(path):
            # The question stands as it would in a merge, with its recommendation.
            edits.pop(path, None)
    return Decisions(answers, edits=edits)


def _is_asked_at_end(question: Question) -> bool:
    """The patches have settled the conflicts. What is asked for another reason has not been asked yet."""
    file = question.file
    return not file.change.conflicted or file.sensitive or file.is_untrusted


def _accepting(plan: Plan, so_far: Decisions, reported: Reported, seen: Sequence[Seen]) -> Decisions:
    """The decision that accepts those of the finding's changes that a patch's answer or waiver has accepted."""
    finding = reported.finding
    parts, sources = _accepted_parts(plan, reported, seen)
    if not parts:
        return Decisions()
    reasons = list(dict.fromkeys(item.reason for item in sources))
    if finding.is_firm or not finding.loss or any(item.fate == "waived" for item in sources):
        # Under the finding's own id, a waiver would hold for all of its changes.
        name = reported.id if parts == reported.part_ids else parts[0]
        return Decisions(waivers={name: Waiver(name, "; ".join(reasons), finding.path, reported.scanner, parts)})
    answer = so_far.answers.get(finding.path, Answer("edited"))
    if answer.covers:
        reasons = list(dict.fromkeys([*answer.reason.split("; "), *reasons]))
    return Decisions({finding.path: replace(answer, covers=(*answer.covers, *parts), reason="; ".join(reasons))})


def _accepted_parts(plan: Plan, reported: Reported, seen: Sequence[Seen]) -> tuple[tuple[str, ...], list[Seen]]:
    """With the decisions that accept them."""
    names = set(names_of(plan, reported.finding.path))
    in_file = [item for item in seen if item.scanner == reported.scanner and names.intersection(item.names)]
    accepted = [item for item in in_file if item.fate != "open"]
    by_id = [item for item in accepted if set(item.parts).intersection(reported.part_ids)]
    known = {part for item in by_id for part in item.parts}
    parts = tuple(part for part in reported.part_ids if part in known)
    side = reported.finding.loss
    if parts == reported.part_ids or side is None:
        return parts, by_id
    # What several patches did to one unit is one change in the result, with an id of its own. Its lines tell.
    lines = set(reported.lines)
    alike = [item for item in in_file if item.side == side and (lines.intersection(item.lines) or not lines)]
    shown = {line for item in alike for line in item.lines}
    if alike and lines <= shown and all(item.fate != "open" for item in alike):
        return reported.part_ids, alike
    return parts, by_id


def waivers_of(review: Review) -> tuple[Waiver, ...]:
    """Every loss that was answered or waived, for `merge verify`, which has no trailer to read."""
    waivers = [reported.waived_for(reported.waiver) for reported in review.scan.findings if reported.waiver]
    for reported in review.scan.all_choices:
        if reported.answer:
            waivers.append(reported.waived_for(reported.reason or f"answered {reported.answer.choice}"))
    return tuple(waivers)
