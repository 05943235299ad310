"""`merge driver`: make `merge file` the repository's merge driver."""

import shlex
import sys

from merge_system.errors import MergeError
from merge_system.git.driver import set_default_driver
from merge_system.git.merge import default_driver
from merge_system.git.repo import Repo


def install_driver(repo: Repo) -> None:
    if other := default_driver(repo):
        raise MergeError(f"merge.default already names the driver '{other}'. Unset it first.")
    set_default_driver(repo, f"{shlex.quote(sys.executable)} -P -m merge_system file -- %O %A %B %P %L")
