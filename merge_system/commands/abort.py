"""`merge abort`: take back a run that is not committed."""

from msgspec.structs import replace

from merge_system.apply.branch_move import pending_move
from merge_system.apply.ledger_records import record_abort
from merge_system.apply.recover import abort_move
from merge_system.apply.run import merge_commit_of, open_state, recover_locks
from merge_system.apply.state import RunState, clear_state, load_state, save_edits, save_state, writing
from merge_system.apply.unsaved import UnsavedTexts, save_unsaved
from merge_system.apply.user_edits import Checkout, half_written, read_checkout, reapply_edits, save_staged
from merge_system.commands.series import open_series
from merge_system.decide.decisions import Decisions
from merge_system.errors import MergeError
from merge_system.git import worktree
from merge_system.git.index import refresh_index
from merge_system.git.objects import Edits, Tree, diff_trees, edited, list_tree, write_tree
from merge_system.git.repo import Repo


def abort(repo: Repo) -> list[str]:
    """Returns the refs of saved edits."""
    if series := open_series(repo):
        return series.abort(repo)
    return abort_run(repo)


def abort_run(repo: Repo) -> list[str]:
    """Back to the state before the run, except for edits that it left out. Returns the refs of saved edits."""
    if move := pending_move(repo):
        return abort_move(repo, move)
    state = _require_open_run(repo)
    recover_locks(repo, state)
    fork = state.sides.fork
    before, written = list_tree(repo, fork), list_tree(repo, state.written)
    unsure = half_written(repo, state)
    checkout = read_checkout(repo, state)

    # Unstaged edits stay in the working files. Whatever else the user wrote is saved under a ref.
    staying = _edits_that_stay(repo, state, checkout.left_out, written, before)
    rewritten = {path: entry for path, entry in checkout.left_out.items() if (path, entry) not in staying.items()}
    saved = _save_users_work(repo, state, checkout, rewritten)

    # Files that the user added, or had edited before the run, are hidden from git so that it leaves them alone.
    by_hand = (checkout.changes.keys() - written.keys()) | (
        state.decisions.edits.keys() - state.decisions.answers.keys()
    )
    by_hand.difference_update(*(fix.after for fix in state.decisions.fixes.values()))
    upstreams = {state.sides.prefix + path for path in list_tree(repo, state.sides.upstream)}
    own_files = by_hand.difference(before, upstreams, unsure, state.unmerged)
    hidden = dict.fromkeys(own_files) | {path: before.get(path) for path in state.dirty}
    current = write_tree(repo, checkout.tree_id, hidden)
    files_now = write_tree(repo, current, checkout.left_out)
    files_after = write_tree(repo, fork, staying)
    worktree.require_way_clear(repo, list_tree(repo, files_now), edited(before, staying))

    # For recovery, a file that stays as it is must not count as half written.
    untouched = {path: before.get(path) for path in checkout.left_out if path not in rewritten}
    current = write_tree(repo, current, untouched)
    save_state(repo, replace(state, written=current, writing=fork, decisions=Decisions(), saved=tuple(saved)))
    with writing():
        UnsavedTexts(repo, state.sides).clear()
        worktree.switch_around(repo, files_now, files_after, fork)
        worktree.remove_empty_folders(repo, unsure)
        refresh_index(repo)
        worktree.end_merge(repo)
        record_abort(repo, state, checkout.tree_id)
        clear_state(repo)
    return saved


def _require_open_run(repo: Repo) -> RunState:
    if state := open_state(repo):
        return state
    if (ended := load_state(repo)) and (merge := merge_commit_of(repo, ended)):
        raise MergeError(f"the merge is already committed, as {merge[:10]}. `merge undo` takes it back.")
    raise MergeError("no run of merge is in progress. For a merge that git began, use `git merge --abort`.")


def _save_users_work(repo: Repo, state: RunState, checkout: Checkout, rewritten: Edits) -> list[str]:
    """Returns the refs. `rewritten` has the unstaged edits that the abort will change."""
    saved = list(state.saved)
    if checkout.changes or state.decisions.edits:
        saved.append(save_edits(repo, state, checkout.tree_id))
    if rewritten:
        saved.append(save_edits(repo, state, write_tree(repo, checkout.tree_id, rewritten)))
    if staged := save_staged(repo, state, checkout):
        saved.append(staged)
    return saved + save_unsaved(repo, state)


def _edits_that_stay(repo: Repo, state: RunState, left_out: Edits, written: Tree, before: Tree) -> Edits:
    """What the files with unstaged edits hold after an abort: the edits, without the merge's changes."""
    if not left_out:
        return {}
    sides = state.sides
    by_upstream = {sides.prefix + path for path in diff_trees(repo, sides.bases[0], sides.upstream).edits}
    staying = dict(reapply_edits(repo, left_out, written, before))
    for path, entry in left_out.items():
        is_only_staged = path in state.decisions.edits and path not in by_upstream
        if is_only_staged or path in state.dirty:
            staying[path] = entry
    return staying
