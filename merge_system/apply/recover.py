"""Finishing, or taking back, a move that was interrupted."""

from merge_system.apply.branch_move import Move, close_move, forget_move, landed, make_move, take_back
from merge_system.apply.post_merge import check_move
from merge_system.apply.state import RUN_REF
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import worktree
from merge_system.git.repo import Repo


def resume_move(repo: Repo, move: Move, runner: Runner) -> tuple[list[str], str]:
    """Returns the refs of what was saved, and why the branch was rolled back, if it was."""
    saved = []
    if not _close_if_landed(repo, move):
        saved = take_back(repo, move)
        if not make_move(repo, move):
            raise MergeError(f"{move.name} needs you. See `git status`, then run `git commit` and keep its message.")
    return saved, check_move(repo, move, runner)


def abort_move(repo: Repo, move: Move) -> list[str]:
    if not _close_if_landed(repo, move):
        saved = take_back(repo, move)
        if move.is_rollback:
            make_move(repo, move)
        forget_move(repo)
        return saved
    if move.is_rollback:
        return []
    advice = "`merge resume` checks the result." if move.check else "Nothing is left to abort."
    raise MergeError(f"{move.name} had already moved the branch. {advice}")


def _close_if_landed(repo: Repo, move: Move) -> bool:
    """If the branch had moved, write the records that were left to write, and return True."""
    worktree.break_stale_locks(repo, [move.branch, RUN_REF])
    if tip := landed(repo, move):
        if move.reverts and repo.find_commit("REVERT_HEAD") == move.reverts:
            worktree.end_merge(repo)
        close_move(repo, move, tip, again=True)
        return True
    if (worktree.current_branch(repo), repo.commit("HEAD")) != (move.branch, move.before):
        forget_move(repo)
        raise MergeError(f"{move.name} was interrupted, and HEAD has moved since, so it is dropped. See `git status`.")
    return False
