"""Judging a merge that anyone made."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.decisions import Decisions, combined
from merge_system.decide.gating import with_gates
from merge_system.decide.planning import plan_without_resolvers
from merge_system.decide.review import Review, cover_losses, judge, scan_tree, with_old_covers_redone, with_waivers
from merge_system.decide.upgrade import upgraded
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history, trailers
from merge_system.git.history import Commit
from merge_system.git.objects import Tree, diff_trees, edited
from merge_system.git.repo import Repo
from merge_system.plan.ranges import HOST_MERGE, Range, read_range
from merge_system.plan.sides import find_sides, merged_commits
from merge_system.plan.unmarked_syncs import unmarked_syncs
from merge_system.plugin import Unchecked
from merge_system.scan.range_markers import new_markers
from merge_system.scan.runner import Scan, identify, joined
from merge_system.system.progress import Progress, quiet

# The tag of a finding that the fork had before the merge. A sync stops for it, but it is no fault of that merge.
EARLIER_SYNC = "earlier-sync"

_MAIN_LINES = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")


class Subject(Struct, frozen=True):
    """A merge to judge. `trees` holds the merge's own result, then later states that may fix or harm it."""

    fork: str
    upstream: str
    trees: tuple[str, ...]
    decisions: Decisions = Decisions()


def recorded(*messages: str) -> Decisions:
    return combined(Decisions(*trailers.read(message)) for message in messages)


def with_earlier_waivers(review: Review) -> Review:
    """A finding that an earlier sync left behind stays waived, if one of the fork's commits has waived it."""
    inherited = {veto.id for veto in review.scan.vetoes if EARLIER_SYNC in veto.finding.tags}
    if not inherited:
        return review
    commits = review.plan.survey.history["fork"].commits
    waivers = recorded(*(commit.message for commit in commits)).waivers
    standing = Decisions(waivers={name: waivers[name] for name in inherited if name in waivers})
    return replace(review, scan=with_waivers(review.scan, standing))


def verify(
    repo: Repo, subject: Subject, config: ConfigSource, progress: Progress, runner: Runner, only: Collection[str] = ()
) -> Review:
    """With later trees, a finding counts only if every one of them still has it."""
    plan = plan_without_resolvers(repo, find_sides(repo, subject.fork, subject.upstream), config.parse(), progress)
    plan = replace(plan, only_scanners=only)
    progress("Scanning the result")

    def read_tree(revision: str) -> Tree:
        return edited(plan.survey.merged, diff_trees(repo, plan.survey.merged_id, revision).edits)

    own = read_tree(subject.trees[0])
    later = [read_tree(revision) for revision in dict.fromkeys(subject.trees[1:])]
    decisions = with_old_covers_redone(plan, subject.decisions, own)
    answers = plan.standing.answers | decisions.answers
    if later and answers:
        # What an answer dropped from the merge's own result stays covered when a later commit edits the file.
        exact = {path: item for path, item in answers.items() if item.result == trailers.fingerprint(own.get(path))}
        decisions = cover_losses(scan_tree(plan, own, []), exact, decisions)
    *earlier, final = later or [own]
    decisions = upgraded(plan, final, scan_tree(plan, final, []), decisions)
    scan = with_gates(plan, final, decisions, judge(plan, final, decisions, []), runner)
    scan = replace(scan, findings=tuple(item for item in scan.findings if EARLIER_SYNC not in item.finding.tags))
    if scan.findings:
        for tree in earlier:
            scan = _also_found_in(scan, with_gates(plan, tree, decisions, scan_tree(plan, tree, []), runner))
    return Review(plan, decisions, {}, final, final, scan)


def _also_found_in(scan: Scan, earlier: Scan) -> Scan:
    """`scan` without the findings that are wholly new since the tree of the `earlier` scan."""
    seen = {part for item in earlier.findings for part in item.part_ids}
    if any(scanner == "gates" for scanner, _ in earlier.unchecked):
        # A gate that did not run there cannot show that its finding came later.
        seen |= {part for item in scan.findings if item.scanner == "gates" for part in item.part_ids}
    return replace(scan, findings=tuple(item for item in scan.findings if seen.intersection(item.part_ids)))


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
    if not (fork or upstream) and HOST_MERGE.fullmatch(commit.subject):
        _require_parents(repo, commit)
        return verify_revision(repo, f"{commit.parents[0]}..{commit.oid}", None, None, config, progress, runner)
    if target == "HEAD" and not (fork or upstream) and (main := _start_of_branch(repo, commit)):
        return verify_revision(repo, f"{main}..{commit.oid}", None, None, config, progress, runner)
    subject = commit_subject(repo, commit, fork, upstream)
    return verify(repo, subject, find_config(repo, config, subject.fork), progress, runner)


def _start_of_branch(repo: Repo, tip: Commit) -> str | None:
    """The main line, for a branch that ends in no merge. `merge waive` then finds what its range check found."""
    if len(merged_commits(_before_waivers(repo, tip))) != 1:
        return None
    for name in _MAIN_LINES:
        if start := repo.find_commit(name):
            return None if history.is_ancestor(repo, tip.oid, start) else start
    return None


def _before_waivers(repo: Repo, commit: Commit) -> Commit:
    """A waiver that is given after a merge has a commit of its own."""
    while len(merged_commits(commit)) == 1 and trailers.values(commit.message, trailers.WAIVER):
        commit = history.read_commit(repo, commit.parents[0])
    return commit


