"""A merge in the user's checkout, from its first write to its commit."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.branch_move import require_no_move
from merge_system.apply.fixes import versions_of
from merge_system.apply.hand_resolved import without_hand_losses
from merge_system.apply.ledger_records import record_commit, record_review
from merge_system.apply.post_merge import check_after_merge
from merge_system.apply.rebase.plans import job_for, with_vetoes_put_off
from merge_system.apply.series import require_no_series
from merge_system.apply.state import (
    RUN_REF,
    RunState,
    clear_state,
    load_state,
    save_edits,
    save_state,
    sheet_path,
    writing,
)
from merge_system.apply.unsaved import unsaved_remarks
from merge_system.apply.user_edits import (
    Checkout,
    asked_after,
    asked_so_far,
    half_written,
    open_paths,
    read_checkout,
    require_untouched,
    save_staged,
)
from merge_system.decide.advised import with_advice
from merge_system.decide.decisions import Decisions, Plan, hand_edits
from merge_system.decide.gating import gate_review
from merge_system.decide.review import Review, review_plan
from merge_system.decide.sheet import read_sheet
from merge_system.decide.steps import Step, decide
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history, trailers, worktree
from merge_system.git.hooks import run_post_merge_hook
from merge_system.git.installation import committer
from merge_system.git.objects import diff_trees, difference, throwaway_commit
from merge_system.git.refs import set_ref
from merge_system.git.repo import Repo, encode
from merge_system.git.snapshots import reading_checkout
from merge_system.pipeline import Job, Result, Resumed, keep_plan, plan_merge, run_pipeline
from merge_system.plan.copies import Given
from merge_system.plan.sides import Sides, find_sides, squashed_in
from merge_system.report.outcome import Outcome
from merge_system.report.sheet import render_sheet
from merge_system.scan.cache import forget_scans
from merge_system.system.memo import kept
from merge_system.text.display import one_line


class Request(Struct, frozen=True):
    """How the user wants a merge to end. `upstream` is the commit, where `ref` only names it."""

    ref: str
    message: str = ""
    commit: bool = True
    squash: bool = False
    upstream: str = ""


def require_ready(repo: Repo, request: Request, given: Given | None = None) -> Sides:
    """Check that a run can begin in this checkout, and return what it would merge."""
    worktree.require_no_operation(repo)
    worktree.require_index_unlocked(repo)
    sides = find_sides(repo, repo.commit("HEAD"), repo.commit(request.upstream or request.ref), given)
    worktree.require_nothing_staged(repo)
    if request.commit and committer(repo) is None:
        raise MergeError("git does not know who you are. Set user.name and user.email with `git config`.")
    return sides


def start(job: Job, request: Request, steps: list[Step]) -> Outcome:
    """Begin a run: compute the result, write it to the checkout, and commit it if all is clear."""
    repo, sides = job.repo, job.sides
    if sides.up_to_date:
        return Outcome(run_pipeline(job, steps).review, "up_to_date", request.ref)
    plan = plan_merge(job)
    fork = plan.survey.fork
    with reading_checkout(repo, fork) as reader:
        dirty = diff_trees(repo, sides.fork, reader.files_tree()).edits
        snapshot = reader.snapshot()

    def require_writable(decisions: Decisions) -> None:
        result = plan.result(decisions)
        require_untouched(dirty, difference(fork, result))
        worktree.require_way_clear(repo, fork, result)

    # The model and the gates take long, so uncommitted changes are checked before each, as well as at the end.
    require_untouched(dirty, plan.open_questions(Decisions()))
    state = RunState(
        secrets.token_hex(5),
        request.ref,
        worktree.current_branch(repo),
        sides,
        job.config,
        tuple(dirty),
        sides.fork,
        message=request.message,
        squash=request.squash,
        gates=job.runner.has_gates,
        model=job.runner.may_consult,
    )
    run = Run(job, state, Checkout(sides.fork, fork, {}, dirty, snapshot=snapshot))
    review = run.first_review(steps, require_writable)
    require_untouched(dirty, open_paths(review))
    return run.apply(review, commit=request.commit)


def tip_of(repo: Repo, state: RunState) -> str:
    """The run's branch may have been renamed since, or merged into another and deleted."""
    return repo.find_commit(state.branch) or repo.commit("HEAD")


