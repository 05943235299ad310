"""`merge status`."""

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import diff_option


@command("status")
@diff_option
def status(invocation: Invocation, diff: bool) -> int:
    """Show what is open in the run in progress."""
    from merge_system.commands.status import status as run_status

    with invocation.session(read_only=True) as session:
        if outcome := run_status(session):
            return invocation.show(outcome, overview=False, diff=diff)
    invocation.say("No run of merge is in progress.", stage=None)
    return 0
