"""The whole flow, from two commits to a reviewed result. Start reading at `run_pipeline`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from merge_system.config.settings import ConfigSource
from merge_system.decide.advised import hold_rejected_results, with_advice, with_concerns
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.gating import gate_review
from merge_system.decide.memory.recall import describe_remembered, take_remembered, with_memory
from merge_system.decide.model_advice import Advice
from merge_system.decide.review import Review, review_plan
from merge_system.decide.steps import Step, decide
from merge_system.gates.run_mode import Runner
from merge_system.git.repo import Repo
from merge_system.history.ledger.memory import earlier_runs
from merge_system.history.verify import with_earlier_waivers
from merge_system.plan.sides import Sides
from merge_system.scan.look_ahead import end_look_ahead
from merge_system.system.progress import Progress

if TYPE_CHECKING:
    from merge_system.ai.model.consultation import Consultation
    from merge_system.decide.run_cache import RunCache


class _Planned(NamedTuple):
    made: Plan
    with_memory: Plan


PlanCache = dict[tuple[Sides, ConfigSource], _Planned]


class Job(Struct, frozen=True):
    """What to merge, and which of the configured commands and models may be used for it.

    `plans` keeps the last plan between the answers of one process. `cache_folder` keeps it, and its scans,
    between the commands of one run. `adapt` changes the plan, as a rebase does to ask only what concerns one patch.
    """

    repo: Repo
    sides: Sides
    config: ConfigSource
    runner: Runner
    progress: Progress
    plans: PlanCache
    cache_folder: Path | None = None
    adapt: Callable[[Plan], Plan] | None = None


class Resumed(Struct, frozen=True):
    """What the earlier commands of a run have decided, and what the model has said in them."""

    decisions: Decisions
    advice: Mapping[str, Advice]


class Result(NamedTuple):
    """`decisions` are as they were given, before the review added to them. `remarks` are for the report."""

    review: Review
    decisions: Decisions
    remarks: tuple[str, ...]


def run_pipeline(
    job: Job,
    steps: Sequence[Step],
    resumed: Resumed | None = None,
    before_scan: Callable[[Decisions], None] | None = None,
) -> Result:
    """Merge on git objects alone. A dry run prints the review, and a sync hands it to `apply/run.py`.

    `steps` are the person's answers and waivers. `before_scan` may raise an error, to stop before the slow stages.
    """
    # 1. Plan: let git merge, settle conflicts by rule, and make a question of each that is left.
    plan = plan_merge(job)

    # 2. Take what earlier runs have decided, ask the model, and take the person's answers.
    model = _consultation(job, plan)
    if resumed is None:
        remembered = take_remembered(plan)
        # The model comes first, because the sheet from a dry run may name its proposal as the answer.
        advice = model.advise(remembered, {}) if model else {}
        decisions = _take_answers(job, with_advice(plan, advice), remembered, steps)
        remarks = describe_remembered(remembered)
    else:
        # The answers come first, so that the model is not asked about what they settle.
        decisions = _take_answers(job, with_advice(plan, resumed.advice), resumed.decisions, steps)
        advice = model.advise(decisions, resumed.advice) if model else dict(resumed.advice)
        remarks = []
    if before_scan:
        before_scan(decisions)

    def check(advice: Mapping[str, Advice], decisions: Decisions) -> Review:
        # 3. Scan the result for lost and damaged changes, whoever proposed it.
        review = with_earlier_waivers(review_plan(with_advice(plan, advice), decisions, job.progress))
        # 4. Run the gates: the fork's own builds, linters and tests.
        return gate_review(review, job.runner)

    review = check(advice, decisions)

    # 5. Where the model's results fail a check, it gets three tries at a repair. What still fails is held back.
    if model:
        review, decisions = model.repair(review, decisions, check)
    if held := hold_rejected_results(review, job.runner, could_repair=bool(model)):
        review = check({**review.plan.advice, **held}, decisions)

    end_look_ahead(plan.survey.scan_memo)
    if model:
        remarks = model.remarks(review.plan.advice) + remarks
    return Result(with_concerns(review, decisions), decisions, tuple(remarks))


def plan_merge(job: Job) -> Plan:
    """The first stage. The same commits, config and ledger give the same plan, so a run stores only its decisions."""
    key = (job.sides, job.config)
    if key not in job.plans:
        job.plans.clear()
        made = _cache(job).load() if job.cache_folder else None
        made = made or _make_plan(job)
        plan = job.adapt(made) if job.adapt else made
        job.plans[key] = _Planned(made, with_memory(plan, earlier_runs(job.repo)))
    return job.plans[key].with_memory


def keep_plan(job: Job) -> None:
    """For the later commands of a run that stays open."""
    if job.cache_folder and (planned := job.plans.get((job.sides, job.config))):
        _cache(job).save(planned.made)


def _cache(job: Job) -> "RunCache":
    from merge_system.decide.run_cache import RunCache  # a dry run keeps nothing

    assert job.cache_folder is not None
    return RunCache(job.repo, job.cache_folder, job.sides, job.config)


def _make_plan(job: Job) -> Plan:
    from merge_system.decide.planning import make_plan  # the resolvers are slow to import, and an open run needs none

    return make_plan(job.repo, job.sides, job.config.parse(), job.progress)


def _consultation(job: Job, plan: Plan) -> "Consultation | None":
    """None where this command calls no model."""
    settings = plan.config.model
    is_wanted = job.runner.may_consult and job.runner.mode == "retry"
    if settings is None or not is_wanted or job.sides.up_to_date:
        return None
    from merge_system.ai.model.consultation import Consultation  # slow to import, and most runs have no model

    job.progress("Preparing the model's prompts")
    return Consultation(plan, settings, job.runner.announce)


def _take_answers(job: Job, plan: Plan, decisions: Decisions, steps: Sequence[Step]) -> Decisions:
    """Apply `steps`. Then, where commands may run, make the conflicted lock files again."""
    if job.runner.may_regenerate and job.runner.mode != "recall":
        return decide(plan, decisions, steps, job.runner.announce)
    return decide(plan, decisions, steps, None)
