"""`merge ledger`."""

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command


@command("ledger")
@click.argument("action", type=click.Choice(["push", "fetch"]))
@click.argument("remote", default="origin", shell_complete=completers.remotes)
def ledger(invocation: Invocation, action: str, remote: str) -> int:
    """Push or fetch the ledger. The default remote is origin.

    A push sends only the records of commits that the remote has, so run `git push` first.
    """
    from merge_system.history.ledger.sharing import fetch_ledger, fetch_remembered, push_ledger
    from merge_system.text.display import count

    if action == "push":
        sent, kept_back = push_ledger(invocation.repo, remote)
        said = f"Pushed the records of {count(len(sent), 'run')} to {remote}." if sent else f"Nothing new for {remote}."
        if kept_back:
            said += f"\nKept back {count(len(kept_back), 'run')} with no commit that {remote} has."
        invocation.say(said, pushed=sorted(sent), kept_back=sorted(kept_back))
    else:
        found = fetch_ledger(invocation.repo, remote) is not None
        fetch_remembered(invocation.repo, remote)
        invocation.say(f"Joined the ledger of {remote}." if found else f"{remote} has no ledger.", found=found)
    return 0
