"""The dry run of `--step`: each step is planned on an assumed result of the one before, beside the single jump."""

from msgspec.structs import replace

from merge_system.apply.run import Request
from merge_system.commands.session import Session
from merge_system.commands.step import session_after_first_step
from merge_system.commands.sync import dry_run, without_commands
from merge_system.decide.decisions import Decisions, chosen, combined
from merge_system.decide.review import Review
from merge_system.decide.steps import Step, accept_recommended
from merge_system.git import trailers
from merge_system.git.objects import edited, throwaway_commit
from merge_system.pipeline import run_pipeline
from merge_system.plan.releases import find_route
from merge_system.plan.sides import find_sides
from merge_system.report.outcome import Outcome
from merge_system.report.steps import Effort, comparison_view, describe_aside, describe_assumption


def preview(
    session: Session, request: Request, fork: str | None, glob: str, steps: list[Step], *, gates: bool
) -> Outcome:
    """The report is the first step's, which assumes nothing. Call this on a scratch view of the repository."""
    repo, ref, squash = session.repo, request.ref, request.squash
    job = session.preview_job(request.upstream or ref, fork)
    route = find_route(repo, job.sides, ref, glob)
    if not route.releases:
        return replace(dry_run(session, job.sides.upstream, fork, steps, gates=gates), ref=ref)
    if not gates:
        job = without_commands(job)
    for_every_step: list[Step] = [accept_recommended] if accept_recommended in steps else []

    first, *later = route.releases
    outcome = dry_run(session, first.commit, fork, steps, gates=gates)
    review = outcome.review
    efforts = [Effort.of(first, review)]
    given = session_after_first_step(session).given_with(job.config)
    for release in later:
        sides = find_sides(repo, _assumed_commit(review, squash=squash), release.commit, given)
        review = run_pipeline(replace(job, sides=sides), for_every_step).review
        efforts.append(Effort.of(release, review))
    if later:
        review = run_pipeline(job, for_every_step).review
    view = comparison_view(efforts, Effort.of(route.releases[-1], review), glob, squash=squash)
    remarks = (*outcome.remarks, *describe_aside(route.aside, ref), *describe_assumption(efforts))
    return replace(outcome, ref=ref, series=view, remarks=remarks)


def _assumed_commit(review: Review, *, squash: bool) -> str:
    """With its trailers, since the next step reads earlier answers as precedent."""
    survey = review.plan.survey
    sides = survey.sides
    assumed = combined(_assumed_answer(review, path) for path in review.questions)
    tree = survey.write_tree(edited(review.proposed, assumed.edits))
    parents = [sides.fork, sides.upstream]
    marks = [(trailers.REDO, oid) for oid in sides.redoes]
    marks += sides.copy_trailers()
    if squash:
        marks.append((trailers.UPSTREAM, parents.pop()))
    record = trailers.write(review.answers | assumed.answers, (), marks)
    return throwaway_commit(survey.repo, tree, *parents, message=f"Merge {sides.upstream[:10]}\n\n{record}")


def _assumed_answer(review: Review, path: str) -> Decisions:
    """The recommendation, else git's clean merge, else the fork's side."""
    question = review.questions[path]
    if question.recommended:
        return chosen(question.recommended, question.options[question.recommended], trailers.AS_RECOMMENDED)
    change = question.file.change
    if not change.conflicted:
        return Decisions()
    for choice in ("fork", "fork-file", "keep" if change.fork else "delete"):
        if choice in question.options:
            return chosen(choice, question.options[choice])
    return Decisions(edits={path: review.plan.survey.fork.get(path)})
