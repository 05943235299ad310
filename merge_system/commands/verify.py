"""`merge verify`: judge a merge, whoever made it."""

from pathlib import Path

from msgspec.structs import replace

from merge_system.commands.session import Session
from merge_system.config.settings import find_config
from merge_system.decide.decisions import Decisions
from merge_system.decide.gating import gate_review
from merge_system.errors import MergeError
from merge_system.git import worktree
from merge_system.git.objects import list_tree
from merge_system.git.reflog import StoppedRebase, stopped_rebase
from merge_system.git.repo import decode
from merge_system.history.rebased.find import Rebase
from merge_system.history.rebased.judge import describe_rebase, replayed_so_far
from merge_system.history.verify import Subject, recorded
from merge_system.history.verify import verify as verify_subject
from merge_system.history.verify_target import Target, find_target, verify_target
from merge_system.plan.copies import Given
from merge_system.report.outcome import Outcome
from merge_system.text.display import count

_IN_PROGRESS = "the merge in progress"


def verify(
    session: Session, target: str | None = None, fork: str | None = None, upstream: str | None = None
) -> Outcome:
    """Without `target`: the open run, else a rebase or a merge that git began, else HEAD.

    Call this on a scratch view of the repository, so that no object is written.
    """
    repo = session.repo
    has_options = target or fork or upstream or session.config
    if not has_options and (state := session.open_state()):
        review = gate_review(session.reopen(state).scan(), session.runner)
        return Outcome(review, "verified", _IN_PROGRESS)
    if target in (None, "HEAD") and not fork and (stopped := stopped_rebase(repo)):
        return _verify_stopped_rebase(session, stopped)
    if target is None and not repo.bare and worktree.merge_head(repo):
        tree = worktree.capture(repo, list_tree(repo, "HEAD"))
        return verify_pending(session, tree, repo.git_dir / "MERGE_MSG", fork, upstream)
    name = target or "HEAD"
    outcome = verify_found(session, find_target(repo, name, fork, upstream), name, upstream)
    if name != "HEAD" and ".." not in name:
        # `merge waive` looks at HEAD, so it finds another commit's merge only by its sides.
        sides = outcome.review.plan.survey.sides
        fork, upstream = sides.fork[:10], sides.upstream[:10]
    return replace(outcome, words=_side_options(fork, upstream))


def _side_options(fork: str | None, upstream: str | None) -> tuple[str, ...]:
    """For the `merge waive` commands that the report prints."""
    words: list[str] = []
    if fork:
        words += ["--fork", fork]
    if upstream:
        words += ["--upstream", upstream]
    return tuple(words)


def verify_found(session: Session, target: Target, name: str, upstream: str | None) -> Outcome:
    repo = session.repo
    if isinstance(target, Subject):
        target = replace(target, given=session.given)
    elif session.given != Given():
        raise MergeError("--prefix and --base are about one merge. Name its commit.")
    review = verify_target(repo, target, upstream, session.config, session.progress, session.runner)
    remarks = describe_rebase(repo, target, review) if isinstance(target, Rebase) else ()
    return Outcome(review, "verified", name, remarks=tuple(remarks))


def _verify_stopped_rebase(session: Session, stopped: StoppedRebase) -> Outcome:
    """The working files, against the patches that git has come to. Those that wait are not lost."""
    repo = session.repo
    tree = worktree.capture(repo, list_tree(repo, "HEAD"))
    subject = Subject(replayed_so_far(repo, stopped), stopped.onto, (tree,))
    config = find_config(repo, session.config, stopped.old_tip)
    review = verify_subject(repo, subject, config, session.progress, session.runner)
    remark = (
        f"git is rebasing {stopped.old_tip[:10]}, with {count(len(stopped.waiting), 'patch', 'patches')} still to "
        f"come. Only those up to {subject.fork[:10]} are judged: verify again, and waive, when it has finished."
    )
    return Outcome(review, "verified", "the rebase in progress", remarks=(remark,))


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
    subject = Subject(fork, repo.commit(upstream or "MERGE_HEAD"), (tree,), decisions, given=session.given)
    review = verify_subject(repo, subject, config, session.progress, session.runner)
    return Outcome(review, "verified", _IN_PROGRESS)
