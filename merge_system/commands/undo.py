"""`merge undo`: take back a whole merge after its commit."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from merge_system.apply.branch_move import Move, make_move
from merge_system.apply.ledger_records import note_on
from merge_system.apply.run import merge_commit_of, require_no_run
from merge_system.apply.state import load_state
from merge_system.errors import MergeError
from merge_system.git import history, trailers, worktree
from merge_system.git.history import Commit
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation
from merge_system.plan.sides import merged_commits
from merge_system.text.display import one_line

Undone = Literal["reset", "reverted", "open"]


def undo(repo: Repo, revision: str | None, reason: str = "") -> tuple[Undone, Commit]:
    """Reset where the merge is the unpushed tip, else revert. `open` means that the revert needs a person."""
    require_no_run(repo)
    state = load_state(repo)
    unconcluded = merge_commit_of(repo, state) if state else None
    named = revision or unconcluded
    merge = next(finished_runs(repo, named), None)
    if merge is None:
        raise MergeError("this branch has no finished run to undo. Name a merge commit to undo another's merge.")
    if named is None:
        _require_newest(repo, merge)
    head = repo.commit("HEAD")
    is_unpushed_tip = head == merge.oid and not history.remote_branches_with(repo, merge.oid)
    how: Undone = "reset" if is_unpushed_tip else "reverted"
    note = note_on(repo, merge, Operation("undo", "person", choice=how, reason=reason))
    # Undoing an older merge must not wipe out the open veto of a newer one.
    move = Move("`merge undo`", head, merge.parents[0], notes=(note,), ends_run=unconcluded in (None, merge.oid))
    if how == "reverted":
        target = worktree.reverted_tree(repo, merge.oid)
        move = replace(move, target=target, message=_revert_message(merge, reason), reverts=merge.oid)
    if not make_move(repo, move):
        return "open", merge
    return how, merge


def _require_newest(repo: Repo, merge: Commit) -> None:
    """A run that came through a pull request is off the main line, where it cannot be told from one of upstream's."""
    later = history.list_commits(repo, *trailers.having(trailers.FORMAT), "HEAD", f"^{merge.oid}")
    undone = _undone_by(later)
    if newer := next(_standing_merges(later, undone), None):
        raise MergeError(
            f"a newer run, {newer.oid[:10]}, came from another branch. "
            f"Name the one to undo: `merge undo {newer.oid[:10]}` or `merge undo {merge.oid[:10]}`."
        )


def _revert_message(merge: Commit, reason: str) -> str:
    record = trailers.write({}, (), [(trailers.UNDO, merge.oid)])
    said = f"{trailers.REASON}: {one_line(reason)}\n" if reason else ""
    return f'Undo "{merge.subject}"\n\n{said}The next sync offers its changes again.\n\n{record}'


def _undone_by(commits: Iterable[Commit]) -> set[str]:
    return {oid for commit in commits for oid in trailers.values(commit.message, trailers.UNDO)}


def _standing_merges(commits: Iterable[Commit], undone: set[str]) -> Iterator[Commit]:
    return (commit for commit in commits if len(merged_commits(commit)) == 2 and commit.oid not in undone)


def is_undone(repo: Repo, merge: str, tip: str) -> bool:
    return merge in _undone_by(history.list_commits(repo, *trailers.having(trailers.UNDO), tip, f"^{merge}"))


def finished_runs(repo: Repo, revision: str | None) -> Iterator[Commit]:
    """The named merge; else, newest first, those on this branch that merge made and that are not undone."""
    undone = _undone_by(history.list_commits(repo, *trailers.having(trailers.UNDO), "HEAD"))
    if revision is None:
        marked = history.list_commits(repo, "--first-parent", *trailers.having(trailers.FORMAT), "HEAD")
        return _standing_merges(marked, undone)
    merge = history.read_commit(repo, repo.commit(revision))
    if len(merged_commits(merge)) != 2 or merge.oid in undone or not history.is_ancestor(repo, merge.oid, "HEAD"):
        raise MergeError(f"{revision} is not a merge on this branch, or is already undone.")
    return iter([merge])
