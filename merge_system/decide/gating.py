"""The last step of a review: running the fork's gates, and plug-ins' `exercise` hooks, on the result."""

from collections.abc import Sequence

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.review import Review, context_for, with_waivers
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git.objects import Tree
from merge_system.plugin import Finding, GateContext, Reach, Unchecked
from merge_system.scan.runner import Scan, identify, joined, run_hook
from merge_system.scan.scanners import load_scanners, scanners_with
from merge_system.system.memo import latest

_GATES = "gates"


def gate_review(review: Review, runner: Runner) -> Review:
    """Run the gates on the proposed result, in which recommendations stand in for the missing answers."""
    waiting = _waits_for_answers(review, runner)
    scan = with_gates(review.plan, review.proposed, review.decisions, review.scan, runner, waiting)
    return replace(review, scan=scan)


def _waits_for_answers(review: Review, runner: Runner) -> bool:
    if review.questions and runner.mode == "continue":
        # More answers will follow, and each would change the result.
        return True
    for question in review.questions.values():
        has_stand_in = question.recommended and question.path not in review.decisions.edits
        if question.file.change.conflicted and not has_stand_in:
            return True
    return False


def with_gates(plan: Plan, tree: Tree, decisions: Decisions, scan: Scan, runner: Runner, waiting: bool = False) -> Scan:
    if plan.only_scanners or (plan.survey.sides.up_to_date and tree == plan.survey.fork):
        return scan
    if plan.config.gates and _GATES not in load_scanners([_GATES]):
        raise MergeError("the config has gates, but the gates scanner is not installed. Install merge again.")
    why_idle = _why_idle(runner, waiting)
    # To ask the scanners is to import them all, which takes longer than the rest of `merge status`.
    with_hook = latest(plan.survey.scan_memo, "hooks", "exercise", lambda: list(scanners_with("exercise")))
    names = [name for name in with_hook if name != _GATES]
    if why_idle or not runner.starts_gates:
        # A plug-in may start commands of its own, so it is not called at all.
        why = why_idle or runner.why_no_gates
        skipped = tuple((name, Unchecked("", f"the commands of {name}: {why}")) for name in names)
        scan, names = joined([scan, Scan(unchecked=skipped)]), []
    if plan.config.gates:
        names.append(_GATES)
    if not names:
        return scan
    from merge_system.gates.runs import GateRuns

    found: list[Finding | Reach] = [*(reported.finding for reported in scan.findings), *scan.reach]
    context = context_for(plan, tree, [])
    with GateRuns(plan.survey, plan.config.gates, tree, runner, why_idle) as runs:

        def gate_context(scanner: str) -> GateContext:
            def blocks(findings: Sequence[Finding]) -> bool:
                return bool(with_waivers(Scan(tuple(identify(scanner, findings))), decisions).vetoes)

            return GateContext(context, runs, found, blocks, may_run=runner.mode != "recall")

        return joined([scan, with_waivers(run_hook("exercise", context, gate_context, names), decisions)])


def _why_idle(runner: Runner, waiting: bool) -> str:
    if not runner.has_gates:
        return runner.why_no_gates
    return "waits for the answers" if waiting else ""
