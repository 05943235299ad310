"""Reviewing a plan under some decisions: scan the result, and set aside the findings that those decisions settle."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.blame import blame, describe
from merge_system.decide.claims import Claims, drafted_files, is_unconfirmed, still_as_written
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.partly_covered import split_by_cover
from merge_system.decide.questions import Question
from merge_system.decide.upgrade import has_old_covers, upgraded
from merge_system.git.objects import Edits, Entry, Tree, difference, edited
from merge_system.git.trailers import Answer, fingerprint
from merge_system.plan.sides import other
from merge_system.plugin import ScanContext
from merge_system.scan.cache import ScanInputs, cached_scan
from merge_system.scan.context import build_context
from merge_system.scan.runner import Reported, Scan
from merge_system.system.progress import Progress, quiet

Verdict = Literal["clear", "needs_decision", "vetoed"]

# The scanner that reports each side's lost and damaged changes.
LOSS_SCANNER = "three_way_diff"
# The `review_reason` of a settled file that is a question again for a fault that may be repaired elsewhere.
SCANNER_OBJECTED = "a scanner objected to what the rules made of it"


class Review(Struct, frozen=True):
    """`result` has markers in files with an open question; `proposed` has the recommendation instead."""

    plan: Plan
    decisions: Decisions
    questions: Mapping[str, Question]
    result: Tree
    proposed: Tree
    scan: Scan

    @property
    def verdict(self) -> Verdict:
        if self.scan.vetoes:
            return "vetoed"
        if self.questions or self.unconfirmed:
            return "needs_decision"
        return "clear"

    @property
    def unconfirmed(self) -> list[Reported]:
        """An agent's choices that wait for a person."""
        return [choice for choice in self.scan.all_choices if is_unconfirmed(choice)]

    @property
    def answers(self) -> dict[str, Answer]:
        return self.plan.standing.answers | self.decisions.answers

    def resolver(self, path: str) -> str | None:
        """Who or what settled a file."""
        if path in self.questions:
            return None
        if answer := self.decisions.answers.get(path) or self.plan.standing.answers.get(path):
            return answer.source
        if self.result.get(path) != self.plan.tree.get(path):
            return "person"
        return self.plan.files[path].resolution.resolver


class Proposal(NamedTuple):
    """`tree` is the result with every recommendation taken. The `undecided` questions have none."""

    tree: Tree
    undecided: list[str]
    recommended: Edits


def review_plan(plan: Plan, decisions: Decisions, progress: Progress = quiet) -> Review:
    """No recommendation in the review would bring a veto. `Review.plan` has the questions without those that would."""
    progress("Scanning the result")
    plan = replace(plan, by_agent=drafted_files(decisions))
    review = _review_as_recommended(plan, decisions)
    if plan.by_model:
        # A model's result is on trial, and an open question must not hide a veto against it.
        return review
    vetoed = _vetoed_recommendations(review)
    # A vetoed guess is taken out of the result, and a second scan confirms the other recommendations.
    while taken_out := {path: veto for path, veto in vetoed.items() if not _stands_in(review, path)}:
        review = _review_as_recommended(_withdraw(review.plan, taken_out), decisions)
        vetoed = _vetoed_recommendations(review)
    plan = _with_earlier_withdrawals(_withdraw(review.plan, vetoed), review.decisions)
    return replace(review, plan=plan, questions=plan.open_questions(review.decisions))


def _stands_in(review: Review, path: str) -> bool:
    """What git or the sure rules made stays in the scanned result, so that the report shows all that it would break."""
    file = review.plan.files[path]
    if not file.change.conflicted:
        return review.proposed.get(path) == file.change.merged
    resolution = file.resolution
    if resolution.proposal is None or not all(step.is_sure for step in resolution.steps):
        return False
    return review.plan.survey.blobs.content(review.proposed.get(path)) == resolution.proposal


