"""`merge undo --path`: take back one file of a merge, or some of its lines."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.apply.branch_move import Move, make_move, tree_with
from merge_system.apply.ledger_records import note_on
from merge_system.apply.run import require_no_run
from merge_system.apply.transplant import transplanted
from merge_system.commands.session import Session
from merge_system.commands.undo import finished_runs
from merge_system.config.settings import find_config
from merge_system.decide.review import LOSS_SCANNER
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import trailers
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs, Entry, diff_trees, find_entry
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation
from merge_system.history.verify import Subject, verify
from merge_system.plan.sides import merged_commits
from merge_system.scan.runner import Reported
from merge_system.system.progress import quiet
from merge_system.text.display import one_line


class PartialUndo(NamedTuple):
    """`broken` has what the scanners find that the change has broken."""

    commit: str
    merge: Commit
    path: str
    broken: Sequence[Reported]


def undo_path(
    session: Session, revision: str | None, names: list[str], lines: range | None, reason: str
) -> PartialUndo:
    """From the named merge, else from the newest run that changed the file. `names` are readings of its path."""
    repo = session.repo
    require_no_run(repo)
    merge, path, old, new = _find_change(repo, revision, names)
    blobs, now = Blobs(repo), find_entry(repo, "HEAD", path)
    entry = transplanted(blobs, path, new, old, now, lines)
    place = f"{path}:{lines.start}-{lines.stop - 1}" if lines else path
    if entry == now:
        raise MergeError(f"{merge.oid[:10]} changed nothing at {place}, or that is already undone.")
    blobs.save([entry])
    before, target = repo.commit("HEAD"), tree_with(repo, {path: entry})
    fork, upstream = merged_commits(merge)
    new_vetoes = vetoes_added_by(session, fork, upstream, target)
    # The loss is meant, and `merge verify` must learn that from the commit.
    meant = [veto for veto in new_vetoes if veto.finding.loss and veto.scanner == LOSS_SCANNER]
    waivers = [veto.waived_for(reason or "undone on purpose") for veto in meant]
    paragraphs = [f"Undo {one_line(place)} of {merge.oid[:10]}"]
    if reason:
        paragraphs.append(f"{trailers.REASON}: {one_line(reason)}")
    paragraphs.append(trailers.write({}, waivers, ()))
    message = "\n\n".join(paragraphs)
    span = (lines.start, lines.stop - 1) if lines else ()
    undone = Operation("undo", "person", path=path, reason=reason, before=now, after=entry, lines=span)
    make_move(repo, Move("`merge undo`", before, target, message, notes=(note_on(repo, merge, undone),)))
    return PartialUndo(repo.commit("HEAD"), merge, path, [veto for veto in new_vetoes if veto not in meant])


def _find_change(repo: Repo, revision: str | None, names: list[str]) -> tuple[Commit, str, Entry | None, Entry | None]:
    for merge in finished_runs(repo, revision):
        for path in names:
            old, new = _change_by(repo, merge, path)
            if old != new:
                return merge, path, old, new
    subject = f"{revision} did not change" if revision else "no run of merge on this branch changed"
    raise MergeError(f"{subject} {names[-1]}.")


def _change_by(repo: Repo, merge: Commit, path: str) -> tuple[Entry | None, Entry | None]:
    """The file that is now at `path`, before and after the merge, whatever it was called."""
    name = _earlier_name(repo, merge.oid, "HEAD", path)
    before = find_entry(repo, merge.parents[0], _earlier_name(repo, merge.parents[0], merge.oid, name))
    after = find_entry(repo, merge.oid, name)
    if any(entry and entry.mode == "040000" for entry in (before, after)):
        raise MergeError(f"{name} is a folder. Name one file.")
    return before, after


def _earlier_name(repo: Repo, older: str, newer: str, path: str) -> str:
    if find_entry(repo, older, path) or not find_entry(repo, newer, path):
        return path
    renames = diff_trees(repo, older, newer, renames=True).renames
    return next((old for old, new in renames.items() if new == path), path)


def vetoes_added_by(session: Session, fork: str, upstream: str, target: str) -> list[Reported]:
    """The vetoes that the tree `target` would have and HEAD has not, each judged as a merge of the two sides."""
    config = find_config(session.repo, session.config)

    def vetoes_of(tree: str) -> Sequence[Reported]:
        subject = Subject(fork, upstream, (tree,))
        return verify(session.repo, subject, config, session.progress, Runner(quiet, has_gates=False)).scan.vetoes

    known = {part for veto in vetoes_of("HEAD") for part in veto.part_ids}
    return [veto for veto in vetoes_of(target) if not known.issuperset(veto.part_ids)]
