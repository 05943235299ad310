"""`merge share`."""

import shlex

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command


@command("share")
@click.argument("remote", default="origin", shell_complete=completers.remotes)
@click.option("--withdraw", is_flag=True, help="Remove this branch's shared run from the remote.")
def share(invocation: Invocation, remote: str, withdraw: bool) -> int:
    """Publish the open run, for `merge resume --from`. The default remote is origin.

    It sends the answers and waivers, the files that were answered or edited, and upstream's commits. What others have
    shared meanwhile is taken in first.
    """
    from merge_system.commands import share as sharing
    from merge_system.git.worktree import name_some
    from merge_system.text.display import count, one_line

    if withdraw:
        ref = sharing.withdraw(invocation.repo, remote)
        invocation.say(f"Removed the shared run from {remote}.", ref=ref)
        return 0
    with invocation.session() as session:
        outcome, published = sharing.share(session, remote)
        if published is None:
            invocation.show(outcome, overview=False)
            click.echo("Nothing was shared. Settle the files on which you disagree, and share again.", err=True)
            return 1
    paths = sorted(file.path for file in published.run.decisions.files)
    said = f"Shared the run on {remote}, with {count(len(paths), 'file')}"
    lines = [*outcome.remarks, f"{said} ({name_some(paths)})." if paths else f"{said}."]
    lines.append(f"To take it up in another clone: merge resume --from {shlex.quote(remote)}")
    invocation.progress("")
    invocation.say("\n".join(map(one_line, lines)), ref=published.ref, commit=published.commit, files=paths)
    return 0
