"""The last step of a review: running the fork's gates on the result."""

from collections.abc import Sequence

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan
from merge_system.errors import MergeError
from merge_system.gates.runner import Runner
from merge_system.git.objects import Tree
from merge_system.pipeline import Review, context_for, with_waivers
from merge_system.plugin import Finding, GateContext, Reach
from merge_system.scan.host import Scan, identify, joined, load_scanners, run_hook


def gate_review(review: Review, runner: Runner) -> Review:
    """Recommendations stand in for answers, except between one answer and the next, when gates would be wasted."""
    plan, questions = review.plan, review.questions.values()
    unsettled = any(
        question.file.change.conflicted and (not question.recommended or question.path in review.decisions.edits)
        for question in questions
    )
    waiting = unsettled or (bool(questions) and runner.mode == "continue")
    return replace(review, scan=with_gates(plan, review.proposed, review.decisions, review.scan, runner, waiting))


def with_gates(plan: Plan, tree: Tree, decisions: Decisions, scan: Scan, runner: Runner, waiting: bool = False) -> Scan:
    if not plan.config.gates or plan.only_scanners or (plan.survey.sides.up_to_date and tree == plan.survey.fork):
        return scan
    if "gates" not in load_scanners():
        raise MergeError("the config has gates, but the gates scanner is not installed. Install merge again.")
    from merge_system.gates.bench import Bench

    found: list[Finding | Reach] = [*(reported.finding for reported in scan.findings), *scan.reach]
    context = context_for(plan, tree, [])
    with Bench(plan.survey, plan.config.gates, tree, runner, waiting) as bench:

        def gate_context(scanner: str) -> GateContext:
            def blocks(findings: Sequence[Finding]) -> bool:
                return bool(with_waivers(Scan(tuple(identify(scanner, findings))), decisions).vetoes)

            return GateContext(context, bench, found, blocks)

        return joined([scan, with_waivers(run_hook("exercise", context, gate_context), decisions)])
