"""`merge REF --step GLOB`: a series of ordinary runs, one for each release on the way to REF.

The record holds only the releases and the options. How far the series has come is read from the branch, so a kill
or a commit with plain git cannot put the two out of step.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.branch_move import pending_move
from merge_system.apply.moved import moved_state
from merge_system.apply.run import Request, merge_commit_of, open_state
from merge_system.apply.series import record_name, require_no_series
from merge_system.apply.state import STATE_VERSION, exclusive, load_record, load_state, record_path, save_record
from merge_system.commands import carry
from merge_system.commands.abort import abort_run
from merge_system.commands.resume import resume_run
from merge_system.commands.series import without_merge
from merge_system.commands.session import Session
from merge_system.commands.status import run_status
from merge_system.commands.sync import begin_run, close_earlier_run
from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.steps import Step, accept_recommended
from merge_system.errors import MergeError
from merge_system.git import history, refs, worktree
from merge_system.git.repo import Repo
from merge_system.history.ledger.store import read_ledger
from merge_system.history.verify import commit_subject, verify
from merge_system.plan.releases import Release, find_route
from merge_system.plan.sides import merged_commits
from merge_system.report.outcome import Outcome, SeriesView
from merge_system.report.steps import describe_aside, describe_step, progress_view
from merge_system.text.display import count

_RECORD = record_name("step")
_WAITS = "The series waits. `merge resume` goes on, and `merge abort` ends it, as `merge undo` requires."


class StepSeries(Struct, frozen=True):
    """`start` is the branch's tip before the first step. `config` is set if --config named one.

    The fields' names are stored, so they must not change.
    """

    releases: tuple[Release, ...]
    branch: str
    start: str
    squash: bool
    accept_recommended: bool
    gates: bool
    model: bool
    config: ConfigSource | None
    version: int = STATE_VERSION


def begin(session: Session, request: Request, glob: str, steps: list[Step]) -> Outcome:
    """A sheet among `steps` answers the first release only."""
    repo = session.repo
    with exclusive(repo):
        require_no_series(repo)
        if vetoed := close_earlier_run(session):
            return vetoed
        sides = session.preview_job(request.upstream or request.ref, None).sides
        route = find_route(repo, sides, request.ref, glob)
        if not route.releases:
            return begin_run(session, request, steps)
        series = StepSeries(
            route.releases,
            worktree.current_branch(repo),
            sides.fork,
            request.squash,
            accept_recommended in steps,
            session.runner.has_gates,
            session.runner.may_consult,
            find_config(repo, session.config) if session.config else None,
        )
        save_record(repo, _RECORD, series)
        try:
            first = _merge_release(session, series, 0, steps)
        except BaseException:
            if load_state(repo) is None and repo.commit("HEAD") == series.start:
                _end(repo)
            raise
        return _go_on(session, series, 0, first, list(describe_aside(route.aside, request.ref)))


def resume(session: Session, steps: list[Step], sheet: Path | None, *, commit: bool) -> Outcome:
    repo = session.repo
    series = _load(repo)
    session = _with_options(session, series)
    if accept_recommended in steps:
        # As when the series is begun with it, it holds for the steps that this command goes on to.
        series = replace(series, accept_recommended=True)
    if commit and (vetoed := _judge_plain_merges(session, series)):
        return vetoed
    outcome = _resume_step(session, series, steps, sheet, commit=commit)
    if outcome and outcome.stage != "recovered":
        return _go_on(session, series, _index_of(repo, series, outcome), outcome, [])
    remarks = list(outcome.remarks) if outcome else []
    index = _next_index(repo, series)
    if index == len(series.releases):
        return _finished(repo, series, without_merge(session, "recovered", "Every step is committed."), remarks)
    return _go_on(session, series, index, _try_release(session, series, index), remarks)


def _resume_step(
    session: Session, series: StepSeries, steps: list[Step], sheet: Path | None, *, commit: bool
) -> Outcome | None:
    """None between two steps."""
    repo = session.repo
    if _needs_carrying(repo):
        return carry.resume(session, steps, sheet, commit=commit)
    _require_branch(repo, series)
    if not open_state(repo) and (sheet or not commit):
        raise MergeError("no step is open, so there is nothing to answer. `merge resume` begins the next one.")
    return resume_run(session, steps, sheet, commit=commit)


def _judge_plain_merges(session: Session, series: StepSeries) -> Outcome | None:
    """A release that was merged with plain git, outside any run, holds the series while it has a veto."""
    repo = session.repo
    if open_state(repo) or pending_move(repo) or worktree.current_branch(repo) != series.branch:
        return None
    judged: set[str | None] = {run.commit for run in read_ledger(repo).runs}
    if state := load_state(repo):
        # That one is judged with the answers of its run.
        judged.add(merge_commit_of(repo, state))
    commits = _commits(repo, series)
    for index, release in enumerate(series.releases):
        merge = commits.get(release.commit)
        if merge is None or merge in judged:
            continue
        subject = commit_subject(repo, history.read_commit(repo, merge))
        subject = replace(subject, trees=(merge, merge, repo.commit("HEAD")))
        config = series.config or find_config(repo, None, subject.fork)
        review = verify(repo, subject, config, session.progress, session.runner)
        if review.verdict != "clear":
            remark = f"{release.name} was merged with plain git, in {merge[:10]}. {_WAITS}"
            return Outcome(review, "verified", release.name, series=_view(repo, series, index), remarks=(remark,))
    return None


def _needs_carrying(repo: Repo) -> bool:
    """Whether the branch has moved under the open step."""
    return record_path(repo, record_name("carry")).exists() or moved_state(repo) is not None


def status(session: Session) -> Outcome:
    repo = session.repo
    series = _load(repo)
    if vetoed := _judge_plain_merges(_with_options(session, series), series):
        return vetoed
    if _needs_carrying(repo):
        return replace(carry.status(session), series=_view(repo, series, _next_index(repo, series)))
    outcome = run_status(session)
    if outcome and (outcome.stage != "committed" or outcome.exit_status):
        return replace(outcome, series=_view(repo, series, _index_of(repo, series, outcome)))
    index = _next_index(repo, series)
    if index == len(series.releases):
        return _paused(session, series, None, "Every step is committed. `merge resume` ends the series.")
    return _paused(session, series, index, f"{describe_step(series.releases, index)} has not begun.")


def abort(repo: Repo) -> list[str]:
    saved = []
    if _needs_carrying(repo):
        saved = carry.abort(repo)
    elif pending_move(repo) or open_state(repo):
        saved = abort_run(repo)
    _end(repo)
    return saved


def describe_abort(repo: Repo) -> str:
    """What an abort will leave. Call it first, since the abort removes the record."""
    series = _load(repo)
    commits = _commits(repo, series)
    kept = [f"{own.name} ({commits[own.commit][:10]})" for own in series.releases if own.commit in commits]
    said = (
        "Aborted; the open step is taken back, and the series is ended." if open_state(repo) else "The series is ended."
    )
    if not kept:
        return f"{said} No step was committed."
    return f"{said} Still committed: {', '.join(kept)}. Each `merge undo` takes back the last of them."


def _go_on(session: Session, series: StepSeries, index: int, outcome: Outcome, remarks: list[str]) -> Outcome:
    """`outcome` is that of the step at `index`. Merge the later ones, until one needs a person."""
    repo = session.repo
    while outcome.stage in ("committed", "up_to_date") and not outcome.exit_status:
        following = max(index + 1, _next_index(repo, series))
        if following == len(series.releases):
            return _finished(repo, series, outcome, remarks)
        remarks += _left_to_read(outcome)
        index = following
        outcome = _try_release(session, series, index)
    if outcome.stage == "rolled_back":
        remarks.append("Earlier steps stay. `merge resume` tries this one again, and `merge abort` ends the series.")
    if outcome.stage == "committed":
        remarks.append(_WAITS)
    return replace(outcome, series=_view(repo, series, index), remarks=(*remarks, *outcome.remarks))


def _left_to_read(outcome: Outcome) -> list[str]:
    """Only the last step's report is shown, so what an earlier one had to say must not be lost."""
    remarks = [f"{outcome.ref}: {remark}" for remark in outcome.all_remarks]
    warnings = [item for item in outcome.review.scan.findings if item.finding.severity == "warning"]
    if warnings and outcome.commit:
        remarks.append(f"{outcome.ref} had {count(len(warnings), 'warning')}: merge verify {outcome.commit[:10]}")
    return remarks


