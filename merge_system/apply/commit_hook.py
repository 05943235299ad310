"""The optional commit hook that runs `merge verify` on every merge."""

import shlex
import sys
from pathlib import Path

from merge_system.errors import MergeError
from merge_system.git.hooks import hook_path
from merge_system.git.repo import Repo

# Of git's hooks, only this one sees MERGE_HEAD and the trailers for clean and conflicted merges alike.
_HOOK = "commit-msg"
_SIGNATURE = "# Written by `merge hook install`."
_COMMAND = '-P -m merge_system hook run "$1"'


def _own_hook_path(repo: Repo) -> Path:
    path = hook_path(repo, _HOOK)
    if path.exists() and _SIGNATURE.encode() not in path.read_bytes():
        raise MergeError(f'{path} is your own hook. To use both, add this line to it: merge hook run "$1"')
    return path


def install_hook(repo: Repo) -> Path:
    path = _own_hook_path(repo)
    path.parent.mkdir(parents=True, exist_ok=True)
    script = [
        "#!/bin/sh",
        _SIGNATURE,
        "dir=$(git rev-parse --git-dir)",
        'test -f "$dir/MERGE_HEAD" || test -f "$dir/SQUASH_MSG" || exit 0',
        f"exec {shlex.quote(sys.executable)} {_COMMAND}",
    ]
    path.write_text("\n".join([*script, ""]), encoding="utf-8", newline="\n")
    path.chmod(0o755)
    return path


def remove_hook(repo: Repo) -> Path:
    path = _own_hook_path(repo)
    path.unlink(missing_ok=True)
    return path
