"""A run that plain git has committed or ended, or whose own commit was interrupted."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply import run
from merge_system.apply.ledger_records import record_abort, record_commit
from merge_system.apply.run import merge_commit_of
from merge_system.apply.state import RUN_REF, RunState, clear_state, save_state
from merge_system.commands.undo.whole import is_undone
from merge_system.decide.upgrade import upgraded
from merge_system.errors import GitError, MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history, trailers, worktree
from merge_system.git.repo import Repo, encode
from merge_system.git.trailers import Waiver
from merge_system.history.verify import Subject, commit_subject, verify
from merge_system.pipeline import Progress, Review, with_waivers
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Scan


class RunCloser(Struct, frozen=True):
    repo: Repo
    progress: Progress
    runner: Runner

    def _verify_run(self, state: RunState, subject: Subject) -> Review:
        return verify(self.repo, subject, state.config, self.progress, state.limited(self.runner))

    def judge(self, state: RunState) -> Outcome | None:
        """Judge a run that was committed with plain git. A later commit may have fixed it."""
        merge = merge_commit_of(self.repo, state)
        if merge is None or is_undone(self.repo, merge, tip := run.tip_of(self.repo, state)):
            return None
        subject = commit_subject(self.repo, history.read_commit(self.repo, merge))
        decisions = replace(state.decisions, edits={}).then(subject.decisions)
        subject = replace(subject, trees=(merge, merge, tip), decisions=decisions)
        review = self._verify_run(state, subject)
        if review.verdict != "clear" and not history.is_ancestor(self.repo, merge, "HEAD"):
            branch = state.branch.removeprefix("refs/heads/")
            raise MergeError(
                f"the last merge, on {branch}, was committed with a veto open. Check that out, and run `merge status`."
            )
        return Outcome(review, "committed", state.ref, merge)

    def conclude(self, state: RunState) -> Outcome | None:
        """The state goes, unless a veto is still open."""
        if state.committing:
            worktree.break_stale_locks(self.repo, [state.branch, RUN_REF])
            if run.has_begun(self.repo, state):
                worktree.end_merge(self.repo)
        outcome = self.judge(state)
        if outcome and outcome.commit:
            state = save_state(self.repo, record_commit(self.repo, state, outcome.commit))
            # The command that made the commit was ended before its check was.
            outcome = run.checked_after(self.repo, state, outcome, self.runner) if state.committing else outcome
            save_state(self.repo, replace(state, committing=False))
            if outcome.commit and not outcome.exit_status:
                self._record_lost_decisions(state, outcome.commit)
        elif "apply" not in state.logged and not merge_commit_of(self.repo, state):
            record_abort(self.repo, state, state.written, "git ended the merge")
        if outcome is None or not outcome.exit_status or outcome.stage == "rolled_back":
            clear_state(self.repo)
        return outcome

    def _record_lost_decisions(self, state: RunState, merge: str) -> None:
        """`git commit -m` drops the trailers, and `merge verify` would then veto what was decided."""
        commit, decided = history.read_commit(self.repo, merge), state.decisions
        if trailers.values(commit.message, trailers.FORMAT) or worktree.current_branch(self.repo) != state.branch:
            return
        review = self._verify_run(state, commit_subject(self.repo, commit))
        scan = Scan(tuple(review.scan.vetoes))
        waivers = []
        for veto in with_waivers(scan, upgraded(review.plan, review.result, scan, decided)).findings:
            answer = decided.answers.get(veto.finding.path)
            if veto.waiver:
                waivers.append(veto.waived_for(veto.waiver))
            elif answer and answer.choice != "edited" and veto.finding.loss:
                waivers.append(veto.waived_for(f"answered {answer.choice}. {answer.reason}".strip()))
        if waivers:
            commit_waivers(self.repo, waivers)


def commit_waivers(repo: Repo, waivers: Iterable[Waiver]) -> None:
    """In the message of a merge that git began, else in an empty commit after the merge."""
    record = encode(trailers.write({}, waivers, ()))
    if worktree.merge_head(repo):
        message = repo.git_dir / "MERGE_MSG"
        worktree.write_atomically(message, b"%b\n%b" % (message.read_bytes(), record))
    elif refusal := worktree.commit(
        repo, b"Record decisions on the last merge\n\n" + record, "--allow-empty", "--only"
    ):
        raise GitError(f"the waiver could not be committed: {refusal}")
