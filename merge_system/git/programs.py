"""The programs that git's config has it start in a checkout: hooks, merge drivers and filters."""

import re
from pathlib import Path

from merge_system.git.repo import Repo, decode, split_nul

# From githooks(5), without those that only a server or git-p4 runs.
HOOK_NAMES = tuple(
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite "
    "sendemail-validate fsmonitor-watchman post-index-change".split()
)
_COMMAND_SETTINGS = (
    r"^(merge\..*\.driver|filter\..*\.(clean|smudge|process)|diff\..*\.(textconv|command)|core\.fsmonitor)$"
)


def hook_folders(repo: Repo) -> list[Path]:
    """No link in these paths is resolved."""
    folder = repo.cwd / (repo.setting("core.hooksPath") or repo.common_dir / "hooks")
    # husky points git at stubs in `.husky/_`, which run the hooks of the same name in `.husky`.
    return [folder, folder.parent] if folder.name == "_" else [folder]


def configured_commands(repo: Repo) -> dict[str, str]:
    """The command lines in git's config, by setting."""
    commands = {}
    for record in split_nul(repo.call("config", "-z", "--get-regexp", _COMMAND_SETTINGS).stdout):
        setting, _, command = record.partition("\n")
        commands[setting] = command
    return commands


def named_files(script: bytes) -> set[str]:
    """Each word of a shell script, as a relative path. `"$root/tools/check"` gives `tools/check`."""
    code = re.sub(r"(?m)^\s*#.*|\$\w+", " ", decode(script))
    return {word.lstrip("/") for word in re.findall(r"[\w./@+-]+", code)}
