"""What the arguments of `merge verify` name: a merge, a range of commits, or a rebase."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.review import LOSS_SCANNER, Review, with_waivers
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history
from merge_system.git.history import Commit
from merge_system.git.repo import Repo
from merge_system.git.tags import list_tags
from merge_system.history.rebased.find import QueueHistory, Rebase, UnknownOldTip
from merge_system.history.rebased.judge import rebase_subject
from merge_system.history.rebased.missing_patches import missing_patches
from merge_system.history.rebased.undone_patches import undone_patches
from merge_system.history.verify import Subject, before_waivers, commit_subject, require_parents, verify
from merge_system.history.verify_range import check_any_range, verify_range
from merge_system.plan.ranges import HOST_MERGE, read_range
from merge_system.plan.sides import merged_commits
from merge_system.scan.runner import Scan, identify, joined
from merge_system.system.progress import Progress

_MAIN_LINES = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")


class CommitRange(NamedTuple):
    start: str
    end: str


Target = Subject | CommitRange | Rebase


def find_target(repo: Repo, name: str, fork: str | None, upstream: str | None) -> Target:
    """`name` is a commit, or a range `BASE..HEAD`."""
    fork = repo.commit(fork) if fork else None
    upstream = repo.commit(upstream) if upstream else None
    if ".." in name:
        start, end = (part or "HEAD" for part in re.split(r"\.\.\.?", name, maxsplit=1))
        return _range_target(repo, repo.commit(start), end, fork, upstream)
    commit = history.read_commit(repo, repo.commit(name))
    if rebase := rebase_ending_in(repo, commit, name, fork, upstream):
        return rebase
    if not (fork or upstream) and HOST_MERGE.fullmatch(commit.subject):
        require_parents(repo, commit)
        return CommitRange(commit.parents[0], commit.oid)
    if name == "HEAD" and not (fork or upstream) and (main := _start_of_branch(repo, commit)):
        return _range_target(repo, main, name, None, None)
    return commit_subject(repo, commit, fork, upstream)


def rebase_ending_in(
    repo: Repo, commit: Commit, name: str = "HEAD", fork: str | None = None, upstream: str | None = None
) -> Rebase | None:
    """The rebase that made the queue of patches up to `commit`."""
    past = QueueHistory(repo, commit.oid, name, upstream)
    last = before_waivers(repo, commit)
    # A rebase ends in a merge if it keeps the queue's merges, or drops every patch and so leaves upstream's own.
    if len(merged_commits(last)) > 1 and not past.is_made_by_rebase(last.oid):
        return None
    if fork:
        return past.rebase_from(fork)
    rebase = past.last_rebase()
    return None if rebase is None or past.is_topic_branch(rebase.onto) else rebase


def _start_of_branch(repo: Repo, tip: Commit) -> str | None:
    """The main line, for a branch that ends in no merge. `merge waive` then finds what its range check found."""
    if len(merged_commits(before_waivers(repo, tip))) != 1:
        return None
    for name in _MAIN_LINES:
        if start := repo.find_commit(name):
            return None if history.is_ancestor(repo, tip.oid, start) else start
    return None


def _range_target(repo: Repo, start: str, name: str, fork: str | None, upstream: str | None) -> Target:
    """A rebased queue's range starts at its old tip, or at upstream."""
    end = repo.commit(name)
    if fork:
        if start != fork and (rebase := QueueHistory(repo, end, name, upstream or start).rebase_from(fork)):
            return rebase
        raise MergeError("a range names the fork itself, as its start. Leave out --fork.")
    past = QueueHistory(repo, end, name, upstream)
    is_upstreams = past.is_upstreams(start)
    if not is_upstreams and (rebase := past.rebase_from(start)):
        return rebase
    if past.onto is None:
        return _range_without_upstream(repo, start, end, name)
    shared = history.merge_bases(repo, start, end)
    if not shared or not history.is_ancestor(repo, shared[0], past.onto) or not past.is_queue_on(past.onto):
        return CommitRange(start, end)
    if rebase := past.last_rebase():
        return rebase
    # Some people call the fork's shared repository `upstream`, and then a branch on it is an ordinary pull request.
    is_fork = bool(upstream) or past.is_main_line()
    if end != past.onto and ((is_upstreams and is_fork) or past.has_waiver_for_rebase()):
        raise UnknownOldTip(end, past.onto)
    return CommitRange(start, end)


def _range_without_upstream(repo: Repo, start: str, end: str, name: str) -> Target:
    """No commit is known to be upstream's, so the range's start may be."""
    past = QueueHistory(repo, end, name, start)
    if rebase := past.last_rebase():
        return rebase
    # A main line whose commits were moved onto a release is a rebased fork, and no pull request.
    is_on_release = past.onto == start and past.is_main_line() and start in list_tags(repo).values()
    if is_on_release and past.is_queue_on(start) and past.has_patch_older_than(start):
        raise UnknownOldTip(end, start)
    return CommitRange(start, end)


def verify_target(
    repo: Repo, target: Target, upstream: str | None, config: Path | None, progress: Progress, runner: Runner
) -> Review:
    if isinstance(target, Subject):
        return verify(repo, target, find_config(repo, config, target.fork), progress, runner)
    if isinstance(target, CommitRange):
        return verify_range(repo, *target, upstream, find_config(repo, config, target.start), progress, runner)
    return _verify_rebase(repo, target, find_config(repo, config, target.old), progress, runner)


def _verify_rebase(repo: Repo, rebase: Rebase, config: ConfigSource, progress: Progress, runner: Runner) -> Review:
    subject = rebase_subject(repo, rebase)
    review = verify(repo, subject, config, progress, runner)
    # `merge --rebase` has judged each patch on its own, and its answers are not recorded for the whole queue.
    if all(run.commit != rebase.result for run in rebase.runs):
        undone = tuple(identify(LOSS_SCANNER, undone_patches(rebase, review)))
        missing = identify(LOSS_SCANNER, missing_patches(rebase, review, (*review.scan.findings, *undone)))
        lost = with_waivers(Scan((*undone, *missing)), subject.decisions)
        review = replace(review, scan=joined([review.scan, lost]))
    # Later work is checked as any range is. So is the whole of what may be a pull request that was brought up to date.
    start = rebase.onto if rebase.is_onto_main_line else rebase.result
    if start == rebase.tip:
        return review
    scan = check_any_range(
        repo, read_range(repo, start, rebase.tip, rebase.onto), review.scan, subject.decisions, config
    )
    return replace(review, scan=joined([review.scan, scan]))


def last_rebase_subject(repo: Repo, tree: str) -> Subject | None:
    """The current branch's last rebase, with `tree` as what has become of it since."""
    rebase = rebase_ending_in(repo, history.read_commit(repo, repo.commit("HEAD")))
    if rebase is None:
        return None
    return replace(rebase_subject(repo, rebase), trees=(rebase.result, rebase.result, tree))
