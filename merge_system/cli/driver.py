"""The commands that put the same engine behind git's own merges, rebases and cherry-picks."""

import shlex
import sys
from pathlib import Path

import click

from merge_system.cli.app import Invocation, command
from merge_system.errors import MergeError

_FILE = click.Path(path_type=Path)


@command("file")
@click.argument("base", type=_FILE)
@click.argument("fork", type=_FILE)
@click.argument("upstream", type=_FILE)
@click.argument("name", required=False)
@click.argument("size", type=click.IntRange(1, 1000), required=False)
@click.option("--path", metavar="NAME", help="The file's real name, which tells its language.")
@click.option(
    "--marker-size", type=click.IntRange(1, 1000), metavar="N", default=7, help="The length of conflict markers."
)
@click.option("--stdout", is_flag=True, help="Print the result, and leave FORK as it is.")
def file(
    invocation: Invocation,
    base: Path,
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
    from merge_system.commands.merge_file import merge_single_file
    from merge_system.git.worktree import write_atomically
    from merge_system.text.diff import is_binary
    from merge_system.text.draft import pick

    old, ours, theirs = ((invocation.folder / version).read_bytes() for version in (base, fork, upstream))
    if any(map(is_binary, (old, ours, theirs))):
        chosen = pick(old, ours, theirs)
        merged, conflicts = (chosen, 0) if isinstance(chosen, bytes) else (ours, 1)
    else:
        draft = merge_single_file(path or name or fork.as_posix(), old, ours, theirs)
        # In a rebase the first side is upstream, so the markers have git's neutral names.
        merged = draft.render(lambda region: region.marked(size or marker_size, (b"ours", b"theirs")))
        conflicts = len(draft.regions)
    if stdout:
        click.echo(merged, nl=False)
    else:
        write_atomically((invocation.folder / fork).resolve(), merged)
    return min(conflicts, 1)


@command("driver")
@click.argument("action", type=click.Choice(["install", "remove"]))
def driver(invocation: Invocation, action: str) -> int:
    """Make `merge file` this repository's merge driver, or stop that."""
    from merge_system.git.merge import DRIVER_NAME, default_driver

    repo = invocation.repo
    other = default_driver(repo)
    if action == "remove":
        repo.call("config", "--local", "--unset", "merge.default", f"^{DRIVER_NAME}$")
        repo.call("config", "--local", "--remove-section", f"merge.{DRIVER_NAME}")
        invocation.say("git merges files by itself again.")
        return 0
    if other:
        raise MergeError(f"merge.default already names the driver '{other}'. Unset it first.")
    # As the default driver it leaves every `merge=` attribute in force.
    line = f"{shlex.quote(sys.executable)} -P -m merge_system file -- %O %A %B %P %L"
    for key, value in {f"merge.{DRIVER_NAME}.driver": line, "merge.default": DRIVER_NAME}.items():
        repo.run("config", "--local", key, value)
    invocation.say("git merge, rebase and cherry-pick now use `merge file` in this repository.")
    return 0


COMMANDS = (file, driver)
