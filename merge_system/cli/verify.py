"""The commands that judge a merge made by anyone."""

import os
from pathlib import Path

import click

from merge_system.cli.app import Invocation, command
from merge_system.cli.options import PATH, no_gates_option, output_option


@command("verify")
@click.argument("target", metavar="[COMMIT | BASE..HEAD]", required=False)
@click.option("--fork", metavar="REV", help="The fork's side, where it is not the first parent.")
@click.option("--upstream", metavar="REV", help="Upstream's side, where it is not the second parent.")
@output_option
@no_gates_option
def verify(
    invocation: Invocation,
    target: str | None,
    fork: str | None,
    upstream: str | None,
    output: Path | None,
    no_gates: bool,
) -> int:
    """Scan a merge: the one in progress, else HEAD, a commit, or a pull request's range."""
    from merge_system.report.folder import write_folder

    with invocation.session(read_only=True, no_gates=no_gates) as session:
        outcome = session.verify(target, fork, upstream)
        return invocation.show(write_folder(outcome, output) if output else outcome)


@command("audit")
@click.argument("revision", metavar="[REV]", default="HEAD")
@click.option("--upstream", metavar="REF", help="Upstream's branch, where the guess is wrong.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", default=100, show_default=True, help="How many syncs, newest first."
)
@click.option("--diff", is_flag=True, help="Show the patches that restore them.")
@output_option
def audit(
    invocation: Invocation, revision: str, upstream: str | None, limit: int, diff: bool, output: Path | None
) -> int:
    """List the customisations that past syncs lost, and that are still missing."""
    from merge_system.report.audit import audit_json, audit_outline, render_audit, write_audit
    from merge_system.report.github_actions import publish

    with invocation.session(read_only=True) as session:
        found = session.audit(revision, upstream, limit)
    invocation.progress("")
    if output:
        write_audit(found, output)
    text = (
        audit_json(found)
        if invocation.as_json
        else render_audit(found, everything=invocation.everything, patches=diff, folder=output)
    )
    publish(text, lambda: audit_outline(found), as_json=invocation.as_json)
    return int(bool(found.missing or found.unchecked))


@command("hook")
@click.argument("action", type=click.Choice(["install", "remove", "run"]))
@click.argument("message", type=PATH, required=False)
def hook(invocation: Invocation, action: str, message: Path | None) -> int:
    """Install or remove a commit hook that refuses a merge with an open veto.

    `run MESSAGE` is what the hook calls, with git's message file.
    """
    from merge_system.apply.commit_hook import install_hook, remove_hook

    repo = invocation.repo
    if action != "run":
        path = install_hook(repo) if action == "install" else remove_hook(repo)
        invocation.say(f"{'Installed' if action == 'install' else 'Removed'} {path}.", path=str(path))
        return 0
    # `git commit --all` prepares the commit in an index of its own.
    index = os.environ.get("GIT_INDEX_FILE")
    tree = (repo.with_env(GIT_INDEX_FILE=index) if index else repo).text("write-tree")
    if tree == os.environ.get("MERGE_SYSTEM_SCANNED"):
        return 0
    with invocation.session(read_only=True) as session:
        outcome = session.guard_commit(tree, message or repo.git_dir / "COMMIT_EDITMSG")
        return invocation.show(outcome, overview=False) if outcome and outcome.exit_status else 0


COMMANDS = (verify, audit, hook)
