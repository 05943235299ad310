"""Judging a merge that anyone made."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from merge_system import trailers
from merge_system.config import ConfigSource, find_config
from merge_system.decide.decisions import Decisions, combined
from merge_system.errors import MergeError
from merge_system.gates.runner import Runner
from merge_system.gating import with_gates
from merge_system.git import history
from merge_system.git.history import Commit
from merge_system.git.objects import diff_trees, edited
from merge_system.git.repo import Repo
from merge_system.pipeline import Progress, Review, cover_losses, judge, plan_merge, scan_tree
from merge_system.plan.sides import find_sides, merged_commits
from merge_system.plugin import Unchecked
from merge_system.scan.host import joined

# The subject of the commit that GitHub makes to test a pull request.
_HOST_MERGE = re.compile(r"Merge [0-9a-f]{40,64} into [0-9a-f]{40,64}")


class Subject(Struct, frozen=True):
    """A merge to judge. `trees` holds the merge's own result, then later states that may mend or harm it."""

    fork: str
    upstream: str
    trees: tuple[str, ...]
    decisions: Decisions = Decisions()


def recorded(*messages: str) -> Decisions:
    return combined(Decisions(*trailers.read(message)) for message in messages)


def verify(
    repo: Repo, subject: Subject, config: ConfigSource, progress: Progress, runner: Runner, only: Collection[str] = ()
) -> Review:
    """With later trees, a finding counts only if every one of them still has it."""
    plan = plan_merge(repo, find_sides(repo, subject.fork, subject.upstream), config.parse(), progress, settle=False)
    plan = replace(plan, only_scanners=only)
    progress("Scanning the result")
    survey, decisions = plan.survey, subject.decisions
    own, *later = (
        edited(survey.merged, diff_trees(repo, survey.merged_id, tree).edits)
        for tree in (subject.trees[0], *dict.fromkeys(subject.trees[1:]))
    )
    answers = plan.standing.answers | decisions.answers
    if later and answers:
        exact = {p: answer for p, answer in answers.items() if answer.result == trailers.fingerprint(own.get(p))}
        decisions = cover_losses(scan_tree(plan, own, []), exact, decisions)
    *earlier, final = later or [own]
    scan = with_gates(plan, final, decisions, judge(plan, final, decisions, []), runner)
    for tree in earlier if scan.findings else ():
        before = with_gates(plan, tree, decisions, scan_tree(plan, tree, []), runner)
        seen = {reported.id for reported in before.findings}
        if any(scanner == "gates" for scanner, _ in before.unchecked):
            # A gate that did not run there cannot show that its finding came later.
            seen |= {reported.id for reported in scan.findings if reported.scanner == "gates"}
        scan = replace(scan, findings=tuple(reported for reported in scan.findings if reported.id in seen))
    return Review(plan, decisions, {}, final, final, scan)


def verify_revision(
    repo: Repo,
    target: str,
    fork: str | None,
    upstream: str | None,
    config: Path | None,
    progress: Progress,
    runner: Runner,
) -> Review:
    """`target` is a commit, or a range `BASE..HEAD`."""
    if ".." in target:
        if fork:
            raise MergeError("a range names the fork itself, as its start. Leave out --fork.")
        start, end = (repo.commit(name or "HEAD") for name in re.split(r"\.\.\.?", target, maxsplit=1))
        return _verify_range(repo, start, end, upstream, find_config(repo, config, start), progress, runner)
    commit = history.read_commit(repo, repo.commit(target))
    if not (fork or upstream) and _HOST_MERGE.fullmatch(commit.subject):
        _require_parents(repo, commit)
        return verify_revision(repo, f"{commit.parents[0]}..{commit.oid}", None, None, config, progress, runner)
    subject = commit_subject(repo, commit, fork, upstream)
    return verify(repo, subject, find_config(repo, config, subject.fork), progress, runner)


def _require_parents(repo: Repo, commit: Commit) -> None:
    if not commit.parents and history.is_shallow(repo):
        raise MergeError("this shallow clone lacks the merge's parents. Run `git fetch --unshallow`.")


