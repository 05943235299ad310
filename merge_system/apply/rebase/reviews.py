"""Taking a patch that conflicts, or the whole result, through the pipeline. All of it is off to the side."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.apply.rebase.plans import job_for, with_vetoes_put_off
from merge_system.apply.rebase.replay import Replayer
from merge_system.apply.rebase.result import as_replayed, seen_in
from merge_system.apply.rebase.state import Queue, Replayed
from merge_system.apply.state import RunState
from merge_system.decide.decisions import Decisions, chosen, combined
from merge_system.decide.memory.recall import describe_remembered
from merge_system.decide.questions import Question
from merge_system.decide.review import Review, review_plan, scan_tree
from merge_system.decide.steps import Step
from merge_system.git import history
from merge_system.git.patches import stand_in
from merge_system.pipeline import Job, plan_merge, run_pipeline
from merge_system.plan.sides import Sides
from merge_system.report.patches import Asked


class Reviewed(NamedTuple):
    """A run that has not touched the checkout. `remarks` are the pipeline's."""

    job: Job
    state: RunState
    review: Review
    remarks: tuple[str, ...]


def review_result(job: Job, queue: Queue, steps: Sequence[Step]) -> Reviewed:
    state = replace(_new_state(queue, queue.sides), part="result", model=False)
    reviewed = _reviewed(job_for(job, state), state, [partial(as_replayed, queue), *steps])
    # The patches have replaced most of what the pipeline remembered for this merge.
    remembered = {path: answer for path, answer in reviewed.review.answers.items() if answer.source == "remembered"}
    return reviewed._replace(remarks=tuple(describe_remembered(Decisions(remembered))))


def review_patch(job: Job, queue: Queue, replayer: Replayer, steps: Sequence[Step]) -> Reviewed | Replayed:
    """The next patch. There is no review of one that upstream has taken, and changed since."""
    patch, *later = queue.waiting
    later_paths = tuple(sorted({path for other in later for path in other.paths}))
    state = replace(_new_state(queue, _sides_of_patch(job, queue)), part="patch", later_paths=later_paths)
    place = f"Patch {len(queue.done) + 1} of {len(queue.patches)}"
    progress = job.progress
    job = replace(job, sides=state.sides, progress=lambda stage: progress(stage and f"{place}: {stage}"))
    job = job_for(job, state)
    if replayer.standing_twin(patch) and _loses_nothing_if_dropped(job):
        return replayer.absorbed(patch, queue.tree)
    return _reviewed(job, state, steps)


def _sides_of_patch(job: Job, queue: Queue) -> Sides:
    """Upstream is a commit of the queue so far, whose parents are upstream's real commit and the patch's parent.

    So git's own merge base is the patch's parent, and upstream's history holds none of the fork's commits.
    """
    patch, upstream = queue.waiting[0], queue.sides.upstream
    if queue.tree != queue.start or not history.is_ancestor(job.repo, patch.parent, upstream):
        parents = list(dict.fromkeys((upstream, patch.parent)))
        time = max(history.commit_times(job.repo, parents).values())
        upstream = stand_in(job.repo, queue.tree, parents, "The patches before this one", time)
    return Sides(patch.commit, upstream, (patch.parent,))


def _loses_nothing_if_dropped(job: Job) -> bool:
    plan = plan_merge(job)
    scan = scan_tree(plan, plan.survey.upstream, [])
    return not any(reported.finding.loss == "fork" for reported in (*scan.findings, *scan.choices))


def _new_state(queue: Queue, sides: Sides) -> RunState:
    run_id = queue.new_run_id()
    return RunState(
        run_id, queue.ref, "HEAD", sides, queue.config, (), sides.fork, gates=queue.gates, model=queue.model
    )


def _reviewed(job: Job, state: RunState, steps: Sequence[Step]) -> Reviewed:
    review, decisions, remarks = run_pipeline(job, steps)
    review = replace(review, decisions=replace(review.decisions, edits=decisions.edits))
    return Reviewed(job, state, with_vetoes_put_off(review, state), remarks)


def concluded(queue: Queue, replayer: Replayer, state: RunState, review: Review, tree: str) -> Replayed:
    """What a review that is clear has made of the next patch."""
    seen = tuple(seen_in(review, len(queue.done) + 1))
    replayed = Replayed(tree, "settled", _settled_by(review), state, (), review.answers, seen)
    if review.decisions.answers:
        replayed = replace(replayed, status="answered")
    if tree != queue.tree:
        return replayed
    if review.answers and any(item.side == "fork" for item in seen):
        return replace(replayed, status="dropped", reason="the answers left nothing of it")
    return replace(replayed, status="absorbed", reason=replayer.absorbed(queue.waiting[0], tree).reason)


def _settled_by(review: Review) -> str:
    """Where the answers came from that no person gave here, and the rules if they needed no answer."""
    names = [answer.source for answer in review.answers.values() if answer.source != "person"]
    if review.decisions.answers:
        return ", ".join(dict.fromkeys(names))
    rules = [step.rule for file in review.plan.files.values() if not file.ask for step in file.resolution.steps]
    return ", ".join(dict.fromkeys([*rules, *names]))


def assumed(queue: Queue, replayer: Replayer, reviewed: Reviewed) -> Replayed:
    """For a dry run: the next patch, with each question answered as recommended, or else with the patch's side."""
    review = reviewed.review
    asked, answers = [], []
    for path, question in review.questions.items():
        choice = _assumption(question)
        asked.append(Asked(path, question.file.reason, question.recommended, choice))
        answers.append(chosen(choice, question.options[choice], "assumed in the dry run"))
    if answers:
        review = review_plan(review.plan, review.decisions.then(combined(answers)), reviewed.job.progress)
    replayed = concluded(queue, replayer, reviewed.state, review, review.plan.survey.write_tree(review.result))
    if asked:
        return replace(replayed, status="question", reason="", asked=tuple(asked))
    return replayed


def _assumption(question: Question) -> str:
    if question.recommended:
        return question.recommended
    fate = "keep" if question.file.change.fork else "delete"
    return next(choice for choice in ("fork", fate, *question.offered) if choice in question.options)
