"""Judging a range of commits, such as a pull request: each sync in it, and what no range may do."""

from collections.abc import Sequence

from msgspec.structs import replace

from merge_system.config.settings import ConfigSource
from merge_system.decide.decisions import Decisions
from merge_system.decide.review import Review, with_waivers
from merge_system.gates.run_mode import Runner
from merge_system.git import history, trailers
from merge_system.git.repo import Repo
from merge_system.history.verify import Subject, later_waivers, recorded, verify
from merge_system.plan.ranges import Range, read_range
from merge_system.plan.unmarked_syncs import unmarked_syncs
from merge_system.plugin import Unchecked
from merge_system.scan.range_markers import new_markers
from merge_system.scan.runner import Scan, identify, joined
from merge_system.system.progress import Progress, quiet


def verify_range(
    repo: Repo, start: str, end: str, upstream: str | None, config: ConfigSource, progress: Progress, runner: Runner
) -> Review:
    upstream_tip = repo.commit(upstream) if upstream else None
    found = read_range(repo, start, end, upstream_tip)
    waivers = _own_waivers(repo, found)
    syncs = _syncs_in_range(repo, found, start, end, upstream_tip, waivers)
    subjects = syncs or [Subject(found.base, end, (end,), waivers)]
    reviews = [verify(repo, subject, config, progress, runner) for subject in subjects]
    scan = joined([review.scan for review in reviews])
    scan = joined([scan, check_any_range(repo, found, scan, waivers, config)])
    if not syncs and not found.upstream_tips:
        reason = (
            "the range holds no merge; to have a squashed or rebased sync judged, fetch the remote `upstream`, "
            "or name the tip from before the rebase with --fork"
        )
        scan = replace(scan, unchecked=(*scan.unchecked, ("three_way_diff", Unchecked("", reason))))
    return replace(_newest_sync(repo, subjects, reviews), scan=scan)


def _syncs_in_range(
    repo: Repo, found: Range, start: str, end: str, upstream_tip: str | None, waivers: Decisions
) -> list[Subject]:
    """Its merges, and the syncs that were squashed or rebased. What those brought is added to `found.brought`."""
    subjects = []
    for merge, fork, theirs, last in found.merges:
        decisions = later_waivers(repo, merge.oid, end).then(recorded(merge.message))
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


def check_any_range(repo: Repo, found: Range, known: Scan, waivers: Decisions, config: ConfigSource) -> Scan:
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
