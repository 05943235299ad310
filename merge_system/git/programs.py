"""The programs that git's config has it start in a checkout: hooks, merge drivers and filters."""

import re
from collections.abc import Iterator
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
_INCLUDES = r"^include(if\..*)?\.path$"
_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|node|tsx|ts-node|deno|bun|ruby|perl|php|(?:ba|da|z)?sh|source)")
# A hook manager installs a stub, and keeps the real hooks in a tracked file. The keys are words of those stubs.
_MANAGER_CONFIGS = {
    "hook-impl": (".pre-commit-config.yaml",),
    "lefthook": ("lefthook.yml", "lefthook.yaml", "lefthook.toml", "lefthook.json", ".lefthook.yml", ".lefthook.yaml"),
}


def hook_folders(repo: Repo) -> list[Path]:
    """No link in these paths is resolved."""
    folder = repo.cwd / (repo.setting("core.hooksPath") or repo.common_dir / "hooks")
    # husky points git at stubs in `.husky/_`, which run the hooks of the same name in `.husky`.
    return [folder, folder.parent] if folder.name == "_" else [folder]


def configured_commands(repo: Repo) -> dict[str, str]:
    """The command lines in git's config, by setting."""
    return {name: command for name, command in repo.settings().items() if re.search(_COMMAND_SETTINGS, name)}


def included_configs(repo: Repo) -> list[Path]:
    """The files that git's config includes, also those that do not exist yet. Each can name hooks and drivers."""
    if not any(re.search(_INCLUDES, name) for name in repo.settings()):
        return []
    found = repo.call("config", "-z", "--show-origin", "--type=path", "--get-regexp", _INCLUDES)
    records = split_nul(found.stdout)
    paths = []
    for origin, record in zip(records[::2], records[1::2], strict=True):
        including = repo.cwd / origin.removeprefix("file:")
        paths.append(including.parent / record.partition("\n")[2])
    return paths


def _commands(script: bytes) -> Iterator[list[str]]:
    """The words of each command in a shell script, without comments and variables."""
    code = re.sub(r"(?m)^\s*#.*|\$\w+|\$\{\w+\}|\\\n", " ", decode(script))
    for command in re.split(r"[;&|\n]|\b(?:then|else|do) ", code):
        yield re.findall(r"[\w./@+-]+", command)


def named_files(script: bytes) -> set[str]:
    """Each word of a shell script, as a relative path. `"$root/tools/check"` gives `tools/check`."""
    return {word.lstrip("/") for words in _commands(script) for word in words}


def started_files(script: bytes) -> set[str]:
    """Those of `named_files` that are sourced or given to an interpreter, and so need not be executable."""
    started = set()
    for words in _commands(script):
        is_next = False
        for position, word in enumerate(words):
            if _INTERPRETER.fullmatch(word) or (word == "." and position == 0):
                is_next = True
            elif word == "-m":
                # As in `python -m mypy app.py`, which only reads the file.
                is_next = False
            elif is_next and not word.startswith("-") and ("/" in word or Path(word).suffix):
                started.add(word.lstrip("/"))
                is_next = False
    return started


def manager_configs(script: bytes) -> list[str]:
    """The files in which the hook manager that `script` starts looks for its hooks."""
    names: list[str] = []
    for word in named_files(script):
        names += _MANAGER_CONFIGS.get(word, ())
    return names
