"""`merge file`."""

from pathlib import Path

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import PATH


@command("file")
@click.argument("ancestor", metavar="BASE", type=PATH)
@click.argument("fork", type=PATH)
@click.argument("upstream", type=PATH)
@click.argument("name", required=False)
@click.argument("size", type=click.IntRange(1, 1000), required=False)
@click.option(
    "--path", metavar="NAME", help="The file's real name, which tells its language.", shell_complete=completers.files
)
@click.option(
    "--marker-size", type=click.IntRange(1, 1000), metavar="N", default=7, help="The length of conflict markers."
)
@click.option("--stdout", is_flag=True, help="Print the result, and leave FORK as it is.")
def file(
    invocation: Invocation,
    ancestor: Path,
    fork: Path,
    upstream: Path,
    name: str | None,
    size: int | None,
    path: str | None,
    marker_size: int,
    stdout: bool,
) -> int:
    """Merge one file into FORK, as a git merge driver. git calls it as: merge file %O %A %B %P %L.

    Exit status: 0 merged, 1 conflicts are marked, 2 it could not run.
    """
    from merge_system.commands.file import merge_single_file
    from merge_system.git.worktree import write_atomically
    from merge_system.text.diff import is_binary
    from merge_system.text.draft import pick

    old, ours, theirs = ((invocation.folder / version).read_bytes() for version in (ancestor, fork, upstream))
    if any(map(is_binary, (old, ours, theirs))):
        chosen = pick(old, ours, theirs)
        merged, has_conflicts = (chosen, False) if isinstance(chosen, bytes) else (ours, True)
    else:
        draft = merge_single_file(path or name or fork.as_posix(), old, ours, theirs)
        # In a rebase the first side is upstream, so the markers have git's neutral names.
        merged = draft.render(lambda region: region.marked(size or marker_size, (b"ours", b"theirs")))
        has_conflicts = bool(draft.regions)
    if stdout:
        click.echo(merged, nl=False)
    else:
        write_atomically((invocation.folder / fork).resolve(), merged)
    return 1 if has_conflicts else 0
