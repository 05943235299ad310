"""What each command does. The command line only parses arguments and prints what these return."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply import run
from merge_system.apply.branch_move import Move, pending_move, require_no_move
from merge_system.apply.ledger_records import record_waivers
from merge_system.apply.recover import resume_move
from merge_system.apply.reviewer import Reviewer
from merge_system.apply.run import Request, Run, in_progress
from merge_system.apply.state import RunState, exclusive, load_state, resolutions_path, sheet_path
from merge_system.apply.unsaved import unsaved_remarks
from merge_system.commands.ended_runs import RunCloser, commit_waivers
from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.lock_files.regenerate import lock_commands
from merge_system.decide.steps import Step, waivers_for
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Mode, Runner
from merge_system.gates.stage import gate_review
from merge_system.git import trailers, worktree
from merge_system.git.objects import list_tree
from merge_system.git.repo import Repo, decode, encode
from merge_system.history.audit import Audit, audit
from merge_system.history.verify import Subject, recorded, verify, verify_revision
from merge_system.pipeline import Progress, plan_merge, quiet, review_plan
from merge_system.plan.sides import Sides, find_sides
from merge_system.plugin import Unchecked
from merge_system.report.outcome import Outcome, Stage

_NOT_IN_DRY_RUN = "not run in a dry run without --gates"


class Session(Struct, frozen=True):
    """The repository and the options that every command shares."""

    repo: Repo
    config: Path | None
    progress: Progress
    runner: Runner = Runner(quiet)
    plans: dict[tuple[Sides, ConfigSource], Plan] = {}

    def with_gates(self, mode: Mode) -> "Session":
        return replace(self, runner=replace(self.runner, mode=mode))

    @property
    def _run_closer(self) -> RunCloser:
        return RunCloser(self.repo, self.progress, self.runner)

    def open_state(self) -> RunState | None:
        return run.open_state(self.repo)

    def _plan(self, sides: Sides, config: ConfigSource, keep: Path | None = None) -> Plan:
        """Kept, because a session may take many answers."""
        if (sides, config) not in self.plans:
            self.plans.clear()
            self.plans[sides, config] = plan_merge(self.repo, sides, config.parse(), self.progress, keep=keep)
        return self.plans[sides, config]

    def _plan_run(self, sides: Sides, config: ConfigSource) -> Plan:
        return self._plan(sides, config, resolutions_path(self.repo))

    def _reopen(self, state: RunState) -> Run:
        return Run.reopen(self.repo, state, self._plan_run(state.sides, state.config), self.runner)

    def dry_run(self, ref: str, fork: str | None, steps: list[Step], *, gates: bool = False) -> Outcome:
        """Call this and `verify` on a scratch view of the repository, so that no object is written.

        Gates and lock-file commands execute upstream's code, so without `gates` they are only listed as unchecked.
        """
        plan, runner = self.plan(ref, fork), self.runner
        locks = {}
        if not gates:
            runner = replace(runner, has_gates=False, why_no_gates=_NOT_IN_DRY_RUN)
            locks = lock_commands(plan)
            plan = replace(plan, config=replace(plan.config, lock_files=()))
        reviewer = Reviewer(plan, {}, runner, self.progress)
        review = reviewer.review(reviewer.begin(steps))
        skipped = [("gates", Unchecked(path, f"`{rule.command}`: {_NOT_IN_DRY_RUN}")) for path, rule in locks.items()]
        review = replace(review, scan=replace(review.scan, unchecked=(*review.scan.unchecked, *skipped)))
        stage: Stage = "up_to_date" if plan.survey.sides.up_to_date else "planned"
        return Outcome(review, stage, ref, remarks=tuple(reviewer.remarks))

    def plan(self, ref: str, fork: str | None) -> Plan:
        repo = self.repo
        sides = find_sides(repo, repo.commit(fork or "HEAD"), repo.commit(ref))
        return self._plan(sides, find_config(repo, self.config, sides.fork if fork or repo.bare else None))

    def merge(self, request: Request, steps: list[Step], config: ConfigSource | None = None) -> Outcome:
        with exclusive(self.repo):
            require_no_move(self.repo)
            if state := load_state(self.repo):
                if in_progress(self.repo, state):
                    raise MergeError(
                        f"the merge of {state.ref} is still in progress. "
                        "Run `merge status`, then `merge resume` or `merge abort`."
                    )
                if (earlier := self._run_closer.conclude(state)) and earlier.exit_status:
                    return earlier
            resolutions_path(self.repo).unlink(missing_ok=True)
            config = config or find_config(self.repo, self.config)
            return run.start(self.repo, request, config, steps, self._plan_run, self.progress, self.runner)

    def status(self) -> Outcome | None:
        require_no_move(self.repo)
        state, looking = load_state(self.repo), self.with_gates("recall")
        if state is None or not in_progress(self.repo, state):
            return looking._run_closer.judge(state) if state else None
        reopened = looking._reopen(state)
        review = reopened.review([], self.progress)
        sheet = sheet_path(self.repo)
        remarks = reopened.remarks
        if state.writing:
            remarks += ("The last command was interrupted; `merge resume` or `merge abort` recovers.",)
        stage: Stage = "staged" if review.verdict == "clear" else "open"
        return Outcome(review, stage, state.ref, None, sheet if sheet.exists() else None, remarks)

    def resume(self, steps: list[Step], sheet: Path | None = None, *, commit: bool) -> Outcome:
        with exclusive(self.repo):
            if commit and (move := pending_move(self.repo)):
                return self._resume_move(move)
            require_no_move(self.repo)
            if state := self.open_state():
                reopened = self._reopen(state)
                return reopened.apply(reopened.review(steps, self.progress, sheet), self.progress, commit=commit)
            if (state := load_state(self.repo)) and (outcome := self._run_closer.conclude(state)):
                return outcome
            hint = " To begin one with that sheet: merge REF --decisions FILE" if sheet else " Begin with: merge REF"
            raise MergeError(f"no run of merge is in progress.{hint}")

    def _resume_move(self, move: Move) -> Outcome:
        saved, failure = resume_move(self.repo, move, self.runner)
        remarks = [f"What was found in its files is saved: git show {ref}" for ref in saved]
        remarks.append(failure or f"Finished {move.name}, which had been interrupted.")
        # No merge is open, so the review is an empty one.
        nothing = review_plan(self.plan("HEAD", None), Decisions())
        return Outcome(nothing, "rolled_back" if failure else "recovered", "HEAD", remarks=tuple(remarks))

    def decide(self, *steps: Step) -> Outcome:
        """Answers or waivers. It never commits, and repeats no gate."""
        return self.with_gates("continue").resume(list(steps), commit=False)

    def waiving(self, names: list[list[str]], reason: str) -> Step:
        recall = replace(self.runner, mode="recall")

        def step(plan: Plan, so_far: Decisions) -> Decisions:
            review = review_plan(plan, so_far)
            return waivers_for(gate_review(review, recall).scan, names, reason)

        return step

    def waive(self, names: list[list[str]], reason: str) -> Outcome:
        """In a run, in a merge that git began, or after the commit."""
        if self.open_state():
            return self.decide(self.waiving(names, reason))
        with exclusive(self.repo):
            require_no_move(self.repo)
            state, session = load_state(self.repo), self.with_gates("continue")
            earlier = session._run_closer.judge(state) if state else None
            review = (earlier or session.verify(None, None, None)).review
            waivers = waivers_for(review.scan, names, reason).waivers.values()
            commit_waivers(self.repo, waivers)
            record_waivers(self.repo, review.plan.survey.sides, waivers)
            return (session._run_closer.conclude(state) if state else None) or session.verify(None, None, None)

    def verify(self, target: str | None, fork: str | None, upstream: str | None) -> Outcome:
        if not (target or fork or upstream or self.config) and (state := self.open_state()):
            review = gate_review(self._reopen(state).scan(self.progress), self.runner)
            return Outcome(review, "verified", "the merge in progress")
        if target is None and not self.repo.bare and worktree.merge_head(self.repo):
            tree = worktree.capture(self.repo, list_tree(self.repo, "HEAD"))
            return self.verify_pending(tree, self.repo.git_dir / "MERGE_MSG", fork, upstream)
        review = verify_revision(self.repo, target or "HEAD", fork, upstream, self.config, self.progress, self.runner)
        return Outcome(review, "verified", target or "HEAD")

    def verify_pending(self, tree: str, message: Path, fork: str | None = None, upstream: str | None = None) -> Outcome:
        """A merge that is about to be committed as `tree`."""
        repo = self.repo
        decisions = recorded(decode(message.read_bytes())) if message.exists() else Decisions()
        config = find_config(repo, self.config, repo.commit(fork or "HEAD"))
        if state := self.open_state():
            config, upstream = config if self.config else state.config, upstream or state.sides.upstream
            decisions = replace(state.decisions, edits={}).then(decisions)
        subject = Subject(repo.commit(fork or "HEAD"), repo.commit(upstream or "MERGE_HEAD"), (tree,), decisions)
        return Outcome(verify(repo, subject, config, self.progress, self.runner), "verified", "the merge in progress")

    def guard_commit(self, tree: str, message: Path) -> Outcome | None:
        """For the commit hook. A message of the user's own gets the run's trailers."""
        state = self.open_state()
        if state is None and not worktree.merge_head(self.repo):
            return None
        if state and (unsaved := unsaved_remarks(self.repo, state.sides)):
            raise MergeError(unsaved[0])
        session = replace(self, runner=state.limited(self.runner)) if state else self
        outcome = session.with_gates("continue").verify_pending(tree, message)
        if state and not trailers.values(decode(message.read_bytes()), trailers.FORMAT):
            # At the top of the comments, because git cuts off whatever follows its scissors line.
            text, *comments = message.read_bytes().partition(b"\n#")
            worktree.write_atomically(
                message, b"%b\n\n%b%b%b" % (text, encode(run.run_trailers(state, outcome.review)), *comments)
            )
        return outcome

    def audit(self, revision: str, upstream: str | None, limit: int) -> Audit:
        config = find_config(self.repo, self.config, self.repo.commit(revision))
        return audit(self.repo, revision, upstream, limit, config, self.progress)