def _vetoed_recommendations(review: Review) -> dict[str, Reported]:
    recommended = {}
    for path, question in review.questions.items():
        if question.recommended and path not in review.decisions.edits:
            recommended[path] = question.options[question.recommended]
    return blame(review.plan, recommended, review.scan.vetoes)


def _withdraw(plan: Plan, vetoed: Mapping[str, Reported]) -> Plan:
    if not vetoed:
        return plan
    files, questions = dict(plan.files), dict(plan.questions)
    for path, veto in vetoed.items():
        questions[path] = questions[path].withdrawn(describe(veto, path))
        files[path] = replace(files[path], reason=questions[path].file.reason)
    return replace(plan, files=files, questions=questions)


def _with_earlier_withdrawals(plan: Plan, decisions: Decisions) -> Plan:
    """The page shows an answered question too, and must not go back to recommending what it had withdrawn."""
    last_shown = cast(dict[str, Question], plan.survey.scan_memo.setdefault(Question, {}))
    last_shown.update(plan.open_questions(decisions))
    questions = dict(plan.questions)
    for path in decisions.answers.keys() & last_shown.keys():
        if not last_shown[path].recommended:
            questions[path] = replace(questions[path], recommended=None)
    return replace(plan, questions=questions)


def _review_as_recommended(plan: Plan, decisions: Decisions) -> Review:
    decisions = _without_name_clashes(plan, decisions)
    questions, result = plan.open_questions(decisions), plan.result(decisions)
    proposed, undecided, recommended = propose(plan, decisions)
    decisions = _with_accepted_losses(_note_covered_losses(plan, decisions, proposed, undecided))
    decisions = upgraded(plan, proposed, scan_tree(plan, proposed, undecided), decisions)
    scan = judge(plan, proposed, decisions, undecided, recommended)
    return Review(plan, decisions, questions, result, proposed, scan)


def propose(plan: Plan, decisions: Decisions) -> Proposal:
    recommended: dict[str, Entry | None] = {}
    by_git = {}
    undecided = []
    for path, question in plan.open_questions(decisions).items():
        is_edited = path in decisions.edits
        if question.recommended and not is_edited:
            recommended |= question.options[question.recommended]
            continue
        undecided.append(path)
        if not is_edited and not plan.files[path].change.conflicted:
            # git's clean result stands in for the answer, so that the scanners show what it would break.
            by_git[path] = plan.survey.merged.get(path)
    return Proposal(edited(plan.result(decisions), by_git | recommended), undecided, recommended)


def _without_name_clashes(plan: Plan, decisions: Decisions) -> Decisions:
    """A kept file may have a folder's name, or the reverse. Only one fits, and the scanners must see the loss."""
    if plan.open_questions(decisions) or not (decisions.edits or plan.standing.edits):
        return decisions
    result, by_git = plan.result(decisions), plan.survey.merged
    displaced: dict[str, Entry | None] = {}
    for path in result:
        folder = path
        while folder := folder.rpartition("/")[0]:
            if folder in result:
                displaced[path if path in by_git else folder] = None
    return decisions.then(Decisions(edits=displaced))


def context_for(plan: Plan, tree: Tree, undecided: list[str]) -> ScanContext:
    natures = {path: file.nature for path, file in plan.files.items()}
    rulings = {path: file.resolution.rulings for path, file in plan.files.items() if file.resolution.rulings}
    return build_context(
        plan.survey,
        plan.config,
        natures,
        tree,
        by_rule=plan.tree,
        by_model=_by_model(plan, tree),
        undecided=undecided,
        rulings=rulings,
    )


def _by_model(plan: Plan, tree: Tree) -> frozenset[str]:
    return frozenset((*plan.by_model, *still_as_written(plan.by_agent, tree)))


