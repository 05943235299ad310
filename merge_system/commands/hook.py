"""`merge hook run`: what the commit hook does. `apply/commit_hook.py` installs it."""

from pathlib import Path

from msgspec.structs import replace

from merge_system.apply.run import run_trailers
from merge_system.apply.unsaved import unsaved_remarks
from merge_system.commands.session import Session
from merge_system.commands.verify import verify_pending
from merge_system.errors import MergeError
from merge_system.git import trailers, worktree
from merge_system.git.repo import decode, encode
from merge_system.report.outcome import Outcome


def check_commit(session: Session, tree: str, message: Path) -> Outcome | None:
    """None if the commit is not a merge. In a run, a message of the user's own gets the run's trailers."""
    session = session.with_gates("continue")
    state = session.open_state()
    if state is None:
        return verify_pending(session, tree, message) if worktree.merge_head(session.repo) else None
    if unsaved := unsaved_remarks(session.repo, state.sides):
        raise MergeError(unsaved[0])
    outcome = verify_pending(replace(session, runner=state.limited(session.runner)), tree, message)
    if not trailers.values(decode(message.read_bytes()), trailers.FORMAT):
        _add_trailers(message, run_trailers(state, outcome.review))
    return outcome


def _add_trailers(message: Path, record: str) -> None:
    """They go above the comments, because git cuts off whatever follows its scissors line."""
    text, separator, comments = message.read_bytes().partition(b"\n#")
    worktree.write_atomically(message, text + b"\n\n" + encode(record) + separator + comments)