def merge_commit_of(repo: Repo, state: RunState) -> str | None:
    """The commit that concluded this run, where one exists."""
    sides = state.sides
    since = history.parents_of(repo, tip_of(repo, state), f"^{sides.fork}", f"^{sides.upstream}")
    parents = [sides.fork] if state.squash else [sides.fork, sides.upstream]
    for oid in since:
        if since[oid] != parents:
            continue
        # A squash has no second parent to tell it from other work, but its message says what it is.
        if not state.squash or squashed_in(history.read_commit(repo, oid)) == sides.upstream:
            return oid
    return None


def in_progress(repo: Repo, state: RunState) -> bool:
    """False where git has since concluded or aborted the merge."""
    if repo.find_commit("HEAD") != state.sides.fork:
        return False
    return has_begun(repo, state) or state.writing is not None


def open_state(repo: Repo) -> RunState | None:
    """The run in progress, if there is one."""
    state = load_state(repo)
    return state if state and in_progress(repo, state) else None


def has_begun(repo: Repo, state: RunState) -> bool:
    return worktree.squash_begun(repo) if state.squash else worktree.merge_head(repo) == state.sides.upstream


def recover_locks(repo: Repo, state: RunState) -> None:
    if state.writing or state.committing:
        worktree.break_stale_locks(repo, [state.branch, RUN_REF])
    worktree.require_index_unlocked(repo)


