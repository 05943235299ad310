"""`merge driver`."""

import click

from merge_system.cli.invocation import Invocation, command


@command("driver")
@click.argument("action", type=click.Choice(["install", "remove"]))
def driver(invocation: Invocation, action: str) -> int:
    """Make `merge file` this repository's merge driver, or stop that."""
    from merge_system.commands.driver import install_driver
    from merge_system.git.driver import unset_default_driver

    if action == "install":
        install_driver(invocation.repo)
        invocation.say("git merge, rebase and cherry-pick now use `merge file` in this repository.")
    else:
        unset_default_driver(invocation.repo)
        invocation.say("git merges files by itself again.")
    return 0
