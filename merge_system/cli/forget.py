"""`merge forget`."""

import click

from merge_system.cli.invocation import Invocation, command


@command("forget")
@click.argument("names", metavar="PATH | RUN | ID...", nargs=-1, required=True)
def forget(invocation: Invocation, names: tuple[str, ...]) -> int:
    """Forget how earlier runs settled a file, or all that one run decided.

    An ID names one waiver. Commits stay as they are, and the next sync that meets the conflict asks again.
    """
    from merge_system.commands.forget import forget as run_forget
    from merge_system.text.display import count

    with invocation.session() as session:
        forgotten = run_forget(session, [invocation.readings(name) for name in names])
    invocation.progress("")
    paths = sorted({item.path for item in forgotten if not item.choice})
    waivers = sorted({item.choice for item in forgotten if item.choice})
    said = f"Forgot the resolutions of {count(len(paths), 'file')}, and {count(len(waivers), 'waiver')}."
    invocation.say(said, paths=paths, waivers=waivers)
    return 0
