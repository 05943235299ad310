"""`merge delta` on a queue of patches: each is replayed on upstream as `--rebase` would, but with git alone."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from merge_system.apply.rebase.replay import Replayer, apply_patch, merging_as, read_patches
from merge_system.apply.rebase.state import Patch, Queue, Replayed
from merge_system.commands.session import Session
from merge_system.config.settings import ConfigSource
from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.git.diff_stats import file_stats
from merge_system.git.merge import GitMerge, Stages
from merge_system.git.objects import Blobs, Entry, tree_of, write_tree
from merge_system.git.repo import Repo
from merge_system.history.delta.absorbed import Absorbed, UptakeCheck
from merge_system.history.delta.inventory import Delta, is_within
from merge_system.history.delta.patches import PatchItem
from merge_system.plan.sides import Sides
from merge_system.plan.survey import take_survey
from merge_system.text.diff import is_binary
from merge_system.text.draft import merge_lines

# Each patch takes a merge of its own.
_MAX_PATCHES = 500

_Fate = tuple[Absorbed, Sequence[str]]
"""How much of a patch upstream has, and the files in which it conflicts."""


def with_patches(session: Session, delta: Delta, config: ConfigSource) -> Delta:
    """Unchanged for a fork that merges or copies upstream. Call this on a scratch view of the repository."""
    sides = delta.sides
    if delta.syncs or sides.true_base or sides.match or sides.redoes:
        return delta
    try:
        items = _read_queue(session, delta, config)
    except MergeError as error:
        return replace(delta, unchecked=[*delta.unchecked, f"the patches are not listed: {str(error).rstrip('.')}"])
    wanted = []
    for item in items:
        if is_within(delta.paths, [name for file in item.files for name in (file.path, file.old_path)]):
            wanted.append(item)
    return replace(delta, patches=wanted)


def _read_queue(session: Session, delta: Delta, config: ConfigSource) -> list[PatchItem]:
    repo, sides = session.repo, delta.sides
    commits = {commit.oid: commit for commit in history.commits_between(repo, sides.fork, sides.upstream)}
    if len(commits) > _MAX_PATCHES:
        raise MergeError(f"the fork has over {_MAX_PATCHES} commits")
    patches, _ = read_patches(repo, sides.fork, sides.upstream)
    stats = file_stats(repo, [patch.commit for patch in patches])
    items = [PatchItem(commits[patch.commit], stats[patch.commit]) for patch in patches]
    if sides.up_to_date:
        return items
    queue = Queue("", "", "", sides, config, tree_of(repo, sides.upstream), patches)
    shared = {*delta.agreed}
    for item in delta.whole.items:
        if item.absorbed != "no":
            shared.update(item.change.names)
    fates = _replay(session, queue, shared)
    return [replace(item, absorbed=fate[0], conflicts=fate[1]) for item, fate in zip(items, fates, strict=True)]


def _replay(session: Session, queue: Queue, shared: Collection[str]) -> Iterator[_Fate]:
    """`shared` are the files of which upstream has some of the fork's change."""
    repo = session.repo
    replayer = Replayer(repo, queue, session.progress)
    conflicts: dict[str, list[str]] = {}
    with merging_as(repo, queue.sides.fork) as view:
        while (queue := replayer.until_conflict(queue)).waiting:
            patch = queue.waiting[0]
            if replayer.standing_twin(patch):
                # Upstream took the patch, and has changed its lines since.
                queue = queue.then(replayer.absorbed(patch, queue.tree))
                continue
            merged = apply_patch(view, patch, queue.tree)
            conflicts[patch.commit] = sorted(merged.stages)
            queue = queue.then(Replayed(_as_the_patch_has_it(repo, merged), "applied"))
    before = queue.start
    for patch, replayed in zip(queue.patches, queue.done, strict=True):
        absorbed: Absorbed = "no"
        if replayed.status == "absorbed":
            absorbed = "wholly"
        elif any(path in shared for path in patch.paths) and _is_partly_in(repo, patch, before, queue.sides):
            absorbed = "partly"
        yield absorbed, conflicts.get(patch.commit, [])
        before = replayed.tree


def _as_the_patch_has_it(repo: Repo, merged: GitMerge) -> str:
    """The tree with each conflict settled for the patch, so that later patches do not conflict merely for its sake."""
    blobs = Blobs(repo)
    edits = {path: _patch_side(blobs, stages) for path, stages in merged.stages.items()}
    blobs.save(edits.values())
    return write_tree(repo, merged.tree, edits)


def _patch_side(blobs: Blobs, stages: Stages) -> Entry | None:
    _, own, theirs = stages
    if not (own and theirs and own.is_file and theirs.is_file):
        return own
    texts = [blobs.content(entry) for entry in stages]
    if any(map(is_binary, texts)):
        return own
    return blobs.add(merge_lines(*texts).render(lambda region: region.fork), own.mode)


def _is_partly_in(repo: Repo, patch: Patch, tree: str, sides: Sides) -> bool:
    """Whether `tree`, on which the patch is to be applied, has some of its changes."""
    survey = take_survey(repo, Sides(patch.commit, sides.upstream, (patch.parent,)), (patch.before, tree))
    if any(survey.fork.get(path) == survey.upstream.get(path) for path in patch.paths):
        return True
    check = UptakeCheck(survey)
    changes = [change for change in survey.files.values() if change.changed_by("fork")]
    return any(check.uptake(change, check.edit(change)).absorbed != "no" for change in changes)
