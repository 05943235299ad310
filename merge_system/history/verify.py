"""Judging a merge that anyone made."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import ConfigSource
from merge_system.decide.claims import without_unconfirmed
from merge_system.decide.decisions import Decisions, combined
from merge_system.decide.gating import with_gates
from merge_system.decide.review import Review, cover_losses, judge, scan_tree, with_old_covers_redone, with_waivers
from merge_system.decide.upgrade import upgraded
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history, trailers
from merge_system.git.history import Commit
from merge_system.git.objects import Tree, diff_trees, edited
from merge_system.git.repo import Repo
from merge_system.plan.copies import Given
from merge_system.plan.sides import merged_commits, sides_of_merge
from merge_system.scan.look_ahead import end_look_ahead, offer_look_ahead
from merge_system.scan.runner import Scan
from merge_system.system.progress import Progress

# The tag of a finding that the fork had before the merge. A sync stops for it, but it is no fault of that merge.
EARLIER_SYNC = "earlier-sync"


class Subject(Struct, frozen=True):
    """A merge to judge. `trees` holds the merge's own result, then later states that may fix or harm it.

    `base` is where the fork's own changes start, if that is not where it parts from upstream.
    `given` has --prefix and --base, for a merge into a copy of upstream that does not record them.
    """

    fork: str
    upstream: str
    trees: tuple[str, ...]
    decisions: Decisions = Decisions()
    base: str | None = None
    given: Given | None = None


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
    sides = sides_of_merge(repo, subject.fork, subject.upstream, subject.trees[0], subject.given)
    if subject.base:
        sides = replace(sides, squashed=subject.base)
    from merge_system.decide.planning import plan_without_resolvers  # slow to import, and an open run needs none of it

    plan = plan_without_resolvers(repo, sides, config.parse(), progress)
    plan = replace(plan, only_scanners=only)
    offer_look_ahead(plan.survey)
    progress("Scanning the result")

    def read_tree(revision: str) -> Tree:
        return edited(plan.survey.merged, diff_trees(repo, plan.survey.merged_id, revision).edits)

    own = read_tree(subject.trees[0])
    later = [read_tree(revision) for revision in dict.fromkeys(subject.trees[1:])]
    decisions = with_old_covers_redone(plan, without_unconfirmed(subject.decisions), own)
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
    end_look_ahead(plan.survey.scan_memo)
    if subject.base:
        # That base may exist only for the scan, and the report would explain it as a squashed sync.
        shown = replace(plan.survey.sides, squashed=None, true_base=None)
        plan = replace(plan, survey=replace(plan.survey, sides=shown))
    return Review(plan, decisions, {}, final, final, scan)


def _also_found_in(scan: Scan, earlier: Scan) -> Scan:
    """`scan` without the findings that are wholly new since the tree of the `earlier` scan."""
    seen = {part for item in earlier.findings for part in item.part_ids}
    if any(scanner == "gates" for scanner, _ in earlier.unchecked):
        # A gate that did not run there cannot show that its finding came later.
        seen |= {part for item in scan.findings if item.scanner == "gates" for part in item.part_ids}
    return replace(scan, findings=tuple(item for item in scan.findings if seen.intersection(item.part_ids)))


def before_waivers(repo: Repo, commit: Commit) -> Commit:
    """A waiver that is given after a merge has a commit of its own."""
    while len(merged_commits(commit)) == 1 and trailers.values(commit.message, trailers.WAIVER):
        commit = history.read_commit(repo, commit.parents[0])
    return commit


def require_parents(repo: Repo, commit: Commit) -> None:
    if not commit.parents and history.is_shallow(repo):
        raise MergeError("this shallow clone lacks the merge's parents. Run `git fetch --unshallow`.")


def commit_subject(repo: Repo, commit: Commit, fork: str | None = None, upstream: str | None = None) -> Subject:
    named = [repo.commit(name) if name else None for name in (fork, upstream)]
    if None in named:
        require_parents(repo, commit)
        commit = before_waivers(repo, commit)
        if len(merged_commits(commit)) != 2:
            raise MergeError(
                f"{commit.oid[:10]} is not a merge of two commits. "
                "Name a merge or a range BASE..HEAD, or give both --fork and --upstream. "
                "After a rebase, --fork names the tip from before it."
            )
    unnamed = iter(repo.commit(parent) for parent in merged_commits(commit) if parent not in named)
    fork, upstream = (oid or next(unnamed) for oid in named)
    return Subject(fork, upstream, (commit.oid,), later_waivers(repo, commit.oid).then(recorded(commit.message)))


def later_waivers(repo: Repo, merge: str, tip: str = "HEAD") -> Decisions:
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
