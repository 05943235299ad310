"""`merge init`."""

import click

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import print_fields, print_text
from merge_system.errors import MergeError


@command("init")
@click.option("--force", is_flag=True, help="Replace the config that is there, and keep a copy of it.")
@click.option("--stdout", "only_print", is_flag=True, help="Print the config, and write nothing.")
@click.option("--web", is_flag=True, help="Edit the config, or the suggestions for a new one, on a local page.")
@click.option("--no-browser", is_flag=True, help="With --web: only print the page's address.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="With --web: serve on this port.")
def init(invocation: Invocation, force: bool, only_print: bool, web: bool, no_browser: bool, port: int) -> int:
    """Detect the project's tools, and write a commented config."""
    if not web:
        if no_browser or port:
            raise MergeError("--no-browser and --port go with --web.")
        return _write_suggestions(invocation, force, only_print)
    if only_print or invocation.as_json:
        raise MergeError("--web goes with neither --stdout nor --json. Leave one out.")
    from merge_system.web.setup import SetupPage

    SetupPage(invocation.repo, invocation.config, force=force, port=port).serve(open_browser=not no_browser)
    return 0


def _write_suggestions(invocation: Invocation, force: bool, only_print: bool) -> int:
    from msgspec import to_builtins

    from merge_system.onboard.detect import detect
    from merge_system.onboard.render import render_config
    from merge_system.onboard.terminal import describe_init, next_command
    from merge_system.onboard.write import place_for_config, write_config

    named = invocation.config
    suggestions = detect(invocation.repo)
    text = render_config(suggestions)
    path = backup = None
    if not only_print:
        place = place_for_config(invocation.repo, named, force=force)
        path, backup = write_config(invocation.repo, place, text)
    if invocation.as_json:
        fields = {"path": path and str(path), "config": text, "next": next_command(suggestions.upstream, named)}
        fields["backup"] = backup and str(backup)
        print_fields(fields | to_builtins(suggestions))
    elif only_print:
        click.echo(text.encode(), nl=False)
    else:
        print_text(invocation.runnable(describe_init(suggestions, named, backup)))
    return 0


def offer_setup(invocation: Invocation) -> None:
    """Once in a repository, and only to a person. Returns when the merge may go on."""
    context = click.get_current_context(silent=True)
    given = context.params if context else {}
    # With --fork the config comes from a commit, so a new one would not count.
    if given.get("config") or given.get("fork") or not invocation.is_interactive:
        return
    from merge_system.onboard import offer

    if not offer.claim(invocation.repo) or not offer.ask():
        return
    from merge_system.web.setup import SetupPage

    try:
        page = SetupPage(invocation.repo, merging=given.get("ref") or "upstream")
    except MergeError as error:
        invocation.say(f"Cannot set up, so the defaults hold: {error}")
        return
    page.serve(open_browser=True)