def scan_tree(plan: Plan, tree: Tree, undecided: list[str], only: Collection[str] = ()) -> Scan:
    survey = plan.survey
    result, by_rule = (frozenset(difference(survey.merged, own).items()) for own in (tree, plan.tree))
    inputs = ScanInputs(result, by_rule, frozenset(undecided), _by_model(plan, tree), repr(plan.config))
    make_context = partial(context_for, plan, tree, undecided)
    return cached_scan(survey.scan_memo, inputs, make_context, only or plan.only_scanners)


def with_waivers(scan: Scan, decisions: Decisions) -> Scan:
    """A finding is waived if each of its changes was, so a waiver still holds after some of them are repaired."""
    reasons: dict[str, str] = {}
    for waiver in decisions.waivers.values():
        reasons |= dict.fromkeys(waiver.parts or (), waiver.reason)
    findings = []
    for reported in scan.findings:
        if reported.id in decisions.waivers:
            findings.append(replace(reported, waiver=decisions.waivers[reported.id].reason))
        elif all(part in reasons for part in reported.part_ids):
            distinct = dict.fromkeys(reasons[part] for part in reported.part_ids)
            findings.append(replace(reported, waiver="; ".join(distinct)))
        else:
            findings.append(reported)
    return replace(scan, findings=tuple(findings))


def judge(
    plan: Plan, tree: Tree, decisions: Decisions, undecided: list[str], recommended: Collection[str] = ()
) -> Scan:
    """Scan `tree`, drop the losses that an answer covers, and mark what is waived."""
    scan = split_by_cover(scan_tree(plan, tree, undecided), plan.standing.answers | decisions.answers)
    covered = _covered_losses(plan, tree, decisions, scan, recommended)
    answers = plan.standing.answers | decisions.answers
    claims = Claims(answers)
    for reported in (*scan.findings, *scan.choices):
        if choice := claims.as_choice(reported):
            covered[choice.id] = choice
    findings = _without_repeats([claims.as_shown(item) for item in scan.findings if item.id not in covered])
    choices = []
    for reported in scan.choices:
        if reported.id not in covered:
            choices.append(replace(reported, answer=_ruling_for(plan, reported) or answers.get(reported.finding.path)))
    scan = replace(scan, findings=findings, covered=tuple(covered.values()), choices=tuple(choices))
    return with_waivers(scan, decisions)


def _ruling_for(plan: Plan, choice: Reported) -> Answer | None:
    """What the config or a precedent said of the unit that the choice is about."""
    file = plan.files.get(choice.finding.path)
    for ruling in file.resolution.rulings if file else ():
        if ruling.tag in choice.finding.tags:
            return Answer(other(ruling.side), reason=ruling.reason, source=ruling.by)
    return None


def _covered_losses(
    plan: Plan, tree: Tree, decisions: Decisions, scan: Scan, recommended: Collection[str]
) -> dict[str, Reported]:
    """The losses that an answer accepts, by id, each with that answer."""
    unedited: dict[str, Answer] = {}
    by_part: dict[str, Answer] = {}
    for path, answer in (*plan.standing.answers.items(), *decisions.answers.items()):
        if answer.result == fingerprint(tree.get(path)):
            unedited[path] = answer
        by_part |= dict.fromkeys(answer.covers, answer)
    covered = {}
    for reported in (*scan.findings, *scan.choices):
        path = reported.finding.path
        if not reported.finding.loss or reported.finding.is_firm:
            continue
        if path in unedited:
            covered[reported.id] = replace(reported, answer=unedited[path])
        elif all(part in by_part for part in reported.part_ids):
            covered[reported.id] = replace(reported, answer=by_part[reported.part_ids[0]])
        elif path in recommended and path not in decisions.answers and _may_drop(plan, reported):
            # The open question shows this loss, and accepting its recommendation will cover it.
            covered[reported.id] = reported
    return covered


def _may_drop(plan: Plan, loss: Reported) -> bool:
    """A recommendation from an earlier run may drop only what that run's answer did. A hand edit may hide a slip."""
    path = loss.finding.path
    question = plan.questions.get(path)
    if question is None or question.remembered is None:
        return True
    answer = question.remembered.answers[path]
    accepted = {*answer.covers, *(part for claim in answer.claims for part in claim.parts)}
    return bool(answer.result) or accepted.issuperset(loss.part_ids)


