"""`merge hook`."""

import os
from pathlib import Path

import click

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import PATH


@command("hook")
@click.argument("action", type=click.Choice(["install", "remove", "run"]))
@click.argument("message", type=PATH, required=False)
def hook(invocation: Invocation, action: str, message: Path | None) -> int:
    """Install or remove a commit hook that refuses a merge with an open veto.

    `run MESSAGE` is what the hook calls, with git's message file.
    """
    from merge_system.apply.commit_hook import install_hook, remove_hook

    if action == "run":
        return _run(invocation, message or invocation.repo.git_dir / "COMMIT_EDITMSG")
    if action == "install":
        path = install_hook(invocation.repo)
        invocation.say(f"Installed {path}.", path=str(path))
    else:
        path = remove_hook(invocation.repo)
        invocation.say(f"Removed {path}.", path=str(path))
    return 0


def _run(invocation: Invocation, message: Path) -> int:
    from merge_system.git.index import tree_being_committed

    tree = tree_being_committed(invocation.repo)
    # merge sets this variable when it commits a tree that it has just scanned.
    if tree == os.environ.get("MERGE_SYSTEM_SCANNED"):
        return 0
    from merge_system.commands.hook import check_commit

    with invocation.session(read_only=True) as session:
        outcome = check_commit(session, tree, message)
        if outcome and outcome.exit_status:
            return invocation.show(outcome, overview=False)
    return 0