class Run:
    """The scanners and gates judge the checkout's tree, without what is left out, and that is what gets committed."""

    def __init__(self, job: Job, state: RunState, checkout: Checkout) -> None:
        self._job = job_for(job, state)
        self._repo, self._plan = job.repo, plan_merge(self._job)
        self._state, self._checkout = state, checkout
        self._model_remarks: tuple[str, ...] = ()
        self._sheet_remarks: list[str] = []
        self._sheet = _read_sheet_file(self._repo)

    @classmethod
    def reopen(cls, job: Job, state: RunState) -> "Run":
        """Take up a run, with what the user has staged since it last wrote, or edited where it asked."""
        plan = with_advice(plan_merge(job_for(job, state)), state.advice)
        checkout = read_checkout(job.repo, state)
        unsure = half_written(job.repo, state)
        edits = {path: entry for path, entry in checkout.changes.items() if path not in unsure}
        staged = set() if state.writing else set(state.unmerged).difference(checkout.unmerged)
        decisions = state.decisions.then(hand_edits(plan, state.decisions, edits, staged))
        return cls(job, replace(state, decisions=decisions), checkout)

    @property
    def state(self) -> RunState:
        return self._state

    @property
    def remarks(self) -> tuple[str, ...]:
        of_sheet = dict.fromkeys(self._sheet_remarks)
        remarks = (*of_sheet, *self._model_remarks, *unsaved_remarks(self._repo, self._state.sides))
        if not self._checkout.left_out:
            return remarks
        left_out = (
            f"Left out of the merge, and kept in your working files: unstaged changes to "
            f"{worktree.name_some(self._checkout.left_out)}. They count only once you `git add` them."
        )
        return (*remarks, left_out)

    def first_review(self, steps: list[Step], before_scan: Callable[[Decisions], None]) -> Review:
        return self._take_result(run_pipeline(self._job, steps, before_scan=before_scan))

    def review(self, steps: list[Step], sheet: Path | None = None) -> Review:
        """The run with its sheets and `steps` applied."""
        steps = [partial(self._take_step, step) for step in (*self._sheets(sheet), *steps)]
        resumed = Resumed(self._state.decisions, self._state.advice)
        return self._take_result(run_pipeline(self._job, steps, resumed))

    def forget_scans(self) -> None:
        forget_scans(self._plan.survey.scan_memo)

    def _take_step(self, step: Step, plan: Plan, so_far: Decisions) -> Decisions:
        """The answer `edited` means the working file, also one that the run did not ask about."""
        made = without_hand_losses(plan, so_far, step(plan, so_far))
        taken = {}
        for path, entry in self._checkout.left_out.items():
            if path in made.answers and made.answers[path].choice == "edited" and path not in made.edits:
                taken[path] = entry
        if not taken:
            return made
        self._state = replace(self._state, asked=(*asked_so_far(self._state), *taken))
        self._checkout = self._checkout.taking(self._repo, taken)
        return made.then(Decisions(edits=taken))

    def scan(self) -> Review:
        """The run as it stands. No model is asked, and no command is run."""
        plan = with_advice(self._plan, self._state.advice)
        review = review_plan(plan, decide(plan, self._state.decisions, self._sheets(None), None), self._job.progress)
        return with_vetoes_put_off(review, self._state)

    def _sheets(self, named: Path | None) -> list[Step]:
        """The run's own sheet is always read, so that rewriting it loses no answer."""
        own = sheet_path(self._repo)
        steps = []
        if own != named and self._sheet and self._sheet not in self._blank_sheet():
            steps.append(read_sheet(own, self._sheet_remarks.append))
        if named:
            steps.append(read_sheet(named, self._sheet_remarks.append))
        return steps

    def _blank_sheet(self) -> dict[bytes, None]:
        """Has the sheet as it was last written. It holds no answer, and a long one is slow to parse."""
        return kept(self._plan.survey.scan_memo, "blank sheet")

    def _write_sheet(self, review: Review) -> None:
        sheet = render_sheet(review)
        worktree.write_atomically(sheet_path(self._repo), sheet)
        self._blank_sheet().clear()
        self._blank_sheet()[sheet] = None
        self._sheet = sheet

    def _take_result(self, result: Result) -> Review:
        """Scans, gates and models take long, and what the user edits meanwhile must not be overwritten."""
        review, decisions, self._model_remarks = result
        # The review drops a file whose name clashes with a folder's. That is not stored, so that another answer
        # brings the file back.
        review = replace(review, decisions=replace(review.decisions, edits=decisions.edits))
        if self._job.runner.mode != "recall":
            self._require_unchanged(review)
        return with_vetoes_put_off(review, self._state)

    def _require_unchanged(self, review: Review) -> None:
        """Work may go on in the files that stay out of the merge."""
        before = now = self._checkout
        if not (before.snapshot and before.snapshot.is_current(self._repo)):
            now = read_checkout(self._repo, self._state)
        newly_edited = now.left_out.keys() - before.left_out.keys()
        in_the_way = newly_edited.intersection(difference(before.tree, review.result))
        is_changed = now.tree != before.tree or _read_sheet_file(self._repo) != self._sheet
        if is_changed or in_the_way or self._repo.commit("HEAD") != self._state.sides.fork:
            raise MergeError("the checkout changed meanwhile. Give the command again; what has run is cached.")
        self._checkout = now

    def apply(self, review: Review, *, commit: bool) -> Outcome:
        """Write the result to the checkout. Commit it if `commit` is set and all is clear."""
        progress = self._job.progress
        progress("Updating the working files")
        remarks = (*self.remarks, *self._write(review))
        if review.verdict != "clear":
            progress("Writing the decision sheet")
            self._write_sheet(review)
            keep_plan(self._job)
            return Outcome(review, "open", self._state.ref, None, sheet_path(self._repo), remarks)
        sheet_path(self._repo).unlink(missing_ok=True)
        self._sheet = b""
        if not commit:
            keep_plan(self._job)
            return Outcome(review, "staged", self._state.ref, remarks=remarks)
        if unsaved := unsaved_remarks(self._repo, self._state.sides):
            # The text may have been typed since `remarks` was made.
            return Outcome(review, "refused", self._state.ref, remarks=tuple(dict.fromkeys((*remarks, *unsaved))))
        progress("")
        return self._commit(review, remarks)

    def _write(self, review: Review) -> tuple[str, ...]:
        repo, state, survey = self._repo, self._state, self._plan.survey
        recover_locks(repo, state)
        current_id, current, left_out = self._checkout.tree_id, self._checkout.tree, self._checkout.left_out
        worktree.require_way_clear(repo, current, review.result)
        overwritten = difference(current, review.result)
        if clashing := overwritten.keys() & set(state.dirty):
            raise MergeError(f"{worktree.name_some(clashing)} had uncommitted changes before this merge began.")
        if clashing := overwritten.keys() & left_out.keys():
            raise MergeError(
                f"that would overwrite unstaged changes to {worktree.name_some(clashing)}. "
                "Stage them with `git add`, or take them back."
            )
        survey.blobs.save(versions_of(review.decisions.fixes.values()))
        target, saved = survey.write_tree(review.result), list(state.saved)
        # A new run has checked that nothing is staged.
        if state.written != state.sides.fork and (staged := save_staged(repo, state, self._checkout)):
            saved.append(staged)
        plan = with_advice(self._plan, self._state.advice)
        if any(self._is_handmade(plan, path) for path in overwritten):
            saved.append(save_edits(repo, state, current_id))
        opened = open_paths(review)
        state = replace(state, written=current_id, decisions=review.decisions, advice=dict(review.plan.advice))
        asked = asked_after(state, review, left_out)
        state = save_state(repo, replace(state, writing=target, committing=False, saved=tuple(saved), refusal=""))
        with writing():
            # In a rebase, only this ref keeps the commit that stands for upstream from `git gc`.
            set_ref(repo, RUN_REF, throwaway_commit(repo, target, state.sides.fork, state.sides.upstream))
            set_ref(repo, "ORIG_HEAD", state.sides.fork)
            worktree.switch(repo, current_id, target)
            worktree.mark_unmerged(repo, review.result, opened)
            worktree.begin_merge(repo, None if state.squash else state.sides.upstream, self._message(review))
            state = record_review(repo, state, review, current, (current_id, target))
            state = replace(state, written=target, writing=None, unmerged=tuple(opened), asked=asked, saved=())
            self._state = save_state(repo, state)
        return tuple(f"What you had edited or staged is saved: git show {ref}" for ref in saved)

    def _is_handmade(self, plan: Plan, path: str) -> bool:
        """Whether the working file holds something that could not be made again."""
        entry = self._checkout.tree.get(path)
        if entry in (None, plan.survey.fork.get(path), plan.tree.get(path)):
            return False
        if entry in versions_of(self._state.decisions.fixes.values()):
            return False
        return all(edits.get(path) != entry for edits in plan.options(path).values())

    def _message(self, review: Review) -> bytes:
        state = self._state
        subject = state.message or f"Merge {state.ref} into {state.branch.removeprefix('refs/heads/')}"
        return encode(f"{subject}\n\n{run_trailers(state, review)}")

    def _commit(self, review: Review, remarks: tuple[str, ...]) -> Outcome:
        repo = self._repo
        state = save_state(repo, replace(self._state, committing=True))
        hooked = repo.with_env(MERGE_SYSTEM_SCANNED=state.written)
        with writing():
            refusal = worktree.commit(hooked, self._message(review), "--allow-empty", hooks=["pre-merge-commit"])
        if refusal:
            save_state(repo, replace(self._state, refusal=refusal))
            return Outcome(review, "refused", state.ref, remarks=(*remarks, refusal))
        # A hook may have changed what was committed, and that must not get past the scanners.
        if changes := diff_trees(repo, state.written, "HEAD").edits:
            review = review_plan(review.plan, review.decisions.then(Decisions(edits=dict(changes))))
            review = gate_review(review, self._job.runner)
            remarks = (*remarks, f"A commit hook changed {worktree.name_some(changes)}.")
        commit = repo.commit("HEAD")
        with writing():
            state = save_state(repo, record_commit(repo, state, commit))
        run_post_merge_hook(repo, squash=state.squash)
        outcome = Outcome(review, "committed", state.ref, commit, remarks=remarks)
        outcome = checked_after(repo, state, outcome, self._job.runner)
        if review.verdict == "clear" or outcome.stage == "rolled_back":
            clear_state(repo)
        else:
            save_state(repo, replace(state, committing=False))
        return outcome


