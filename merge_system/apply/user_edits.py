"""Which of the user's edits belong to a run, and keeping the others in the working files."""

from collections.abc import Collection
from typing import NamedTuple

from merge_system.apply.state import RunState, save_edits
from merge_system.apply.transplant import transplanted
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git import worktree
from merge_system.git.merge import Stages
from merge_system.git.objects import Blobs, Edits, Entry, Tree, diff_trees, edited, list_tree, write_tree
from merge_system.git.repo import Repo
from merge_system.git.snapshots import Snapshot, reading_checkout


class Checkout(NamedTuple):
    """`tree` is what a commit would hold now, and `changes` is how that differs from what the run last wrote.

    `left_out` has the working files that differ from `tree`. The other fields are set where the checkout was read:
    `index_id` is the tree of the index, in which `unmerged` are open.
    """

    tree_id: str
    tree: Tree
    changes: Edits
    left_out: Edits
    index_id: str | None = None
    unmerged: Collection[str] = ()
    snapshot: Snapshot | None = None

    def taking(self, repo: Repo, edits: Edits) -> "Checkout":
        """With some of what was left out."""
        rest = {path: entry for path, entry in self.left_out.items() if path not in edits}
        tree_id = write_tree(repo, self.tree_id, edits)
        tree, changes = edited(self.tree, edits), {**self.changes, **edits}
        return self._replace(tree_id=tree_id, tree=tree, changes=changes, left_out=rest)


def read_checkout(repo: Repo, state: RunState) -> Checkout:
    """The working file counts where the run asked about it. Elsewhere the index does, as in git."""
    written = list_tree(repo, state.written)
    unsure = half_written(repo, state)
    asked = asked_so_far(state)
    with reading_checkout(repo, written) as reader:
        index_id = reader.index_tree()
        staged = diff_trees(repo, state.written, index_id).edits
        # `git rm --cached` leaves a file that the index no longer names.
        by_user = {**state.decisions.edits, **staged}
        untracked = {path for path, entry in by_user.items() if entry is None} - asked
        files_id = reader.files_tree(also=unsure | untracked)
        snapshot = reader.snapshot()
    taken, left_out = {}, {}
    for path, entry in diff_trees(repo, index_id, files_id).edits.items():
        if path in asked or path in unsure:
            taken[path] = entry
        else:
            left_out[path] = entry
    tree_id = write_tree(repo, index_id, taken) if left_out else files_id
    changes = diff_trees(repo, state.written, tree_id).edits
    return Checkout(tree_id, edited(written, changes), changes, left_out, index_id, reader.unmerged, snapshot)


def half_written(repo: Repo, state: RunState) -> set[str]:
    return set(diff_trees(repo, state.written, state.writing).edits) if state.writing else set()


def asked_so_far(state: RunState) -> set[str]:
    if state.asked is None:
        # An earlier release began this run, and kept no list.
        return {*state.unmerged, *state.decisions.answers}.difference(state.dirty)
    return set(state.asked)


def asked_after(state: RunState, review: Review, left_out: Collection[str]) -> tuple[str, ...]:
    """The files asked about, once `review` is shown. An edit that came before the question is no answer to it."""
    named = set(review.decisions.answers)
    for path, question in review.questions.items():
        named.add(path)
        for edits in question.options.values():
            named.update(edits)
    for reported in review.scan.findings:
        path = reported.finding.path
        # A warning about a hunk that the user staged must not bring in the rest of that file.
        if reported.blocks or path not in review.decisions.edits:
            named.add(path)
    return tuple(sorted(asked_so_far(state) | named.difference([""], left_out, state.dirty)))


def reapply_edits(repo: Repo, unstaged: Edits, old: Tree, new: Tree) -> Edits:
    """Edits to the files of `old`, made to those of `new` instead. A file in which the two overlap is omitted."""
    blobs = Blobs(repo)
    result: dict[str, Entry | None] = {}
    for path, entry in unstaged.items():
        if old.get(path) == new.get(path):
            result[path] = entry
            continue
        try:
            result[path] = transplanted(blobs, path, old.get(path), new.get(path), entry)
        except MergeError:
            continue
    blobs.save(result.values())
    return result


def require_untouched(dirty: Edits, needed: Collection[str]) -> None:
    if clashing := dirty.keys() & needed:
        raise MergeError(
            f"the merge needs files with uncommitted changes: {worktree.name_some(clashing)}. "
            "Commit or stash them first."
        )


def save_staged(repo: Repo, state: RunState, checkout: Checkout) -> str | None:
    """Keep what the user staged and then changed again in the working file, which a write would drop."""
    staged = checkout.index_id or worktree.capture(repo, list_tree(repo, state.written), index_only=True)
    by_user = diff_trees(repo, state.written, staged).edits
    changed_since = diff_trees(repo, checkout.tree_id, staged).edits
    if not state.writing and any(entry and path in changed_since for path, entry in by_user.items()):
        return save_edits(repo, state, staged)
    return None


def open_paths(review: Review) -> dict[str, Stages]:
    """The files that must stay unmerged in the index, so that a plain `git commit` refuses."""
    survey = review.plan.survey
    opened = {}
    waiting = (*review.scan.vetoes, *review.unconfirmed)
    for path in (*review.questions, *(reported.finding.path for reported in waiting)):
        if change := survey.files.get(path):
            opened[path] = change.stages or change.versions
        elif entry := survey.fork.get(path) or review.result.get(path):
            opened[path] = (survey.base.get(path), entry, survey.upstream.get(path))
    if review.scan.vetoes and not opened:
        # A veto on no file, such as a scanner's crash, still has to hold the commit back.
        opened = {path: change.versions for path, change in list(survey.files.items())[:1]}
    return opened