def _with_accepted_losses(decisions: Decisions) -> Decisions:
    """Once a file that was partly settled from memory has its answer, that also covers what the first part drops."""
    answers = {}
    for path in decisions.accepted.keys() & decisions.answers.keys():
        answer = decisions.answers[path]
        answers[path] = replace(answer, covers=tuple(dict.fromkeys((*answer.covers, *decisions.accepted[path]))))
    return decisions.then(Decisions(answers)) if answers else decisions


def _without_repeats(findings: Sequence[Reported]) -> tuple[Reported, ...]:
    """Drop a plain loss if another scanner vetoes all of its lines with more detail, for example as a scar."""
    vetoed_lines: dict[str, set[bytes]] = defaultdict(set)
    for reported in findings:
        if reported.scanner != LOSS_SCANNER and reported.finding.severity == "veto":
            vetoed_lines[reported.finding.path].update(reported.finding.text)
    kept = []
    for reported in findings:
        finding = reported.finding
        is_repeat = finding.text and vetoed_lines[finding.path].issuperset(finding.text)
        if reported.scanner != LOSS_SCANNER or not is_repeat:
            kept.append(reported)
    return tuple(kept)


def _note_covered_losses(plan: Plan, decisions: Decisions, tree: Tree, undecided: list[str]) -> Decisions:
    """Where a file was edited after its answer, the answer still covers what it had dropped, and no more.

    So it does where it carried code to another file. That code can be lost there while its own file stays as answered.
    """
    answers: dict[str, Answer] = {}
    as_answered: dict[str, Entry | None] = {}
    for path, answer in (plan.standing.answers | decisions.answers).items():
        carried_to = _carried_to(plan, path, answer)
        if not answer.result or (answer.result == fingerprint(tree.get(path)) and not carried_to):
            continue
        edits = plan.edits_for(path, answer.choice)
        # The proposal is another one if the ledger has changed since the answer.
        if edits is None or fingerprint(edits.get(path)) != answer.result:
            continue
        answers[path] = replace(answer, result="", wrote=answer.result) if carried_to else answer
        as_answered |= {name: edits.get(name) for name in (path, *carried_to)}
    if not answers:
        return decisions
    return cover_losses(scan_tree(plan, edited(tree, as_answered), undecided), answers, decisions)


def _carried_to(plan: Plan, path: str, answer: Answer) -> list[str]:
    question = plan.questions.get(path)
    if question is None:
        return []
    return [name for name in question.file.resolution.elsewhere if name in question.options.get(answer.choice, ())]


def with_old_covers_redone(plan: Plan, decisions: Decisions, tree: Tree) -> Decisions:
    """For answers stored by release 0.1.0: make the answered file again, and scan it to learn what it dropped."""
    answers, as_answered = {}, {}
    for path, answer in decisions.answers.items():
        edits = plan.edits_for(path, answer.choice) if has_old_covers(answer) else None
        if edits is not None and fingerprint(edits.get(path)) == answer.result:
            answers[path], as_answered[path] = answer, edits.get(path)
    if not answers:
        return decisions
    return cover_losses(scan_tree(plan, edited(tree, as_answered), []), answers, decisions)


def cover_losses(scan: Scan, answers: Mapping[str, Answer], decisions: Decisions) -> Decisions:
    """`decisions`, with each of `answers` naming the losses that `scan` found in its file."""
    lost_parts: dict[str, list[str]] = defaultdict(list)
    for reported in (*scan.findings, *scan.choices):
        if reported.finding.loss:
            lost_parts[reported.finding.path] += reported.part_ids
    noted = {path: replace(answer, covers=tuple(lost_parts[path])) for path, answer in answers.items()}
    return decisions.then(Decisions(noted))
