"""Changing the branch and its files outside a run, so that a kill on the way can be recovered from."""

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.state import clear_state, keep_commit, load_record, record_path, save_record, writing
from merge_system.apply.user_edits import reapply_edits
from merge_system.config.settings import ConfigSource
from merge_system.errors import GitError, MergeError
from merge_system.git import history, worktree
from merge_system.git.index import refresh_index
from merge_system.git.objects import Edits, diff_trees, edited, list_tree, throwaway_commit, write_tree
from merge_system.git.refs import move_head
from merge_system.git.repo import Repo, encode
from merge_system.history.ledger.entries import REVERT_BEGUN, Operation, RunId
from merge_system.history.ledger.store import append, read_ledger

_NAME = "move.json"


class LedgerNote(Struct, frozen=True):
    """For the ledger, once the move is made. Without `merge`, the new commit is the run's own."""

    run: RunId
    operations: tuple[Operation, ...]
    merge: str = ""


class Move(Struct, frozen=True):
    """From the commit `before` to the commit `target`; with a `message`, to a new commit of that tree.

    `reverts` names a merge for git to revert, which leaves conflicts as git's users know them.
    `check` has the config whose `after_merge` is still to run.
    """

    name: str
    before: str
    target: str
    message: str = ""
    reverts: str = ""
    notes: tuple[LedgerNote, ...] = ()
    check: ConfigSource | None = None
    ends_run: bool = False
    is_rollback: bool = False
    branch: str = ""
    version: int = 1


def pending_move(repo: Repo) -> Move | None:
    return load_record(repo, _NAME, Move)


def require_no_move(repo: Repo) -> None:
    if move := pending_move(repo):
        raise MergeError(f"{move.name} was interrupted. `merge resume` finishes it, and `merge abort` takes it back.")


def forget_move(repo: Repo) -> None:
    record_path(repo, _NAME).unlink(missing_ok=True)


def tree_with(repo: Repo, edits: Edits) -> str:
    """HEAD's tree with `edits`. git would silently drop a file that stands where they need a folder, or the reverse."""
    target = write_tree(repo, "HEAD", edits)
    if displaced := diff_trees(repo, "HEAD", target).edits.keys() - edits.keys():
        raise MergeError(f"that would remove {worktree.name_some(displaced)}, which is in its place now.")
    return target


def make_move(repo: Repo, move: Move) -> bool:
    """False if a revert is left for a person to commit. Other uncommitted changes stay as they are."""
    if repo.commit("HEAD") != move.before:
        raise MergeError("the branch has moved meanwhile. Give the command again.")
    worktree.require_index_unlocked(repo)
    worktree.require_nothing_staged(repo)
    head, edits = list_tree(repo, move.before), diff_trees(repo, move.before, move.target).edits
    unstaged = diff_trees(repo, move.before, worktree.capture(repo, head)).edits
    dirty = {path: entry for path, entry in unstaged.items() if path in edits}
    # The user did not ask for a rollback, so it works around their edits where another move refuses, as git does.
    staying = reapply_edits(repo, dirty, head, edited(head, edits)) if move.is_rollback else {}
    if clashing := dirty.keys() - staying.keys():
        raise MergeError(f"{worktree.name_some(clashing)} has uncommitted changes. Commit or stash them first.")
    worktree.require_way_clear(repo, head, edited(head, edits))
    move = replace(move, branch=worktree.current_branch(repo))
    save_record(repo, _NAME, move)
    with writing():
        refusal = _revert(repo, move) if move.reverts else _switch(repo, move, dirty, staying)
        if refusal is None:
            close_move(repo, move, repo.commit("HEAD"))
            return True
        if move.reverts:
            close_move(repo, _left_open(move), repo.commit("HEAD"))
            return False
        saved = "".join(f"\nWhat had changed meanwhile is saved: git show {ref}" for ref in take_back(repo, move))
        forget_move(repo)
    raise GitError(f"the commit was refused, so nothing was changed: {refusal}{saved}")


