"""`merge undo` after a rebase: the branch goes back to its old tip."""

from typing import NamedTuple

from merge_system.apply.branch_move import Move, make_move
from merge_system.apply.rebase.ending import rebased_branch, undo_notes
from merge_system.apply.rebase.replay import apply_patch, merging_as, read_patches
from merge_system.apply.run import require_no_run
from merge_system.commands.undo import finished_runs
from merge_system.errors import MergeError
from merge_system.git import history, worktree
from merge_system.git.objects import tree_of
from merge_system.git.patches import copy_commit, wants_signatures
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation, RunHistory
from merge_system.history.ledger.store import read_ledger
from merge_system.text.display import one_line


class UndoneRebase(NamedTuple):
    """`later` counts the commits made since, which are now on the old tip. `pushed` names who has the rebase."""

    old_tip: str
    new_tip: str
    later: int
    pushed: list[str]


def find_rebase(repo: Repo, revision: str | None) -> RunHistory | None:
    """The rebase that ended in `revision`; else the one that this branch went through last, unless it merged since."""
    named = repo.commit(revision) if revision else None
    for run in read_ledger(repo).runs:
        branch = rebased_branch(run)
        if branch is None or run.state != "committed" or named not in (None, run.commit):
            continue
        # A rebase that left no patch ends in upstream's commit, which any branch may hold.
        if run.commit == run.run.upstream and branch != worktree.current_branch(repo):
            continue
        if not history.is_ancestor(repo, run.commit, "HEAD"):
            continue
        merge = None if named else next(finished_runs(repo, None), None)
        return run if merge is None or history.is_ancestor(repo, merge.oid, run.commit) else None
    return None


def undo_rebase(repo: Repo, run: RunHistory, reason: str) -> UndoneRebase:
    require_no_run(repo)
    head, old = repo.commit("HEAD"), run.run.fork
    if not repo.find_commit(old):
        raise MergeError(f"this clone lacks {old[:10]}, the tip from before the rebase. Undo it where it was made.")
    target = _with_later_commits(repo, run.commit, head, old)
    notes = undo_notes(repo, run.run.id, Operation("undo", "person", choice="reset", reason=reason))
    pushed = [] if run.commit == run.run.upstream else history.remote_branches_with(repo, run.commit)
    make_move(repo, Move("`merge undo`", head, target, notes=notes))
    return UndoneRebase(old, run.commit, history.count_commits(repo, target, old), pushed)


def _with_later_commits(repo: Repo, rebased: str, head: str, old: str) -> str:
    """The old tip, with copies of the commits that were made after the rebase."""
    if head == rebased:
        return old
    by_hand = f"To do it by hand: git rebase --onto {old[:10]} {rebased[:10]}"
    if history.list_commits(repo, "--merges", "-1", head, f"^{rebased}"):
        raise MergeError(f"the branch has a merge after the rebase, which cannot move to the old tip. {by_hand}")
    patches, _ = read_patches(repo, head, rebased)
    tip, tree, sign = old, tree_of(repo, old), wants_signatures(repo)
    with merging_as(repo, head) as view:
        for patch in patches:
            if patch.is_empty and patch.has_waivers:
                continue
            merged = apply_patch(view, patch, tree)
            if merged.stages:
                later = f"{patch.commit[:10]} {one_line(patch.subject)}"
                raise MergeError(f"the later commit {later} does not apply to the old tip. {by_hand}")
            tree = merged.tree
            tip = copy_commit(repo, patch.commit, tree, tip, sign=sign)
    return tip
