"""Making the queue of a branch, also anew where the branch has moved, and saving one that is given up."""

import secrets
from itertools import takewhile

from msgspec.structs import replace

from merge_system.apply.ledger_records import record_abort
from merge_system.apply.rebase.replay import read_patches
from merge_system.apply.rebase.state import Queue, Replayed
from merge_system.apply.state import keep_commit
from merge_system.errors import MergeError
from merge_system.git.objects import tree_of
from merge_system.git.patches import copy_commit
from merge_system.git.repo import Repo
from merge_system.pipeline import Job
from merge_system.plan.sides import find_sides


def new_queue(job: Job, ref: str, branch: str) -> Queue:
    if job.sides.match:
        raise MergeError(
            "--rebase needs a fork that shares upstream's history and has its files at the top. "
            "This one holds a copy of upstream: merge it, with --squash if you want no merge commit."
        )
    repo, sides = job.repo, job.sides
    if job.config.parse().rewrites:
        raise MergeError("the config's `rewrites` change upstream's files, which --rebase leaves as they are.")
    if sides.redoes:
        raise MergeError(f"the undo of {sides.redoes[0][:10]} would be replayed as a patch. Merge, without --rebase.")
    patches, merges = read_patches(repo, sides.fork, sides.upstream)
    queue = Queue(secrets.token_hex(3), ref, branch, sides, job.config, tree_of(repo, sides.upstream), patches, merges)
    return replace(queue, gates=job.runner.has_gates, model=job.runner.may_consult)


def branch_tip(repo: Repo, queue: Queue) -> str:
    if queue.branch == "HEAD":
        return queue.sides.fork
    if tip := repo.find_commit(queue.branch):
        return tip
    raise MergeError(
        f"the branch {queue.branch_name} is gone. "
        f"To go on: git branch {queue.branch_name} {queue.sides.fork[:10]}; then `merge resume`."
    )


def carried_over(job: Job, queue: Queue, tip: str) -> Queue:
    """The queue of a branch that has moved. The patches that it still begins with stay as they were replayed."""
    repo = job.repo
    sides = find_sides(repo, tip, queue.sides.upstream)
    if sides.up_to_date:
        raise MergeError(f"{queue.branch_name} has moved, and now holds {queue.ref}. End this with `merge abort`.")
    fresh = new_queue(replace(job, sides=sides), queue.ref, queue.branch)
    fresh = replace(fresh, id=queue.id, gates=queue.gates, model=queue.model)
    done: tuple[Replayed, ...]
    if queue.ending or (queue.squashed and not set(queue.squashed) <= {patch.commit for patch in fresh.patches}):
        # The trees hold edits to the old result, or lack a patch that only a later one showed to be absorbed.
        done = ()
    else:
        pairs = takewhile(lambda pair: pair[0] == pair[1], zip(queue.patches, fresh.patches, strict=False))
        done = queue.done[: len(list(pairs))]
        fresh = replace(fresh, squashed=queue.squashed)
    fresh = replace(fresh, done=done)
    for run in queue.runs[len(fresh.runs) :]:
        record_abort(repo, run, run.written, "the branch moved")
    return fresh


def save_patches(repo: Repo, queue: Queue) -> str:
    """The patches as they were rebuilt, with what a person has made of them."""
    if queue.ending:
        return keep_commit(repo, queue.ending.tip)
    tip = queue.sides.upstream
    for patch, replayed in zip(queue.patches, queue.done, strict=False):
        if replayed.is_kept:
            tip = copy_commit(repo, patch.commit, replayed.tree, tip, sign=False)
    return keep_commit(repo, tip)
