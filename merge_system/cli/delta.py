"""`merge delta`."""

from pathlib import Path
from posixpath import normpath

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import base_option, output_option, prefix_option
from merge_system.cli.printing import print_json, print_text
from merge_system.errors import MergeError


@command("delta")
@click.argument("words", metavar="[REF] [PATH]...", nargs=-1, shell_complete=completers.ref_then_files)
@click.option("--fork", metavar="REV", help="The fork's side, in place of HEAD.", shell_complete=completers.refs)
@click.option(
    "--syncs",
    type=click.IntRange(0),
    metavar="N",
    default=10,
    show_default=True,
    help="Past syncs to count conflicts in.",
)
@click.option("--scars", is_flag=True, help="Search all files, not only conflicts, for code once lost and restored.")
@prefix_option
@base_option
@output_option
def delta(
    invocation: Invocation, words: tuple[str, ...], fork: str | None, syncs: int, scars: bool, output: Path | None
) -> int:
    """List the fork's customisations: their size, authors and conflicts, and which upstream has absorbed."""
    from merge_system.commands.delta import with_patches
    from merge_system.history.delta.inventory import take_delta
    from merge_system.plan.sides import find_sides
    from merge_system.plan.usual_upstream import configured_upstream
    from merge_system.report.delta import delta_json, render_delta, write_delta

    tip = invocation.repo.commit(fork or "HEAD")
    names_ref = bool(words) and (invocation.repo.find_commit(words[0]) or not _find_path(invocation, tip, words[0]))
    with invocation.session(read_only=True) as session:
        repo = session.repo
        source = session.config_of(fork)
        config = source.parse()
        named = words[0] if names_ref else configured_upstream(repo, source)
        ref = named or _guess(invocation, tip)
        typed = words[1:] if names_ref else words
        sides = find_sides(repo, tip, repo.commit(ref), session.given_with(source))
        paths = [_known_path(invocation, word, (tip, sides.base, sides.upstream)) for word in typed]
        invocation.progress("Taking the inventory")
        found = take_delta(repo, sides, config, paths, syncs, trace=scars or bool(paths))
        found = with_patches(session, found, source)
    invocation.progress("")
    label = ref[:10] if ref == sides.upstream else ref
    if not named:
        label += " (a guess)"
    if output:
        write_delta(found, label, output)
    if invocation.as_json:
        print_json(delta_json(found))
    else:
        print_text(render_delta(found, label, everything=invocation.everything, folder=output))
    return 0


def _guess(invocation: Invocation, tip: str) -> str:
    from merge_system.onboard.upstream import likely_upstream
    from merge_system.plan.syncs import guess_upstream

    if ref := likely_upstream(invocation.repo) or guess_upstream(invocation.repo, tip):
        return ref
    raise MergeError("cannot tell which branch is upstream's. Name it: merge delta REF")


def _find_path(invocation: Invocation, commit: str, typed: str) -> str | None:
    from merge_system.git.objects import find_entry

    for reading in invocation.readings(typed):
        path = normpath(reading)
        is_outside = path.split("/")[0] in ("", "..")
        if reading and not is_outside and (path == "." or find_entry(invocation.repo, commit, path)):
            return path
    return None


def _known_path(invocation: Invocation, typed: str, commits: tuple[str, ...]) -> str:
    """A misspelt path must not read as one that the fork leaves alone."""
    for commit in commits:
        if path := _find_path(invocation, commit, typed):
            return path
    raise MergeError(f"neither the fork nor upstream has '{typed}'. Name a file or a folder.")
