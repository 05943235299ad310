"""The queue as reports show it."""

from collections.abc import Iterator

from msgspec.structs import replace

from merge_system.apply.rebase.state import Queue
from merge_system.git import history
from merge_system.git.patches import same_diffs
from merge_system.git.repo import Repo
from merge_system.git.worktree import name_some
from merge_system.plan.syncs import upstream_branches
from merge_system.report.outcome import Outcome
from merge_system.report.patches import Asked, PatchView, queue_view
from merge_system.text.display import count


def position_of(queue: Queue) -> str:
    if not queue.waiting:
        return "The check of the result against the old tip"
    patch = queue.waiting[0]
    return f"Patch {len(queue.done) + 1} of {len(queue.patches)}: {patch.subject} ({patch.commit[:10]})"


def in_queue(repo: Repo, queue: Queue, outcome: Outcome) -> Outcome:
    """`outcome`, as that of the queue's next patch, or of the whole."""
    patches = _patch_views(repo, queue)
    if queue.waiting and outcome.review.questions:
        questions = outcome.review.questions.values()
        asked = [Asked(question.path, question.file.reason, question.recommended) for question in questions]
        index = len(queue.done)
        patches[index] = replace(patches[index], status="question", questions=asked)
    is_over = outcome.stage in ("planned", "committed", "rolled_back", "recovered", "up_to_date")
    view = queue_view(patches, "" if is_over else position_of(queue), is_plan=outcome.stage == "planned")
    remarks = list(outcome.remarks)
    if queue.merges and is_over:
        remarks.append(f"Left out: {count(len(queue.merges), 'merge commit')}, in which nothing was resolved.")
    if outcome.stage in ("planned", "committed"):
        remarks += _describe_upstreams_patches(repo, queue)
    if view.stops:
        remarks.append("The plan goes on past each question with the answer that it assumes, and judges that result.")
    return replace(outcome, ref=queue.ref, series=view, remarks=tuple(remarks))


def _describe_upstreams_patches(repo: Repo, queue: Queue) -> Iterator[str]:
    """A fork that moves on from a release branch has that branch's own commits below its patches."""
    tips = upstream_branches(repo, queue.config)
    if not tips:
        return
    own = {commit.oid for commit in history.commits_between(repo, queue.sides.fork, queue.sides.upstream, *tips)}
    replayed = zip(queue.patches, queue.done, strict=False)
    kept = [patch.commit[:10] for patch, done in replayed if done.is_kept and patch.commit not in own]
    if kept:
        yield (
            f"The queue keeps {count(len(kept), 'commit')} from another branch of upstream's: {name_some(kept)}. "
            f"To drop any, once the rebase has ended: git rebase -i {queue.sides.upstream[:10]}"
        )


def _patch_views(repo: Repo, queue: Queue) -> list[PatchView]:
    trees = [queue.start, *(replayed.tree for replayed in queue.done)]
    kept = [index for index, replayed in enumerate(queue.done) if replayed.is_kept]
    old = [(queue.patches[index].before, queue.patches[index].after) for index in kept]
    new = [(trees[index], trees[index + 1]) for index in kept]
    is_same = dict(zip(kept, same_diffs(repo, old, new), strict=True))
    views = []
    for index, patch in enumerate(queue.patches):
        view = PatchView(index + 1, patch.commit, patch.subject, "waiting")
        if index < len(queue.done):
            replayed = queue.done[index]
            view = replace(view, status=replayed.status, reason=replayed.reason, questions=replayed.asked)
        if index in is_same:
            new_commit = queue.ending.commits[index] if queue.ending else None
            view = replace(view, changed=not is_same[index], new_commit=new_commit)
        views.append(view)
    return views
