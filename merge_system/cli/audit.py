"""`merge audit`."""

from pathlib import Path

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import output_option


@command("audit")
@click.argument("revision", metavar="[REV]", default="HEAD", shell_complete=completers.refs)
@click.option(
    "--upstream", metavar="REF", help="Upstream's branch, where the guess is wrong.", shell_complete=completers.refs
)
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", default=100, show_default=True, help="How many syncs, newest first."
)
@click.option("--diff", is_flag=True, help="Show the patches that restore them.")
@output_option
def audit(
    invocation: Invocation, revision: str, upstream: str | None, limit: int, diff: bool, output: Path | None
) -> int:
    """List what past syncs lost, and is still missing."""
    invocation.after_interrupt = "Nothing was changed. A second `merge audit` goes on where this one stopped."
    from merge_system.commands.audit import audit as run_audit
    from merge_system.report.audit import audit_json, audit_outline, render_audit, write_audit
    from merge_system.report.github_actions import publish

    with invocation.session(read_only=True) as session:
        found = run_audit(session, revision, upstream, limit)
    invocation.progress("")
    if output:
        write_audit(found, output)
    if invocation.as_json:
        text = audit_json(found)
    else:
        text = render_audit(found, everything=invocation.everything, patches=diff, folder=output)
        # Only the last line suggests a command. Those above it quote the repository.
        above, newline, last = text.rpartition("\n")
        text = above + newline + invocation.runnable(last)
    publish(text, lambda: audit_outline(found), as_json=invocation.as_json)
    return 1 if found.missing or found.unchecked else 0
