"""Whether to offer the set-up page before a merge, and the question itself."""

import os
import sys

import click

from merge_system.config.settings import CONFIG_PATH
from merge_system.git.repo import Repo


def claim(repo: Repo) -> bool:
    """True at most once for a repository. The mark is kept outside it, since a dry run writes nothing there."""
    if repo.bare or os.path.lexists(repo.cwd / CONFIG_PATH):
        return False
    import hashlib

    import platformdirs

    try:
        folder = platformdirs.user_state_path("merge-system") / "offered"
        folder.mkdir(parents=True, exist_ok=True)
        # Linked working trees share their common folder, and so the offer.
        (folder / hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()).touch(exist_ok=False)
    except OSError:
        return False
    return True


def ask() -> bool:
    click.echo("This fork has no config, so no compiler or test will judge the merge. You are asked only once.")
    click.echo("Set it up in the browser first? [y/N] ", nl=False)
    answer = sys.stdin.buffer.readline()
    if not answer.endswith(b"\n"):
        click.echo()
    if answer.strip().lower() in (b"y", b"yes"):
        return True
    click.echo("Going on with the defaults. `merge init --web` opens the page at any time.\n")
    return False
