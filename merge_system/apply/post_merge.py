"""What runs in the user's own checkout once a merge is in it: the config's `after_merge` check."""

import tempfile
from collections.abc import Callable

from merge_system.apply.branch_move import LedgerNote, Move, forget_move, make_move
from merge_system.apply.ledger_records import note_on
from merge_system.apply.state import keep_commit
from merge_system.config.settings import Config
from merge_system.errors import MergeError
from merge_system.gates.output import plain_text
from merge_system.gates.run_mode import Runner
from merge_system.git import history
from merge_system.git.linked_worktrees import origin_of
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import Operation
from merge_system.plan.sides import merged_commits
from merge_system.system.processes import minimal_environment, run_command

_SHOWN_BYTES = 3000


def check_after_merge(
    repo: Repo,
    config: Config,
    before: str,
    runner: Runner,
    notes_for: Callable[[Operation], tuple[LedgerNote, ...]] | None = None,
) -> str:
    """If the check fails, the branch goes back to `before`, and this says why. A worktree is checked when adopted.

    `notes_for` says for which runs the ledger gets the undo. By default they are the merges since `before`.
    """
    check = config.after_merge
    if check is None or origin_of(repo):
        return ""
    tip = repo.commit("HEAD")
    runner.announce(f"After the merge: `{check.command}`")
    with tempfile.TemporaryFile() as log:
        status = run_command(check.command, repo.cwd, check.timeout, minimal_environment(check.env), log)
        log.seek(max(0, log.tell() - _SHOWN_BYTES))
        said = plain_text(log.read())
    if status == 0:
        return ""
    reason = f"`{check.command}` " + ("timed out" if status is None else f"failed with status {status}")
    kept = keep_commit(repo, tip)
    undone = Operation("undo", "config", choice="reset", reason=reason)
    if notes_for:
        notes = notes_for(undone)
    else:
        since = history.list_commits(repo, "--first-parent", tip, f"^{before}")
        notes = tuple(note_on(repo, commit, undone) for commit in since if len(merged_commits(commit)) == 2)
    try:
        make_move(repo, Move("the rollback of the merge", tip, before, notes=notes, ends_run=True, is_rollback=True))
    except MergeError as error:
        raise MergeError(
            f"{said}{reason}, but the merge is not rolled back: {error}\nFix that; then `merge resume` checks again."
        ) from error
    return f"{said}{reason}, so the merge was rolled back. With all its answers, it is kept as {kept}"


def check_move(repo: Repo, move: Move, runner: Runner) -> str:
    """The move stays on record until this ends, so that a kill cannot skip the check."""
    failure = ""
    if move.check and repo.commit("HEAD") == move.target:
        failure = check_after_merge(repo, move.check.parse(), move.before, runner)
    forget_move(repo)
    return failure
