"""The base for a queue in which upstream has absorbed a patch that later patches build on.

From git's base, the two tips then add rival versions of that code, and the rebased queue seems to lose upstream's.
With the absorbed patch in the base, the later patches are the fork's changes to it, as they were for `git rebase`.
"""

from collections.abc import Collection, Sequence

from merge_system.git import history
from merge_system.git.history import Touch
from merge_system.git.objects import Blobs, Entry, diff_trees, find_entry, throwaway_commit, write_tree
from merge_system.git.patches import upstream_twins
from merge_system.git.repo import Repo
from merge_system.history.rebased.find import Rebase
from merge_system.text.diff import is_binary
from merge_system.text.draft import merge_lines


def base_with_absorbed(repo: Repo, rebase: Rebase) -> str | None:
    """A commit that exists only for the scan. None where git's own base will do."""
    bases = [rebase.old_base] if rebase.old_base else history.merge_bases(repo, rebase.old, rebase.onto)
    if len(bases) != 1:
        return None
    base = bases[0]
    by_upstream = diff_trees(repo, base, rebase.onto).edits
    patches = rebase.patches(repo)
    built_on = {path: made for path, made in history.touches(repo, patches, by_upstream).items() if len(made) > 1}
    if not built_on:
        return rebase.old_base
    twins = upstream_twins(repo, rebase.onto, rebase.old, {patch.oid for patch in patches})
    blobs = Blobs(repo)
    edits = {}
    for path, touches in built_on.items():
        start, upstream = find_entry(repo, base, path), by_upstream[path]
        if upstream is None or not upstream.is_file or upstream == touches[0].new:
            continue
        if text := _with_absorbed(blobs, start, upstream, touches, twins):
            edits[path] = blobs.add(text, (start or upstream).mode)
    if not edits:
        return rebase.old_base
    blobs.save(edits.values())
    return throwaway_commit(repo, write_tree(repo, base, edits), base)


def _with_absorbed(
    blobs: Blobs, start: Entry | None, upstream: Entry, touches: Sequence[Touch], twins: Collection[str]
) -> bytes | None:
    """The file `start` with the patches that both sides have. None if there are none."""
    text, theirs, ours = (blobs.content(entry) for entry in (start, upstream, touches[0].new))
    if any(map(is_binary, (text, theirs, ours))):
        return None
    # The last patch has none that builds on it.
    for touch in reversed(touches[1:]):
        before, after = blobs.content(touch.old), blobs.content(touch.new)
        if touch.commit.oid not in twins and _applied(theirs, before, after) != theirs:
            continue
        # Where a side has taken the patch back, the other's keeping it must still be judged.
        if any(_applied(side, after, before) == side for side in (ours, theirs)):
            continue
        text = _applied(text, before, after) or text
    return None if text == blobs.content(start) else text


def _applied(text: bytes, before: bytes, after: bytes) -> bytes | None:
    """`text` with the change from `before` to `after`. None if that conflicts."""
    merged = merge_lines(before, after, text)
    return None if merged.regions else merged.render()