def _require_parents(repo: Repo, commit: Commit) -> None:
    if not commit.parents and history.is_shallow(repo):
        raise MergeError("this shallow clone lacks the merge's parents. Run `git fetch --unshallow`.")


def commit_subject(repo: Repo, commit: Commit, fork: str | None = None, upstream: str | None = None) -> Subject:
    named = [repo.commit(name) if name else None for name in (fork, upstream)]
    if None in named:
        _require_parents(repo, commit)
        commit = _before_waivers(repo, commit)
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
    waivers: dict[str, trailers.Waiver] = {}
    for commit in later:
        own = recorded(commit.message).waivers
        is_old = any(waiver.parts is None for waiver in own.values())
        if is_old and history.list_commits(repo, "--ancestry-path", "--merges", "-1", commit.oid, f"^{merge}"):
            # It was given for a later merge, so here it holds only for a loss that its id is shown to name.
            own = {name: replace(waiver, parts=waiver.parts or ()) for name, waiver in own.items()}
        waivers |= own
    return Decisions(waivers=waivers)


def _verify_range(
    repo: Repo, start: str, end: str, upstream: str | None, config: ConfigSource, progress: Progress, runner: Runner
) -> Review:
    upstream_tip = repo.commit(upstream) if upstream else None
    found = read_range(repo, start, end, upstream_tip)
    waivers = _own_waivers(repo, found)
    syncs = _syncs_in_range(repo, found, start, end, upstream_tip, waivers)
    subjects = syncs or [Subject(found.base, end, (end,), waivers)]
    reviews = [verify(repo, subject, config, progress, runner) for subject in subjects]
    scan = joined([review.scan for review in reviews])
    scan = joined([scan, _check_any_range(repo, found, scan, waivers, config)])
    if not syncs and not found.upstream_tips:
        reason = "the range holds no merge; to have a squashed or rebased sync judged, fetch the remote `upstream`"
        scan = replace(scan, unchecked=(*scan.unchecked, ("three_way_diff", Unchecked("", reason))))
    return replace(_newest_sync(repo, subjects, reviews), scan=scan)


def _syncs_in_range(
    repo: Repo, found: Range, start: str, end: str, upstream_tip: str | None, waivers: Decisions
) -> list[Subject]:
    """Its merges, and the syncs that were squashed or rebased. What those brought is added to `found.brought`."""
    subjects = []
    for merge, fork, theirs, last in found.merges:
        decisions = _later_waivers(repo, merge.oid, end).then(recorded(merge.message))
        if theirs not in found.brought:
            # It merges a pull request, whose commits are the fork's own.
            decisions = waivers.then(decisions)
        subjects.append(Subject(fork, theirs, (merge.oid, last, end), decisions))
    if upstream_tip and not subjects:
        subjects.append(Subject(start, upstream_tip, (end,), waivers.then(_answers_in(repo, end))))
        found.brought.append(upstream_tip)
    else:
        for fork, theirs, trees in unmarked_syncs(repo, found):
            found.brought.append(theirs)
            subjects.append(Subject(fork, theirs, trees, waivers.then(_answers_in(repo, trees[0]))))
    return subjects


def _newest_sync(repo: Repo, subjects: Sequence[Subject], reviews: Sequence[Review]) -> Review:
    """The review whose files the report lists. A merge that only brings in a branch with a sync is passed over."""
    merges = {subject.trees[0] for subject in subjects}
    for review in reviews:
        merged_in = review.plan.survey.sides.upstream
        if not any(history.is_ancestor(repo, merge, merged_in) for merge in merges):
            return review
    return reviews[0]


def _answers_in(repo: Repo, commit: str) -> Decisions:
    return Decisions(recorded(history.read_commit(repo, commit).message).answers)


def _own_waivers(repo: Repo, found: Range) -> Decisions:
    """A squash or rebase copies upstream's messages, and a waiver that came from there does not count."""
    waivers = recorded(*(commit.message for commit in found.own_commits)).waivers
    if not waivers or not found.upstream_tips:
        return Decisions(waivers=waivers)
    theirs = history.list_commits(repo, *trailers.having(trailers.WAIVER), *found.upstream_tips, f"^{found.start}")
    copied = recorded(*(commit.message for commit in theirs)).waivers
    return Decisions(waivers={name: waiver for name, waiver in waivers.items() if name not in copied})


def _check_any_range(repo: Repo, found: Range, known: Scan, waivers: Decisions, config: ConfigSource) -> Scan:
    """What no range may do, sync or not: leave a conflict marker, or drop a marked or required line."""
    unchanged = Subject(found.base, found.base, (found.end,), waivers)
    review = verify(repo, unchanged, config, quiet, Runner(quiet), only=("scar_list", "config_retention"))
    # A sync in the range may have reported the same loss under another id, and may hold a waiver for that one.
    reported_paths = {item.finding.path for item in known.findings if item.scanner == "scar_list"}
    losses = [
        item for item in review.scan.findings if item.scanner != "scar_list" or item.finding.path not in reported_paths
    ]
    markers = identify("three_way_diff", new_markers(review.plan.survey, review.result, found))
    scan = Scan((*losses, *markers), review.scan.unchecked)
    return with_waivers(scan, waivers)
