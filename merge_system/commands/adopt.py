"""`merge adopt`: take over a sync that was made in a worktree, whole or file by file."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from merge_system.apply.branch_move import LedgerNote, Move, make_move, require_no_move, tree_with
from merge_system.apply.post_merge import check_move
from merge_system.apply.run import Request, open_state, require_no_run
from merge_system.apply.state import exclusive
from merge_system.apply.transplant import transplanted
from merge_system.apply.user_edits import read_checkout
from merge_system.commands.discard import open_worktree
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.commands.sync import sync
from merge_system.commands.undo_path import vetoes_added_by
from merge_system.commands.verify import verify
from merge_system.config.settings import CONFIG_PATH, find_config
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git import history, worktree
from merge_system.git.hooks import run_post_merge_hook
from merge_system.git.objects import Edits, Tree, diff_trees, difference, edited, list_tree
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation, RunId
from merge_system.plan.sides import Sides
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Reported
from merge_system.text.display import one_line


def adopt(session: Session, folder: Path) -> Outcome:
    """The worktree's merge, with any commit made there since. It is verified first, whoever committed it."""
    repo, linked = session.repo, open_worktree(session.repo, folder)
    require_no_move(repo)
    inside = session.in_checkout(linked).with_gates("continue")
    if inside.open_state():
        raise MergeError(f"the merge in {folder} is not committed. Finish it there with `merge resume`, or name files.")
    remarks: tuple[str, ...] = ()
    if dirty := diff_trees(linked, "HEAD", worktree.capture(linked, list_tree(linked, "HEAD"))).edits:
        remarks = (f"Left out, and kept in {folder}: uncommitted changes to {worktree.name_some(dirty)}.",)
    tip, head = linked.commit("HEAD"), repo.commit("HEAD")
    if history.is_ancestor(repo, tip, head):
        raise MergeError(f"this branch already has all that is in {folder}. `merge discard` removes it.")
    start = _start_of(repo, linked)
    if not session.config and (repo.cwd / CONFIG_PATH).exists():
        inside = replace(inside, config=repo.cwd / CONFIG_PATH)
    checked = verify(inside, f"{start}..{tip}")
    if checked.exit_status:
        return replace(checked, remarks=(*remarks, "Nothing was adopted."))
    if start != head:
        merged = sync(session, Request(tip[:10], f"Adopt the sync in {folder.name}", upstream=tip), [])
        return replace(merged, remarks=(*remarks, *merged.remarks))
    if failure := _fast_forward(session, head, tip):
        return replace(checked, stage="rolled_back", commit=None, ref=str(folder), remarks=(*remarks, failure))
    return replace(checked, stage="committed", commit=tip, ref=str(folder), remarks=remarks)


def _start_of(repo: Repo, linked: Repo) -> str:
    bases = history.merge_bases(repo, "HEAD", linked.commit("HEAD"))
    if not bases:
        raise MergeError(f"this branch shares no history with {linked.cwd}. Check out the one that it was made from.")
    return bases[0]


def _fast_forward(session: Session, head: str, tip: str) -> str:
    """Returns why the `after_merge` check rolled it back, if it did."""
    repo = session.repo
    with exclusive(repo):
        require_no_run(repo)
        config = find_config(repo, session.config)
        move = Move("`merge adopt`", head, tip, check=config if config.parse().after_merge else None)
        make_move(repo, move)
        run_post_merge_hook(repo, squash=False)
        return check_move(repo, move, session.runner)


def adopt_files(session: Session, folder: Path, names: Sequence[list[str]]) -> tuple[str, list[str], list[Reported]]:
    """An ordinary commit, so the next sync still brings the rest. Returns it, its files, and what they break."""
    repo, linked = session.repo, open_worktree(session.repo, folder)
    review = _review_worktree(session, linked)
    survey = review.plan.survey
    chosen = _chosen_changes(review, names, folder)
    _require_staged(linked, chosen, folder)
    with exclusive(repo):
        require_no_run(repo)
        head, before = list_tree(repo, "HEAD"), repo.commit("HEAD")
        wanted = {}
        for path, new in chosen.items():
            wanted[path] = transplanted(survey.blobs, path, survey.fork.get(path), new, head.get(path))
        edits = difference(head, edited(head, wanted))
        if not edits:
            raise MergeError("this branch already has those files as the worktree has them.")
        survey.blobs.save(edits.values())
        target = tree_with(repo, edits)
        vetoes = vetoes_added_by(session, survey.sides.fork, survey.sides.upstream, target)
        # The scanners take upstream's changes that are not adopted for losses, but the next sync brings them.
        broken = [veto for veto in vetoes if not veto.finding.loss]
        subject = f"Adopt {one_line(worktree.name_some(edits))} from the sync with {survey.sides.upstream[:10]}"
        note = _ledger_note(survey.sides, head, edits, subject)
        make_move(repo, Move("`merge adopt`", before, target, subject, notes=(note,)))
        return repo.commit("HEAD"), sorted(edits), broken


def _review_worktree(session: Session, linked: Repo) -> Review:
    """Its open run, or else its commits. No gate is run."""
    inside = session.in_checkout(linked).with_gates("recall")
    start = _start_of(session.repo, linked)
    if not inside.open_state():
        return verify(inside, f"{start}..{linked.commit('HEAD')}").review
    outcome = status(inside)
    assert outcome is not None
    return outcome.review


def _require_staged(linked: Repo, chosen: Edits, folder: Path) -> None:
    state = open_state(linked)
    if state is None:
        return
    if unstaged := read_checkout(linked, state).left_out.keys() & chosen.keys():
        raise MergeError(
            f"{worktree.name_some(unstaged)} has unstaged changes in {folder}. Stage them there, or take them back."
        )


def _chosen_changes(review: Review, names: Sequence[list[str]], folder: Path) -> Edits:
    """What the sync does to the named files and folders."""
    changes = difference(review.plan.survey.fork, review.result)
    named: list[str] = []
    for readings in names:
        paths = _paths_under(changes, readings)
        if not paths:
            raise MergeError(f"the sync in {folder} does not change {readings[-1]}.")
        named += paths
    chosen = list(named)
    for path in named:
        # A renamed file must leave its old place as it comes to its new one.
        if file := review.plan.files.get(path):
            chosen += [name for name in file.change.names if name in changes]
    unsettled = {*review.questions, *(veto.finding.path for veto in review.scan.vetoes)}
    if held := unsettled.intersection(chosen):
        raise MergeError(f"{worktree.name_some(held)} still has a question or a veto in {folder}.")
    return {path: changes[path] for path in chosen}


def _paths_under(changes: Edits, readings: list[str]) -> list[str]:
    """For the first reading of a typed name that matches any."""
    for name in readings:
        if paths := [path for path in changes if name in (".", path) or path.startswith(f"{name}/")]:
            return paths
    return []


def _ledger_note(sides: Sides, head: Tree, edits: Edits, subject: str) -> LedgerNote:
    operations = []
    for path, entry in edits.items():
        operations.append(Operation("answer", "person", "", path, "adopt", before=head.get(path), after=entry))
    operations.append(Operation("apply", "person", reason=subject))
    return LedgerNote(RunId("", sides.upstream[:10], sides.fork, sides.upstream), tuple(operations))
