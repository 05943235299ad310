"""`merge why`."""

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import print_fields, print_text


@command("why")
@click.argument("place", metavar="PATH:LINE", shell_complete=completers.files)
@click.option(
    "--upstream",
    metavar="REF",
    help="Upstream's branch. The default is what was last merged.",
    shell_complete=completers.refs,
)
@click.option(
    "--rev",
    "revision",
    metavar="REV",
    help="Count LINE in this commit, not in the working file.",
    shell_complete=completers.refs,
)
def why(invocation: Invocation, place: str, upstream: str | None, revision: str | None) -> int:
    """Say who wrote a line, which sync settled it and why, and whether that still holds."""
    from merge_system.history.why.explain import explain
    from merge_system.history.why.location import split_place
    from merge_system.report.why import render

    path, line = split_place(place)
    story = explain(invocation.repo, invocation.readings(path), line, upstream, revision)
    if invocation.as_json:
        print_fields(story)
    else:
        print_text(render(story))
    return 0