def _merge_release(session: Session, series: StepSeries, index: int, steps: list[Step]) -> Outcome:
    release = series.releases[index]
    session.runner.announce(describe_step(series.releases, index))
    request = Request(release.name, squash=series.squash, upstream=release.commit)
    if index:
        session = session_after_first_step(session)
    return begin_run(session, request, steps, series.config)


def session_after_first_step(session: Session) -> Session:
    """--base is where the first step starts. Each later one starts from the release before it."""
    return replace(session, given=replace(session.given, base=None))


def _try_release(session: Session, series: StepSeries, index: int) -> Outcome:
    """Earlier steps are committed, so a refusal is no error after which nothing has changed."""
    try:
        return _merge_release(session, series, index, [accept_recommended] if series.accept_recommended else [])
    except MergeError as error:
        if open_state(session.repo):
            raise
        return _paused(session, series, index, f"{describe_step(series.releases, index)} could not begin: {error}")


def _paused(session: Session, series: StepSeries, index: int | None, reason: str) -> Outcome:
    view = _view(session.repo, series, index)
    outcome = without_merge(session, "paused", *view.rows, reason, "Next: merge resume   (or: merge abort)")
    return replace(outcome, series=view)


def _finished(repo: Repo, series: StepSeries, outcome: Outcome, remarks: Sequence[str]) -> Outcome:
    view = _view(repo, series, None)
    _end(repo)
    remarks = [*remarks, *outcome.remarks]
    target = series.releases[-1]
    if repo.find_commit(target.name) not in (None, target.commit):
        remarks.append(f"{target.name} has moved since the series began, and is merged up to {target.commit[:10]}.")
    return replace(outcome, series=view, remarks=tuple(remarks))


