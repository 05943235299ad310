"""`merge plugins`."""

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import print_fields, print_text


@command("plugins")
def plugins(invocation: Invocation) -> int:
    """List the parsers, scanners and languages, with their origin and any load error."""
    from merge_system.onboard.plugins import list_plugins
    from merge_system.onboard.terminal import describe_plugins

    found = list_plugins()
    if invocation.as_json:
        print_fields(found)
    else:
        print_text(describe_plugins(found))
    has_error = any(plugin.error for group in found.values() for plugin in group)
    return 1 if has_error else 0
