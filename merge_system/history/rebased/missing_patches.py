"""Patches that a rebase has left out, and whose loss the account of changes does not veto.

In a merge, a lost rename, a lost move of a line or a lost comment at most warns. Here it shows that a patch is gone.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from merge_system.decide.review import LOSS_SCANNER, Review
from merge_system.git import history
from merge_system.git.attributes import with_attributes_of
from merge_system.git.history import Commit
from merge_system.git.merge import merge_on_base
from merge_system.git.objects import Blobs, diff_trees, difference, tree_ids
from merge_system.git.repo import Repo
from merge_system.git.worktree import name_some
from merge_system.history.rebased.find import Rebase
from merge_system.history.rebased.undone_patches import lines_of
from merge_system.plugin import Finding
from merge_system.scan.runner import Reported


def missing_patches(rebase: Rebase, review: Review, known: Sequence[Reported]) -> Iterator[Finding]:
    """`known` are the findings so far. A patch that changes a vetoed file is named by the report anyway."""
    survey = review.plan.survey
    differing = set(difference(survey.merged, review.result))
    for path in differing & survey.files.keys():
        differing.update(survey.files[path].names)
    patches = _without_copy(survey.repo, rebase, differing)
    if not patches:
        return
    losses = [item.finding for item in known if item.scanner == LOSS_SCANNER]
    vetoed = {finding.path for finding in losses if finding.severity == "veto"}
    warned = {finding.path for finding in losses if finding.loss == "fork"}
    with with_attributes_of(survey.repo, rebase.old, survey.fork, survey.blobs) as view:
        for patch in patches:
            paths = _lacking(view, patch, rebase, survey.merged_id)
            if not paths or paths & vetoed:
                continue
            # Where the account misses none of the patch's new lines, upstream has them in another place.
            if paths & warned or not _has_new_lines(survey.repo, survey.blobs, patch):
                yield _finding(patch, paths)


def _without_copy(repo: Repo, rebase: Rebase, paths: set[str]) -> list[Commit]:
    """The patches to `paths` that may have no copy in the new queue. Several can share a subject."""
    if not paths:
        return []
    old = history.authorships(repo, rebase.old, f"^{rebase.onto}")
    new = history.authorships(repo, rebase.result, f"^{rebase.onto}")
    fewer = Counter(patch.subject for patch in old.values()) - Counter(patch.subject for patch in new.values())
    patches = [patch for patch in reversed(rebase.patches(repo)) if old[patch.oid].subject in fewer]
    touching = {touch.commit for touches in history.touches(repo, patches, paths).values() for touch in touches}
    return [patch for patch in patches if patch in touching]


def _lacking(repo: Repo, patch: Commit, rebase: Rebase, merged_tree: str) -> set[str]:
    """The files in which git's merge of the two tips has the patch, and the rebased queue does not."""
    before, after, result, tip = tree_ids(repo, patch.parents[0], patch.oid, rebase.result, rebase.tip)

    def apply_to(tree: str) -> tuple[set[str], set[str]]:
        """The files that the patch changes there, and those in which it conflicts."""
        merged = merge_on_base(repo, before, after, tree)
        return set(diff_trees(repo, tree, merged.tree).edits), set(merged.stages)

    changed, conflicted = apply_to(result)
    paths = changed - conflicted
    if paths and tip != result:
        changed, conflicted = apply_to(tip)
        paths &= changed - conflicted
    if paths:
        changed, conflicted = apply_to(merged_tree)
        paths -= changed | conflicted
    return paths


def _has_new_lines(repo: Repo, blobs: Blobs, patch: Commit) -> bool:
    before: set[bytes] = set()
    after: set[bytes] = set()
    for [touch] in history.touches(repo, [patch]).values():
        before |= lines_of(blobs, touch.old)
        after |= lines_of(blobs, touch.new)
    return not after <= before


def _finding(patch: Commit, paths: set[str]) -> Finding:
    first, *others = sorted(paths)
    return Finding(
        first,
        f"the rebase left out a patch of the fork's, and what it did to {name_some(paths)} is lost",
        key=f"left out {patch.oid}",
        loss="fork",
        cause=f"the fork's {patch.describe()}",
        commit=patch.oid[:10],
        related=tuple(others),
    )