def _view(repo: Repo, series: StepSeries, index: int | None) -> SeriesView:
    return progress_view(series.releases, _commits(repo, series), index)


def _commits(repo: Repo, series: StepSeries) -> Mapping[str, str]:
    """For each upstream commit that the branch has merged since the series began, the commit that did so."""
    tip = repo.find_commit(series.branch) or "HEAD"
    commits = {}
    for commit in history.list_commits(repo, "--first-parent", tip, f"^{series.start}"):
        for merged in merged_commits(commit)[1:]:
            commits[merged] = commit.oid
    return commits


def _next_index(repo: Repo, series: StepSeries) -> int:
    """That of the step after the last committed one."""
    commits = _commits(repo, series)
    done = [number for number, release in enumerate(series.releases, 1) if release.commit in commits]
    return max(done, default=0)


def _index_of(repo: Repo, series: StepSeries, outcome: Outcome) -> int:
    merged = outcome.review.plan.survey.sides.upstream
    for index, release in enumerate(series.releases):
        if release.commit == merged:
            return index
    return min(_next_index(repo, series), len(series.releases) - 1)


def _with_options(session: Session, series: StepSeries) -> Session:
    runner = session.runner
    has_gates, may_consult = runner.has_gates and series.gates, runner.may_consult and series.model
    return replace(session, runner=replace(runner, has_gates=has_gates, may_consult=may_consult))


def _require_branch(repo: Repo, series: StepSeries) -> None:
    """A branch that is gone was renamed."""
    if worktree.current_branch(repo) != series.branch and repo.find_commit(series.branch):
        branch = refs.short_name(series.branch)
        raise MergeError(f"the steps are being merged into {branch}. Check that out, or end them with `merge abort`.")


def _load(repo: Repo) -> StepSeries:
    series = load_record(repo, _RECORD, StepSeries)
    if series is None:
        raise MergeError("the series of steps has ended meanwhile.")
    return series


def _end(repo: Repo) -> None:
    record_path(repo, _RECORD).unlink(missing_ok=True)
