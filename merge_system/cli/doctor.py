"""`merge doctor`."""

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import print_fields, print_text


@command("doctor")
def doctor(invocation: Invocation) -> int:
    """Check git, the remote, the config, the plug-ins and each gate. Runs no gate."""
    from merge_system.onboard.doctor import examine
    from merge_system.onboard.terminal import describe_checks

    checks = examine(invocation.folder, invocation.config)
    ok = all(check.status != "problem" for check in checks)
    if invocation.as_json:
        print_fields({"ok": ok, "checks": checks})
    else:
        print_text(invocation.runnable(describe_checks(checks)))
    return 0 if ok else 1
