"""`merge abort`."""

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import saved_hints


@command("abort")
def abort(invocation: Invocation) -> int:
    """Take back the open run. Hand edits to the merge are saved, and other unstaged edits stay."""
    from merge_system.apply.series import open_kind
    from merge_system.apply.state import exclusive
    from merge_system.commands.abort import abort as run_abort
    from merge_system.commands.step import describe_abort

    with exclusive(invocation.repo):
        kind = open_kind(invocation.repo)
        said = f"Aborted; the {'rebase' if kind == 'rebase' else 'merge'}'s changes are taken back."
        if kind == "step":
            said = describe_abort(invocation.repo)
        saved = run_abort(invocation.repo)
    invocation.say(f"{said}{saved_hints(saved)}", stage="aborted", saved=saved)
    return 0
