"""A rebase is judged as the merge of the old tip and the new base, with the rebased queue as the result."""

from collections.abc import Iterator, Sequence

from merge_system.decide.decisions import Decisions
from merge_system.decide.review import Review
from merge_system.git import history, trailers
from merge_system.git.history import Commit
from merge_system.git.reflog import StoppedRebase
from merge_system.git.repo import Repo
from merge_system.git.trailers import Waiver
from merge_system.history.rebased.absorbed_base import base_with_absorbed
from merge_system.history.rebased.find import REBASE_TRAILER, Rebase
from merge_system.history.rebased.patches import PatchPairs
from merge_system.history.verify import Subject, later_waivers, recorded
from merge_system.scan.runner import Reported
from merge_system.text.display import count, one_line

_MAX_NAMED = 10


def rebase_subject(repo: Repo, rebase: Rebase) -> Subject:
    waivers = _waivers_in_ledger(rebase) | _waivers_in_queue(repo, rebase)
    decisions = later_waivers(repo, rebase.tip).then(Decisions(waivers=waivers))
    trees = (rebase.result, rebase.result, rebase.tip)
    return Subject(rebase.old, rebase.onto, trees, decisions, base_with_absorbed(repo, rebase))


def _waivers_in_ledger(rebase: Rebase) -> dict[str, Waiver]:
    """`merge --rebase` leaves the patches' messages as they are, so its decisions are only in the ledger."""
    waivers: dict[str, Waiver] = {}
    for run in rebase.runs:
        for item in run.operations:
            if item.kind == "waive":
                waivers[item.choice] = Waiver(item.choice, item.reason, item.path, item.name, item.parts)
    return waivers


def _waivers_in_queue(repo: Repo, rebase: Rebase) -> dict[str, Waiver]:
    """A rebase copies the waivers of earlier ones, and a pick copies upstream's. Neither kind counts."""
    own = _with_waivers(repo, rebase.tip, f"^{rebase.onto}")
    if not own:
        return {}
    copied = _with_waivers(repo, rebase.old, *rebase.upstream_tips, f"^{rebase.tip}")
    stale = {named for commit in copied for named in _named_waivers(commit)}
    waivers: dict[str, Waiver] = {}
    for commit in reversed(own):
        fresh = {name for name, _ in _named_waivers(commit) - stale}
        waivers |= {name: item for name, item in recorded(commit.message).waivers.items() if name in fresh}
    return waivers


def _with_waivers(repo: Repo, *selection: str) -> list[Commit]:
    return history.list_commits(repo, *trailers.having(trailers.WAIVER), *selection)


def _named_waivers(commit: Commit) -> set[tuple[str, str]]:
    """Each id with the rebase that it was given for, since a loss that happens again has the same id."""
    rebases = trailers.values(commit.message, REBASE_TRAILER) or [""]
    return {(name, rebase) for name in recorded(commit.message).waivers for rebase in rebases}


def describe_rebase(repo: Repo, rebase: Rebase, review: Review) -> Iterator[str]:
    """Remarks for the report: what was taken for each side, and which patches the vetoes concern."""
    old = history.read_commit(repo, rebase.old)
    yield one_line(f"Judged as a rebase onto {rebase.onto[:10]}. The old tip, {rebase.source}, is {old.describe()}.")
    if rebase.is_onto_guessed:
        yield "The new base is a guess: the commit below the replayed patches. If it is wrong, give --upstream REF."
    if rebase.old_base:
        yield f"The old queue stood on {rebase.old_base[:10]}, which the new base lacks. Only what follows is judged."
    if review.scan.vetoes:
        yield from _describe_patches(repo, rebase, review.scan.vetoes)


def _describe_patches(repo: Repo, rebase: Rebase, vetoes: Sequence[Reported]) -> Iterator[str]:
    """The dropped patches come first. One that was replayed is named only where a veto's cause names no patch."""
    patches = rebase.patches(repo)
    touches = history.touches(repo, patches, {veto.finding.path for veto in vetoes})
    copies = {old: new for new, old in PatchPairs(repo, rebase.old, rebase.tip).origins.items()}
    concerned = set()
    for veto in vetoes:
        is_named = bool(veto.commit) and any(patch.oid.startswith(veto.commit) for patch in patches)
        for touch in touches.get(veto.finding.path, ()):
            if touch.commit.oid not in copies or not is_named:
                concerned.add(touch.commit)
    named = [patch for patch in reversed(patches) if patch in concerned]
    named.sort(key=lambda patch: patch.oid in copies)
    for patch in named[:_MAX_NAMED]:
        fate = f"is now {copies[patch.oid][:10]}" if patch.oid in copies else "is not in the new queue"
        yield one_line(f"The patch {patch.oid[:10]} ({patch.subject}) changes a vetoed file, and {fate}.")
    if rest := named[_MAX_NAMED:]:
        yield f"{count(len(rest), 'more patch changes', 'more patches change')} a vetoed file."


def replayed_so_far(repo: Repo, stopped: StoppedRebase) -> str:
    """The old commit up to which a stopped rebase has dealt with every patch, counting the one that it stopped at."""
    patches = history.list_commits(repo, "--first-parent", stopped.old_tip, f"^{stopped.onto}")
    for patch in reversed(patches):
        if patch.oid.startswith(stopped.waiting):
            return patch.parents[0]
    return stopped.old_tip
