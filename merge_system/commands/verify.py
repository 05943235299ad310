"""`merge verify`: judge a merge, whoever made it."""

from pathlib import Path

from msgspec.structs import replace

from merge_system.commands.session import Session
from merge_system.config.settings import find_config
from merge_system.decide.decisions import Decisions
from merge_system.decide.gating import gate_review
from merge_system.git import worktree
from merge_system.git.objects import list_tree
from merge_system.git.repo import decode
from merge_system.history.verify import Subject, recorded, verify_revision
from merge_system.history.verify import verify as verify_subject
from merge_system.report.outcome import Outcome

_IN_PROGRESS = "the merge in progress"


def verify(
    session: Session, target: str | None = None, fork: str | None = None, upstream: str | None = None
) -> Outcome:
    """Without `target`: the open run, else a merge that git began, else HEAD.

    Call this on a scratch view of the repository, so that no object is written.
    """
    repo = session.repo
    has_options = target or fork or upstream or session.config
    if not has_options and (state := session.open_state()):
        review = gate_review(session.reopen(state).scan(), session.runner)
        return Outcome(review, "verified", _IN_PROGRESS)
    if target is None and not repo.bare and worktree.merge_head(repo):
        tree = worktree.capture(repo, list_tree(repo, "HEAD"))
        return verify_pending(session, tree, repo.git_dir / "MERGE_MSG", fork, upstream)
    target = target or "HEAD"
    review = verify_revision(repo, target, fork, upstream, session.config, session.progress, session.runner)
    return Outcome(review, "verified", target)


def verify_pending(
    session: Session, tree: str, message: Path, fork: str | None = None, upstream: str | None = None
) -> Outcome:
    """A merge that is about to be committed as `tree`, with the message in the file `message`."""
    repo = session.repo
    decisions = recorded(decode(message.read_bytes())) if message.exists() else Decisions()
    fork = repo.commit(fork or "HEAD")
    config = find_config(repo, session.config, fork)
    if state := session.open_state():
        if not session.config:
            config = state.config
        upstream = upstream or state.sides.upstream
        decisions = replace(state.decisions, edits={}).then(decisions)
    subject = Subject(fork, repo.commit(upstream or "MERGE_HEAD"), (tree,), decisions)
    review = verify_subject(repo, subject, config, session.progress, session.runner)
    return Outcome(review, "verified", _IN_PROGRESS)
