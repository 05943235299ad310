"""Taking a run back, before its commit or after."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from merge_system.apply.branch_move import Move, make_move, pending_move, require_no_move
from merge_system.apply.ledger_records import note_on, record_abort
from merge_system.apply.recover import abort_move
from merge_system.apply.run import merge_commit_of, open_state, recover_locks, save_staged
from merge_system.apply.state import RunState, clear_state, load_state, save_edits, save_state, writing
from merge_system.apply.unsaved import UnsavedTexts, save_unsaved
from merge_system.apply.user_edits import carried, half_written, read_checkout
from merge_system.decide.decisions import Decisions
from merge_system.errors import MergeError
from merge_system.git import history, trailers, worktree
from merge_system.git.history import Commit
from merge_system.git.objects import Edits, Tree, diff_trees, edited, list_tree, write_tree
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation
from merge_system.plan.sides import merged_commits
from merge_system.text.display import one_line

Undone = Literal["reset", "reverted", "open"]


def abort(repo: Repo) -> list[str]:
    """Back to the state before the run, except for edits that it left out. Returns the refs of saved edits."""
    if move := pending_move(repo):
        return abort_move(repo, move)
    if (state := open_state(repo)) is None:
        if (ended := load_state(repo)) and (merge := merge_commit_of(repo, ended)):
            raise MergeError(f"the merge is already committed, as {merge[:10]}. `merge undo` takes it back.")
        raise MergeError("no run of merge is in progress. For a merge that git began, use `git merge --abort`.")
    recover_locks(repo, state)
    fork = state.sides.fork
    before, written = list_tree(repo, fork), list_tree(repo, state.written)
    unsure = half_written(repo, state)
    current_id, _, touched, left_out = read_checkout(repo, state)
    staying = _staying(repo, state, left_out, written, before)
    saved = list(state.saved)
    if touched or state.decisions.edits:
        saved.append(save_edits(repo, state, current_id))
    if rewritten := {path: entry for path, entry in left_out.items() if (path, entry) not in staying.items()}:
        saved.append(save_edits(repo, state, write_tree(repo, current_id, rewritten)))
    if staged := save_staged(repo, state, current_id):
        saved.append(staged)
    saved += save_unsaved(repo, state)
    # The user's own files stay where they are, even if they were staged along the way.
    by_hand = (touched.keys() - written.keys()) | (state.decisions.edits.keys() - state.decisions.answers.keys())
    own_files = dict.fromkeys(by_hand.difference(before, list_tree(repo, state.sides.upstream), unsure, state.unmerged))
    restored = write_tree(repo, current_id, own_files | {path: before.get(path) for path in state.dirty})
    files_now, files_after = write_tree(repo, restored, left_out), write_tree(repo, fork, staying)
    worktree.require_way_clear(repo, list_tree(repo, files_now), edited(before, staying))
    # For recovery, a file that stays as it is must not count as half written.
    untouched = {path: before.get(path) for path in left_out if path not in rewritten}
    restored = write_tree(repo, restored, untouched)
    save_state(repo, replace(state, written=restored, writing=fork, decisions=Decisions(), saved=tuple(saved)))
    with writing():
        UnsavedTexts(repo, state.sides).clear()
        worktree.switch_around(repo, files_now, files_after, fork)
        worktree.remove_empty_folders(repo, unsure)
        repo.call("update-index", "-q", "--refresh")
        worktree.end_merge(repo)
        record_abort(repo, state, current_id)
        clear_state(repo)
    return saved


def _staying(repo: Repo, state: RunState, left_out: Edits, written: Tree, before: Tree) -> Edits:
    """What the files with unstaged edits hold after an abort: the edits, without the merge's changes."""
    if not left_out:
        return {}
    by_upstream = diff_trees(repo, state.sides.bases[0], state.sides.upstream).edits
    staying = dict(carried(repo, left_out, written, before))
    for path, entry in left_out.items():
        is_only_staged = path in state.decisions.edits and path not in by_upstream
        if is_only_staged or path in state.dirty:
            staying[path] = entry
    return staying


def undo(repo: Repo, revision: str | None, reason: str = "") -> tuple[Undone, Commit]:
    """Reset where the merge is the unpushed tip, else revert. `open` means that the revert needs a person."""
    require_no_run(repo)
    state = load_state(repo)
    unconcluded = merge_commit_of(repo, state) if state else None
    named = revision or unconcluded
    if (merge := next(finished_runs(repo, named), None)) is None:
        raise MergeError("this branch has no finished run to undo. Name a merge commit to undo another's merge.")
    if named is None:
        _require_newest(repo, merge)
    head = repo.commit("HEAD")
    how: Undone = "reset" if head == merge.oid and not history.remote_branches_with(repo, merge.oid) else "reverted"
    note = note_on(repo, merge, Operation("undo", "person", choice=how, reason=reason))
    # Undoing an older merge must not wipe out the open veto of a newer one.
    move = Move("`merge undo`", head, merge.parents[0], notes=(note,), ends_run=unconcluded in (None, merge.oid))
    if how == "reverted":
        target = worktree.reverted_tree(repo, merge.oid)
        move = replace(move, target=target, message=_revert_message(merge, reason), reverts=merge.oid)
    return how if make_move(repo, move) else "open", merge


def _require_newest(repo: Repo, merge: Commit) -> None:
    """A run that came through a pull request is off the main line, where it cannot be told from one of upstream's."""
    later = history.list_commits(repo, *trailers.having(trailers.FORMAT), "HEAD", f"^{merge.oid}")
    undone = _undone_by(later)
    if newer := next((c for c in later if len(merged_commits(c)) == 2 and c.oid not in undone), None):
        raise MergeError(
            f"a newer run, {newer.oid[:10]}, came from another branch. "
            f"Name the one to undo: `merge undo {newer.oid[:10]}` or `merge undo {merge.oid[:10]}`."
        )


def require_no_run(repo: Repo) -> None:
    require_no_move(repo)
    if open_state(repo):
        raise MergeError("a run is not committed yet. Finish it, or take it back with `merge abort`.")
    worktree.require_no_operation(repo)
    worktree.require_nothing_staged(repo)


def _revert_message(merge: Commit, reason: str) -> str:
    record = trailers.write({}, (), [(trailers.UNDO, merge.oid)])
    said = f"{trailers.REASON}: {one_line(reason)}\n" * bool(reason)
    return f'Undo "{merge.subject}"\n\n{said}The next sync offers its changes again.\n\n{record}'


def _undone_by(commits: Iterable[Commit]) -> set[str]:
    return {oid for commit in commits for oid in trailers.values(commit.message, trailers.UNDO)}


def is_undone(repo: Repo, merge: str, tip: str) -> bool:
    return merge in _undone_by(history.list_commits(repo, *trailers.having(trailers.UNDO), tip, f"^{merge}"))


def finished_runs(repo: Repo, revision: str | None) -> Iterator[Commit]:
    """The named merge; else, newest first, those on this branch that merge made and that are not undone."""
    undone = _undone_by(history.list_commits(repo, *trailers.having(trailers.UNDO), "HEAD"))
    if revision is None:
        marked = history.list_commits(repo, "--first-parent", *trailers.having(trailers.FORMAT), "HEAD")
        return (commit for commit in marked if len(merged_commits(commit)) == 2 and commit.oid not in undone)
    merge = history.read_commit(repo, repo.commit(revision))
    if len(merged_commits(merge)) != 2 or merge.oid in undone or not history.is_ancestor(repo, merge.oid, "HEAD"):
        raise MergeError(f"{revision} is not a merge on this branch, or is already undone.")
    return iter([merge])
