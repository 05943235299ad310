"""`merge REF`: as a dry run, in the user's checkout, or in a new worktree."""

import shlex
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from merge_system.apply import run
from merge_system.apply.branch_move import require_no_move
from merge_system.apply.run import Request
from merge_system.apply.series import require_no_series
from merge_system.apply.state import clear_cache, exclusive, load_state
from merge_system.commands import carry
from merge_system.commands.discard import discard
from merge_system.commands.ended_runs import close_ended_run
from merge_system.commands.session import Session
from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.lock_files.generated import generator_commands
from merge_system.decide.lock_files.regenerate import lock_commands
from merge_system.decide.review import Review
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.git.index import is_clean
from merge_system.git.linked_worktrees import add_worktree, remove_worktree
from merge_system.git.worktree import current_branch, require_checkout
from merge_system.pipeline import Job, plan_merge, run_pipeline
from merge_system.plugin import Unchecked
from merge_system.report.outcome import Outcome, Stage

_NOT_IN_DRY_RUN = "not run in a dry run without --gates"


def dry_run(session: Session, ref: str, fork: str | None, steps: list[Step], *, gates: bool = False) -> Outcome:
    """Call this on a scratch view of the repository, so that no object is written.

    Gates and lock-file commands execute upstream's code, so without `gates` they are only listed as unchecked.
    """
    job = session.preview_job(ref, fork)
    if not gates:
        job = without_commands(job)
    review, _, remarks = run_pipeline(job, steps)
    return planned(job, ref, review, remarks)


def without_commands(job: Job) -> Job:
    runner = replace(job.runner, has_gates=False, may_regenerate=False, why_no_gates=_NOT_IN_DRY_RUN)
    return replace(job, runner=runner)


def planned(job: Job, ref: str, review: Review, remarks: tuple[str, ...]) -> Outcome:
    """A dry run's outcome, with the commands that it did not run."""
    skipped = []
    if not job.runner.may_regenerate:
        plan = plan_merge(job)
        for path, rule in (*lock_commands(plan).items(), *generator_commands(plan).items()):
            skipped.append(("gates", Unchecked(path, f"`{rule.command}`: {_NOT_IN_DRY_RUN}")))
    scan = replace(review.scan, unchecked=(*review.scan.unchecked, *skipped))
    stage: Stage = "up_to_date" if job.sides.up_to_date else "planned"
    return Outcome(replace(review, scan=scan), stage, ref, remarks=remarks)


def sync(session: Session, request: Request, steps: list[Step], config: ConfigSource | None = None) -> Outcome:
    with exclusive(session.repo):
        if carried := carry.for_sync(session, request, steps, config):
            return carried
        require_no_series(session.repo)
        return begin_run(session, request, steps, config)


def begin_run(session: Session, request: Request, steps: list[Step], config: ConfigSource | None = None) -> Outcome:
    """One run, which may be part of a series. The caller holds the lock."""
    repo = session.repo
    if vetoed := close_earlier_run(session):
        return vetoed
    config = config or find_config(repo, session.config)
    sides = run.require_ready(repo, request, session.given_with(config))
    return run.start(session.run_job(sides, config), request, steps)


def close_earlier_run(session: Session) -> Outcome | None:
    """Make way for a new run. Returns the last one if it was committed with a veto that is still open."""
    repo = session.repo
    require_no_move(repo)
    if state := load_state(repo):
        if run.in_progress(repo, state):
            raise MergeError(
                f"the merge of {state.ref} is still in progress. "
                "Run `merge status`, then `merge resume` or `merge abort`."
            )
        earlier = close_ended_run(session, state)
        if earlier and earlier.exit_status:
            return earlier
    clear_cache(repo)
    return None


def sync_in_worktree(session: Session, folder: Path, request: Request, steps: list[Step]) -> Outcome:
    """The config is that of the user's checkout, which is only read."""
    repo = session.repo
    require_checkout(repo)
    # HEAD, FETCH_HEAD and `@{upstream}` mean something else in another worktree.
    upstream = repo.commit(request.ref)
    config = find_config(repo, session.config)
    config.parse()  # A bad config must fail before there is a worktree to clean up.
    branch = current_branch(repo).removeprefix("refs/heads/")
    request = replace(request, message=request.message or f"Merge {request.ref} into {branch}", upstream=upstream)
    linked = add_worktree(repo, folder.absolute())
    try:
        outcome = sync(session.in_checkout(linked), request, steps, config)
    except BaseException:
        # Gates take long, and the user may have begun to work there.
        with suppress(MergeError, OSError):
            if load_state(linked) or is_clean(linked):
                discard(repo, folder, force=False)
        raise
    if outcome.stage == "up_to_date":
        remove_worktree(repo, linked)
        return outcome
    name = shlex.quote(str(folder))
    hint = (
        f"This is a worktree: work on it with `merge -C {name} …`, then `merge adopt {name}` or `merge discard {name}`."
    )
    return replace(outcome, remarks=(*outcome.remarks, hint))
