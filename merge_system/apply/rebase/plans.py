"""What a rebase asks, and when. A patch is asked about its own conflicts, and all else waits for the result."""

from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from merge_system.apply.state import RunState
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.review import LOSS_SCANNER, SCANNER_OBJECTED, Review
from merge_system.decide.route import as_answered
from merge_system.git.objects import Edits, edited
from merge_system.pipeline import Job
from merge_system.scan.runner import Reported


def job_for(job: Job, state: RunState) -> Job:
    """`job`, with the limits and the questions of this run."""
    job = replace(job, runner=state.limited(job.runner))
    if state.part == "patch":
        return replace(job, adapt=partial(_for_patch, state.later_paths))
    if state.part == "result":
        return replace(job, adapt=_for_result)
    return job


def _for_patch(later_paths: Collection[str], plan: Plan) -> Plan:
    """Otherwise each patch would be asked about all that upstream has deleted, say."""
    survey = plan.survey
    conflicted = {name for change in survey.files.values() if change.conflicted for name in change.names}
    plan = _as_git_merged(plan, {*plan.questions, *plan.standing.answers} - conflicted - survey.git_conflicts)
    for path, question in plan.open_questions(Decisions()).items():
        file = question.file
        may_be_repaired = file.resolution.review_reason == SCANNER_OBJECTED and path in later_paths
        if may_be_repaired and not file.sensitive and not file.is_untrusted:
            # The rules have lost nothing. The fault, such as a call by an old name, is judged in the result.
            plan = _without_questions(plan, [path], question.options["proposal"])
    return plan


def _for_result(plan: Plan) -> Plan:
    """A file that upstream has deleted is upstream's affair, unless the fork has changed it or refers to it."""
    unused = [path for path, question in plan.questions.items() if question.group == "deleted-by-upstream"]
    return _as_git_merged(plan, set(unused) - plan.standing.answers.keys())


def _as_git_merged(plan: Plan, paths: Collection[str]) -> Plan:
    """The plan with neither a question nor a standing answer for `paths`."""
    asked = [path for path in paths if path in plan.questions]
    restored = {name: plan.survey.merged.get(name) for path in asked for name in plan.questions[path].pending}
    plan = replace(plan, standing=plan.standing.then(Decisions(withdrawn=tuple(paths))))
    return _without_questions(plan, asked, restored)


def _without_questions(plan: Plan, paths: Collection[str], edits: Edits) -> Plan:
    files, questions = dict(plan.files), dict(plan.questions)
    for path in paths:
        del questions[path]
        files[path] = replace(as_answered(files[path], plan.config), ask=None)
    return replace(plan, files=files, questions=questions, tree=edited(plan.tree, edits))


def with_vetoes_put_off(review: Review, state: RunState) -> Review:
    """In a patch, a veto that a later patch may repair only warns. The result is judged for it again."""
    if state.part != "patch":
        return review
    findings = []
    for reported in review.scan.findings:
        if reported.blocks and not _holds_the_patch(review, state, reported):
            note = " (a veto, if the last patch leaves it so)"
            finding = replace(reported.finding, severity="warning", message=reported.finding.message + note)
            reported = replace(reported, finding=replace(finding, brief=reported.brief + note))
        findings.append(reported)
    return replace(review, scan=replace(review.scan, findings=tuple(findings)))


def _holds_the_patch(review: Review, state: RunState, veto: Reported) -> bool:
    """A fault in a file that was answered or edited here is best repaired here, unless a later patch changes it."""
    path = veto.finding.path
    if veto.scanner != LOSS_SCANNER:
        return False
    if veto.finding.loss == "fork":
        # The result may not show it: a line that one patch adds and this one removes is in neither tip.
        return True
    if path not in review.decisions.edits:
        return False
    return veto.finding.key == "marker" or set(names_of(review.plan, path)).isdisjoint(state.later_paths)


def names_of(plan: Plan, path: str) -> tuple[str, ...]:
    change = plan.survey.files.get(path)
    return tuple(change.names) if change else (path,)