def commit_subject(repo: Repo, commit: Commit, fork: str | None = None, upstream: str | None = None) -> Subject:
    named = [repo.commit(name) if name else None for name in (fork, upstream)]
    if None in named:
        _require_parents(repo, commit)
        while len(merged_commits(commit)) == 1 and trailers.values(commit.message, trailers.WAIVER):
            commit = history.read_commit(repo, commit.parents[0])  # a waiver given after the merge
        if len(merged_commits(commit)) != 2:
            raise MergeError(
                f"{commit.oid[:10]} is not a merge of two commits. "
                "Name a merge or a range BASE..HEAD, or give both --fork and --upstream."
            )
    unnamed = iter(repo.commit(parent) for parent in merged_commits(commit) if parent not in named)
    fork, upstream = (oid or next(unnamed) for oid in named)
    return Subject(fork, upstream, (commit.oid,), _later_waivers(repo, commit.oid).then(recorded(commit.message)))


def _later_waivers(repo: Repo, merge: str, tip: str = "HEAD") -> Decisions:
    """Only a commit that follows the merge can waive for it, so upstream cannot switch off a check."""
    if not repo.find_commit(tip):
        return Decisions()
    selection = ("--ancestry-path", "--no-merges", *trailers.having(trailers.WAIVER))
    later = history.list_commits(repo, *selection, tip, f"^{merge}")
    return Decisions(waivers=recorded(*(commit.message for commit in later)).waivers)


class _Found(NamedTuple):
    merge: Commit
    fork: str
    upstream: str
    last_before_next: str


def _verify_range(
    repo: Repo, start: str, end: str, upstream: str | None, config: ConfigSource, progress: Progress, runner: Runner
) -> Review:
    commits = {commit.oid: commit for commit in history.list_commits(repo, end, f"^{start}")}
    if not history.merge_bases(repo, start, end):
        find_sides(repo, start, end)  # raises, naming the cause
    if not commits:
        raise MergeError(
            f"the range is empty, because its start already holds {end[:10]}. "
            "Start it at the commit before the sync, or name the merge itself."
        )
    upstream_tip = repo.commit(upstream) if upstream else None
    found = list(_merges_on_fork(repo, commits, start, end, upstream_tip))
    subjects = [
        Subject(
            fork, theirs, (merge.oid, last, end), _later_waivers(repo, merge.oid, end).then(recorded(merge.message))
        )
        for merge, fork, theirs, last in found
    ]
    if not subjects:
        # Without a merge, the only upstream to hold the range against is one that the user names.
        sides = (start, upstream_tip) if upstream_tip else (history.merge_bases(repo, start, end)[0], end)
        subjects = [Subject(*sides, (end,), recorded(history.read_commit(repo, end).message))]
    reviews = [verify(repo, subject, config, progress, runner) for subject in subjects]
    scan = joined([review.scan for review in reviews])
    if not found and not upstream_tip:
        notice = Unchecked("", "the range holds no merge; for a squashed or rebased sync, name --upstream")
        scan = replace(scan, unchecked=(*scan.unchecked, ("three_way_diff", notice)))
    # The report's files are those of the newest sync, not of a merge that only wraps the branch.
    wrapped = {item.merge.oid for item in found}
    syncs = (r for r in reviews if not any(history.is_ancestor(repo, m, r.plan.survey.sides.upstream) for m in wrapped))
    return replace(next(syncs, reviews[0]), scan=scan)


def _merges_on_fork(
    repo: Repo, commits: dict[str, Commit], start: str, end: str, upstream: str | None
) -> Iterator[_Found]:
    """The merges along the fork's own lines of history, newest first. Upstream's own are left out."""
    mainline = set(repo.text("rev-list", "--first-parent", start).split())
    waiting, seen = [(end, end)], set()
    while waiting:
        oid, last = waiting.pop()
        if oid in seen or oid not in commits:
            continue
        seen.add(oid)
        parents = merged_commits(commits[oid])
        if len(parents) < 2:
            waiting += [(parent, last) for parent in parents]
            continue
        if len(parents) > 2:
            raise MergeError(f"{oid[:10]} merges more than two commits, which cannot be verified.")
        fork, theirs = parents
        if theirs in mainline and fork in commits:
            fork, theirs = theirs, fork
        yield _Found(commits[oid], fork, repo.commit(theirs), last)
        if theirs in commits and _is_fork_branch(repo, theirs, start, mainline, upstream):
            waiting.append((theirs, theirs))
        waiting.append((fork, fork))


def _is_fork_branch(repo: Repo, tip: str, start: str, mainline: set[str], upstream: str | None) -> bool:
    """A pull request's branch grows from the fork's main line. In doubt it counts as one, and is checked."""
    if upstream:
        return not history.is_ancestor(repo, tip, upstream)
    if any(branch.startswith("upstream/") for branch in history.remote_branches_with(repo, tip)):
        return False
    return not mainline.isdisjoint(history.merge_bases(repo, start, tip))