def _left_open(move: Move) -> Move:
    """The revert may yet be given up, so the merge does not count as undone, and any veto on it stands."""
    notes = []
    for note in move.notes:
        operations = tuple(replace(operation, choice=REVERT_BEGUN) for operation in note.operations)
        notes.append(replace(note, operations=operations))
    return replace(move, notes=tuple(notes), ends_run=False)


def _switch(repo: Repo, move: Move, dirty: Edits, staying: Edits) -> str | None:
    """Returns why the commit was refused, if it was. `staying` is what the `dirty` files hold afterwards."""
    if dirty:
        files_now, files_after = write_tree(repo, move.before, dirty), write_tree(repo, move.target, staying)
        # Only the working files have these edits, and a kill may come while one is being rewritten.
        keep_commit(repo, throwaway_commit(repo, files_now, move.before, message=f"Unstaged before {move.name}"))
        worktree.switch_around(repo, files_now, files_after, move.target)
    else:
        worktree.switch(repo, move.before, move.target)
    refresh_index(repo)
    if move.message:
        return worktree.commit(repo, encode(move.message))
    move_head(repo, move.before, move.target, move.name)
    return None


def _revert(repo: Repo, move: Move) -> str | None:
    is_clean = worktree.start_revert(repo, move.reverts)
    worktree.write_atomically(repo.git_dir / "MERGE_MSG", encode(move.message))
    if not is_clean:
        return "later work overlaps"
    return worktree.commit(repo, encode(move.message), "--allow-empty")


def close_move(repo: Repo, move: Move, tip: str, *, again: bool = False) -> None:
    """Record a move that was made. `again` is for recovery, when the ledger may have the record already."""
    for note in move.notes:
        # A partial undo names its own commit, which was not known beforehand.
        operations = tuple(replace(op, choice=tip) if op.kind == "undo" and op.path else op for op in note.operations)
        known = read_ledger(repo).run_of(note.merge or tip) if again else None
        if not (known and known.records[-1].operations == operations):
            run = note.run if note.merge else replace(note.run, id=tip[:10])
            append(repo, run, operations, (move.before, tip), note.merge or tip)
    if move.ends_run:
        clear_state(repo)
    if move.check is None:
        forget_move(repo)


def landed(repo: Repo, move: Move) -> str | None:
    """The commit at which the move arrived, if it did."""
    tip = repo.find_commit(move.branch)
    if tip is None or tip == move.before:
        return None
    if not move.message:
        if not history.is_ancestor(repo, move.target, tip):
            return None
        # A reset's target was an ancestor all along, so the reset happened only if `before` has left the branch.
        is_reset = history.is_ancestor(repo, move.target, move.before)
        if is_reset and history.is_ancestor(repo, move.before, tip):
            return None
        return move.target
    # The new commit's id was never recorded, and hooks may have changed its tree or added to its message.
    since = history.list_commits(repo, "--first-parent", tip, f"^{move.before}")
    subject = move.message.partition("\n")[0]
    if since and subject in since[-1].message:
        return since[-1].oid
    return None


def take_back(repo: Repo, move: Move) -> list[str]:
    """For a move that did not arrive. Returns refs with whatever was found that the move did not write."""
    before, edits = list_tree(repo, move.before), diff_trees(repo, move.before, move.target).edits
    staged = worktree.capture(repo, before, index_only=True)
    files = worktree.capture(repo, before, also=edits)
    found = {path: entry for path, entry in diff_trees(repo, move.before, files).edits.items() if path in edits}
    changes_by_tree = {files: found, staged: diff_trees(repo, move.before, staged).edits}
    saved = []
    for tree, changes in changes_by_tree.items():
        if any(entry and entry != edits.get(path) for path, entry in changes.items()):
            commit = throwaway_commit(repo, tree, move.before, message=f"Found after {move.name}")
            saved.append(keep_commit(repo, commit))
    worktree.require_way_clear(repo, edited(before, found), before)
    worktree.switch(repo, write_tree(repo, move.before, found), move.before)
    worktree.remove_empty_folders(repo, edits)
    refresh_index(repo)
    if move.reverts:
        worktree.end_merge(repo)
    return saved