def _read_sheet_file(repo: Repo) -> bytes:
    path = sheet_path(repo)
    return path.read_bytes() if path.exists() else b""


def checked_after(repo: Repo, state: RunState, outcome: Outcome, runner: Runner) -> Outcome:
    """Run the config's `after_merge` check. Only a merge that is still the tip can be rolled back."""
    if outcome.commit != repo.commit("HEAD"):
        return outcome
    if failure := check_after_merge(repo, outcome.review.plan.config, state.sides.fork, runner):
        return replace(outcome, stage="rolled_back", commit=None, remarks=(*outcome.remarks, failure))
    return outcome


def require_no_run(repo: Repo) -> None:
    """Check that the branch is free to be moved."""
    require_no_series(repo)
    require_no_move(repo)
    if open_state(repo):
        raise MergeError("a run is not committed yet. Finish it, or take it back with `merge abort`.")
    worktree.require_no_operation(repo)
    worktree.require_nothing_staged(repo)


def run_trailers(state: RunState, review: Review) -> str:
    waivers = [reported.waived_for(reported.waiver) for reported in review.scan.findings if reported.waiver]
    others = [(trailers.REDO, oid) for oid in state.sides.redoes]
    others += [(trailers.FIX, one_line(f"{fix.id} {fix.description}")) for fix in review.decisions.fixes.values()]
    others += state.sides.copy_trailers()
    if state.squash:
        others.append((trailers.UPSTREAM, state.sides.upstream))
    return trailers.write(review.answers, waivers, others)
