"""The whole product in two steps: plan a merge, then review the plan under some decisions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import CONFIG_PATH, Config
from merge_system.decide.decisions import Decisions, Plan, standing_answers
from merge_system.decide.questions import Question, ask_questions, carried_edits, working_entry
from merge_system.decide.remembered import recall
from merge_system.decide.route import as_answered, route
from merge_system.decide.upgrade import has_old_covers, upgraded
from merge_system.git.objects import Edits, Entry, Tree, edited
from merge_system.git.repo import Repo
from merge_system.git.trailers import Answer, fingerprint
from merge_system.plan.file_kinds import Classifier, Nature
from merge_system.plan.sides import Sides
from merge_system.plan.starting_point import survey_merge
from merge_system.plan.survey import Survey
from merge_system.plugin import ScanContext
from merge_system.resolve.cache import ResolutionCache
from merge_system.resolve.precedent import Precedent
from merge_system.resolve.resolution import Resolution
from merge_system.resolve.resolvers import read_conflicts, resolve
from merge_system.scan.cache import ScanInputs, cached_scan
from merge_system.scan.context import build_context
from merge_system.scan.runner import Reported, Scan

Verdict = Literal["clear", "needs_decision", "vetoed"]
Progress = Callable[[str], object]


_ACCOUNTANT = ("three_way_diff",)


def quiet(_stage: str) -> None:
    """Progress that nobody watches."""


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
        return "vetoed" if self.scan.vetoes else "needs_decision" if self.questions else "clear"

    @property
    def answers(self) -> dict[str, Answer]:
        return self.plan.standing.answers | self.decisions.answers

    def resolver(self, path: str) -> str | None:
        """Who or what settled a file."""
        if path in self.questions:
            return None
        if answer := self.decisions.answers.get(path) or self.plan.standing.answers.get(path):
            return answer.source
        return (
            self.plan.files[path].resolution.resolver if self.result.get(path) == self.plan.tree.get(path) else "person"
        )


def plan_merge(
    repo: Repo,
    sides: Sides,
    config: Config,
    progress: Progress = quiet,
    *,
    settle: bool = True,
    keep: Path | None = None,
) -> Plan:
    """Without `settle`, no resolver runs: that is enough to judge a result that someone else made.

    What the resolvers make is kept in the file `keep`, and taken from there if it is already.
    """
    progress("Surveying both sides")
    survey = survey_merge(repo, sides, config)
    natures = Classifier(config, survey.attributes).natures(survey.files.values(), survey.blobs)
    if not settle:
        return _lay_out(survey, config, natures, read_conflicts(survey, natures), None)
    kept = ResolutionCache(keep, sides, config, survey.merged_id) if keep and survey.git_conflicts else None
    known = kept.load() if kept else None
    progress("Resolving conflicts")
    resolutions = known or resolve(survey, config, natures)
    precedent = Precedent(survey, resolutions.keys() - {CONFIG_PATH})
    progress("Scoring risk")
    plan = _lay_out(survey, config, natures, resolutions, precedent)
    if known:
        return plan
    progress("Checking what the rules settled")
    doubted = _vetoed(plan, resolutions)
    if kept:
        kept.save(resolutions | doubted)
    return _lay_out(survey, config, natures, resolutions | doubted, precedent) if doubted else plan


def _vetoed(plan: Plan, resolutions: Mapping[str, Resolution]) -> dict[str, Resolution]:
    """No resolver is exempt from the scanners: what they veto becomes a question again."""
    if not any(resolution.must_lose_nothing for resolution in resolutions.values()):
        return {}
    sources = {path: path for path in resolutions} | {p: path for path, r in resolutions.items() for p in r.elsewhere}
    proposed, undecided, _ = _propose(plan, Decisions())
    return {
        path: resolutions[path].demoted(f"in what the rules made of it, {veto.finding.message}", vetoed=True)
        for veto in reversed(scan_tree(plan, proposed, undecided, _ACCOUNTANT).vetoes)
        if (path := sources.get(veto.finding.path))
        if resolutions[path].must_lose_nothing and path not in plan.standing.answers
    }


def _lay_out(
    survey: Survey,
    config: Config,
    natures: Mapping[str, Nature],
    resolutions: Mapping[str, Resolution],
    precedent: Precedent | None,
) -> Plan:
    files = route(survey, config, natures, resolutions)
    questions = ask_questions(survey, files)
    edits = {path: working_entry(survey.blobs, files[path]) for path in resolutions}
    for path in (path for path, resolution in resolutions.items() if resolution.is_settled):
        edits |= carried_edits(survey, files[path])
    for question in questions.values():
        edits |= question.pending
    questions, remembered = recall(survey, precedent, questions) if precedent else (questions, Decisions())
    standing = remembered.then(standing_answers(config, files, questions))
    files |= {path: as_answered(files[path], config) for path in standing.answers if path in files}
    return Plan(survey, config, files, questions, edited(survey.merged, edits), standing)


def _propose(plan: Plan, decisions: Decisions) -> tuple[Tree, list[str], Edits]:
    """The result with every recommendation taken, the paths that have none, and the recommendations."""
    recommended: dict[str, Entry | None] = {}
    undecided = []
    for path, question in plan.open_questions(decisions).items():
        if question.recommended and path not in decisions.edits:
            recommended |= question.options[question.recommended]
        else:
            undecided.append(path)
    # Where git merged cleanly, its result stands in for the answer, so that the scanners show what it would break.
    clean = (path for path in undecided if not (plan.files[path].change.conflicted or path in decisions.edits))
    by_git = {path: plan.survey.merged.get(path) for path in clean}
    return edited(plan.result(decisions), by_git | recommended), undecided, recommended


def _with_displaced(plan: Plan, decisions: Decisions) -> Decisions:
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


def review_plan(plan: Plan, decisions: Decisions, progress: Progress = quiet) -> Review:
    progress("Scanning the result")
    decisions = _with_displaced(plan, decisions)
    questions, result = plan.open_questions(decisions), plan.result(decisions)
    proposed, undecided, recommended = _propose(plan, decisions)
    decisions = _note_covered_losses(plan, decisions, proposed, undecided)
    decisions = upgraded(plan, proposed, scan_tree(plan, proposed, undecided), decisions)
    scan = judge(plan, proposed, decisions, undecided, recommended)
    return Review(plan, decisions, questions, result, proposed, scan)


def context_for(plan: Plan, tree: Tree, undecided: list[str]) -> ScanContext:
    natures = {path: file.nature for path, file in plan.files.items()}
    return build_context(
        plan.survey, plan.config, natures, tree, by_rule=plan.tree, by_model=plan.by_model, undecided=undecided
    )


def scan_tree(plan: Plan, tree: Tree, undecided: list[str], only: Collection[str] = ()) -> Scan:
    return cached_scan(
        plan.survey,
        ScanInputs(tree, frozenset(undecided), plan.tree, frozenset(plan.by_model), plan.config),
        lambda: context_for(plan, tree, undecided),
        only or plan.only_scanners,
    )


def with_waivers(scan: Scan, decisions: Decisions) -> Scan:
    """A finding is waived if every change that it tells of was, so a waiver outlives the repair of some."""
    reasons = {part: waiver.reason for waiver in decisions.waivers.values() for part in waiver.parts or ()}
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
    """Scan `tree`, drop the losses that an answer covers, and mark what is waived.

    Accepting a recommendation will cover what it drops, which the question shows. Until then that is no one's choice.
    """
    scan = scan_tree(plan, tree, undecided)
    answers = plan.standing.answers | decisions.answers
    given = [*plan.standing.answers.items(), *decisions.answers.items()]
    as_answered = {path: answer for path, answer in given if answer.result == fingerprint(tree.get(path))}
    by_part = {part: answer for _, answer in given for part in answer.covers}
    accepted = {}
    for reported in (*scan.findings, *scan.choices):
        path = reported.finding.path
        if not reported.finding.loss or reported.finding.is_firm:
            continue
        if path in as_answered:
            accepted[reported.id] = replace(reported, answer=as_answered[path])
        elif all(part in by_part for part in reported.part_ids):
            accepted[reported.id] = replace(reported, answer=by_part[reported.part_ids[0]])
        elif path in recommended and path not in decisions.answers:
            accepted[reported.id] = reported
    findings = _told_once([reported for reported in scan.findings if reported.id not in accepted])
    choices = tuple(
        replace(reported, answer=answers.get(reported.finding.path))
        for reported in scan.choices
        if reported.id not in accepted
    )
    return with_waivers(replace(scan, findings=findings, covered=tuple(accepted.values()), choices=choices), decisions)


def _told_once(findings: Sequence[Reported]) -> tuple[Reported, ...]:
    """Without the plain losses of whose every line another scanner has more to say, such as that it is a scar."""
    told: dict[str, set[bytes]] = defaultdict(set)
    for reported in findings:
        if reported.scanner not in _ACCOUNTANT and reported.finding.severity == "veto":
            told[reported.finding.path].update(reported.finding.text)
    return tuple(
        reported
        for reported in findings
        if reported.scanner not in _ACCOUNTANT
        or not reported.finding.text
        or not told[reported.finding.path].issuperset(reported.finding.text)
    )


def _note_covered_losses(plan: Plan, decisions: Decisions, tree: Tree, undecided: list[str]) -> Decisions:
    """Where a file was edited after its answer, the answer still covers what it had dropped, and no more."""
    answers = plan.standing.answers | decisions.answers
    as_answered = {
        path: edits.get(path)
        for path, answer in answers.items()
        if answer.result not in ("", fingerprint(tree.get(path)))
        if (edits := plan.edits_for(path, answer.choice)) is not None
    }
    if not as_answered:
        return decisions
    return cover_losses(
        scan_tree(plan, edited(tree, as_answered), undecided), {path: answers[path] for path in as_answered}, decisions
    )


def with_old_covers_redone(plan: Plan, decisions: Decisions, tree: Tree) -> Decisions:
    """Where the file that an answer of release 0.1.0 gave can be made again, that shows just what it dropped."""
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
    losses = [reported for reported in (*scan.findings, *scan.choices) if reported.finding.loss]
    noted = {
        path: replace(
            answer, covers=tuple(part for loss in losses if loss.finding.path == path for part in loss.part_ids)
        )
        for path, answer in answers.items()
    }
    return decisions.then(Decisions(noted))
