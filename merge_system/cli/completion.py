"""Shell completion. It reads refs and the decision sheet, and never plans a merge.

The scripts are ours because click's lose the spaces, colons and commas in a path, and know no default command.
Each passes the line up to the cursor, and gets back a kind (`file`, `dir` or `words`) and then the words.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from merge_system.cli import COMMAND_NAMES, DEFAULT_COMMAND, load_command

_SCRIPTS = {
    "bash": r"""
_merge() {
    local kind word
    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r word; do COMPREPLY+=("$word"); done
    } < <(merge completion bash --line="${COMP_LINE:0:COMP_POINT}" --tail="$2" 2>/dev/null)
    case $kind in
        file) compopt -o default 2>/dev/null ;;
        dir) compopt -o dirnames 2>/dev/null ;;
    esac
}
complete -F _merge merge
""",
    "zsh": r"""
#compdef merge
_merge() {
    local -a found
    found=(${(f)"$(merge completion zsh --line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
    case $found[1] in
        file) compset -P '--*='; _files ;;
        dir) compset -P '--*='; _files -/ ;;
        words) shift found; _describe word found ;;
    esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _merge "$@"; else compdef _merge merge; fi
""",
    "fish": r"""
function __merge_complete
    set -l found (merge completion fish --line=(commandline -cp | string collect) 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=|^' (commandline -ct))
    set -l typed (string replace -r -- '^--[^=]*=' '' (commandline -ct))
    switch "$found[1]"
        case file
            printf '%s\n' "$option"(__fish_complete_path "$typed")
        case dir
            printf '%s\n' "$option"(__fish_complete_directories "$typed")
        case words
            string join -- \n $found[2..]
    end
end
complete --command merge --no-files --arguments '(__merge_complete)'
""",
}

# Each word, with its description.
Words = dict[str, str]


class _CommandLine:
    """What the words before the cursor say. `wanted` is the parameter that `typed`, the last word, is for."""

    def __init__(self, text: str) -> None:
        from click.shell_completion import split_arg_string

        # The letter keeps an empty last word.
        *words, last = split_arg_string(f"{text}x")
        self.typed, self.lead = last[:-1], ""
        self.command = load_command(DEFAULT_COMMAND)
        self.arguments: list[str] = []
        self.folder = Path()
        self.takes_options = self.takes_command = True
        self.wanted: click.Parameter | None = None
        for word in words[1:]:
            self._take(word)
        name, equals, value = self.typed.partition("=")
        if equals and self.is_option:
            self.wanted, self.lead, self.typed = self._valued(name), name + equals, value
        elif not self.wanted and not self.is_option:
            slots = [param for param in self.command.params if isinstance(param, click.Argument)]
            left = [slot for index, slot in enumerate(slots) if index >= len(self.arguments) or slot.nargs < 0]
            self.wanted = left[0] if left else None

    @property
    def is_option(self) -> bool:
        return self.takes_options and not self.wanted and self.typed.startswith("-")

    def _take(self, word: str) -> None:
        if self.wanted:
            if self.wanted.name == "folder":
                self.folder = Path(word).expanduser()
            self.wanted = None
        elif word == "--":
            self.takes_options = self.takes_command = False
        elif self.takes_options and word.startswith("-"):
            self.wanted = self._valued(word)
        else:
            if self.takes_command and word in COMMAND_NAMES:
                self.command = load_command(word)
            else:
                self.arguments.append(word)
            self.takes_command = False

    def _valued(self, name: str) -> click.Option | None:
        options = (param for param in self.command.params if isinstance(param, click.Option))
        return next((option for option in options if name in option.opts and not option.is_flag), None)

    def git(self, *args: str) -> list[str]:
        from merge_system.git.repo import decode, open_repo

        return decode(open_repo(self.folder).run(*args)).splitlines()

    def sheet(self, section: str) -> list[dict[str, Any]]:
        # `load_sheet` would import the planner, and take several times as long.
        import yaml

        from merge_system.git.repo import open_repo

        text = (open_repo(self.folder).git_dir / "merge-system" / "decisions.yaml").read_bytes()
        return list(yaml.load(text, yaml.CBaseLoader).get(section, ()))

    def spellings(self, paths: Words) -> Words:
        """Commands take a path from the top of the checkout, or from the current folder."""
        from merge_system.git.repo import open_repo

        here = f"{Path(os.path.relpath(self.folder.resolve(), open_repo(self.folder).cwd)).as_posix()}/"
        near = {path.removeprefix(here): note for path, note in paths.items()}
        return near if any(path.startswith(self.typed) for path in near) else paths


def _refs(line: _CommandLine) -> Words:
    start = "".join(line.typed.rpartition("..")[:2])
    names = line.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes", "refs/tags")
    return {start + name: "" for name in (*names, "HEAD")}


def _remotes(line: _CommandLine) -> Words:
    return dict.fromkeys(line.git("remote"), "")


def _questions(line: _CommandLine) -> Words:
    questions = line.sheet("questions")
    paths = {row["path"]: row.get("why", "") for entry in questions for row in entry.get("files", [entry])}
    return line.spellings(paths) | {entry["group"]: "a group" for entry in questions if "group" in entry}


def _answers(line: _CommandLine) -> Words:
    from merge_system.decide.conflict_answers import PICKS

    if start := "".join(line.typed.rpartition(",")[:2]):
        return {start + pick: "" for pick in PICKS}
    found: Words = {}
    name = line.arguments[0].rstrip("/")
    for entry in line.sheet("questions"):
        for row in entry.get("files", [entry]):
            if name in (".", entry.get("group")) or f"/{name}/" in f"/{row['path']}/":
                found |= dict.fromkeys(["both", "both-reversed"] * ("conflicts" in row), "")
                found |= {choice: f"drops {drops}" for choice, drops in row["drops"].items()}
    return found | {"edited": "the file as you have edited it"}


def _vetoes(line: _CommandLine) -> Words:
    vetoes = [veto for veto in line.sheet("vetoes") if veto["id"] not in line.arguments]
    ids = {veto["id"]: f"{veto['path']}: {veto['message']}" for veto in vetoes}
    return ids | line.spellings({veto["path"]: "all its vetoes" for veto in vetoes}) if line.typed else ids


# By "COMMAND PARAMETER", or by the parameter's name alone. A parameter whose type is a path or a choice needs no entry.
_COMPLETERS: dict[str, Callable[[_CommandLine], Words]] = {
    **dict.fromkeys(["ref", "fork", "upstream", "revision", "commit", "verify target", "log run"], _refs),
    "delta words": _refs,
    "remote": _remotes,
    "answer path": _questions,
    "answer choice": _answers,
    "waive ids": _vetoes,
}


def _path_kind(line: _CommandLine) -> str | None:
    if not (param := line.wanted):
        return None
    name = f"{line.command.name} {param.name}"
    if isinstance(param.type, click.Path):
        return "dir" if param.metavar == "DIR" else "file"
    is_path = name in ("undo path", "file path", "adopt paths", "why place")
    return "file" if is_path or (name == "delta words" and line.arguments) else None


def _words(line: _CommandLine) -> Iterator[tuple[str, str]]:
    if line.is_option:
        for option in line.command.get_params(click.Context(line.command)):
            if isinstance(option, click.Option) and not option.hidden:
                yield from ((name, option.help or "") for name in option.opts)
    if not (param := line.wanted):
        return
    if line.takes_command and isinstance(param, click.Argument):
        commands = [(name, load_command(name)) for name in COMMAND_NAMES]
        yield from ((name, command.get_short_help_str(80)) for name, command in commands if not command.hidden)
    if isinstance(param.type, click.Choice):
        yield from ((choice, "") for choice in param.type.choices)
    elif completer := _COMPLETERS.get(f"{line.command.name} {param.name}") or _COMPLETERS.get(param.name or ""):
        try:
            yield from completer(line).items()
        except Exception:
            return  # No repository, no run, or a half-edited sheet: the prompt is no place to say so.


def _for_bash(word: str, line: _CommandLine, text: str, tail: str) -> str:
    """Bash replaces only `tail`, which starts after a colon, an equals sign or an open quote, and quotes nothing."""
    from click.shell_completion import split_arg_string

    quote = text.removesuffix(tail)[-1:]
    quote = quote if quote in ("'", '"') else ""
    replaced = split_arg_string(f"{quote}{tail}x")[-1][:-1]
    word = word[len(line.lead + line.typed) - len(replaced) :]
    if quote == "'":
        return word.replace("'", r"'\''")
    if quote == '"':
        return re.sub(r'["$`\\]', r"\\\g<0>", word).replace("!", r'"\!"')
    return re.sub(r"[^\w@%+=:,./-]", r"\\\g<0>", word)


def _reply(shell: str, text: str, tail: str) -> Iterator[str]:
    line = _CommandLine(text)
    if kind := _path_kind(line):
        yield kind
        return
    yield "words"
    for name, note in dict(_words(line)).items():
        if not name.startswith(line.typed) or not name.isprintable():
            continue
        word, note = line.lead + name, note if note.isprintable() else ""
        if shell == "bash":
            yield _for_bash(word, line, text, tail)
        elif shell == "zsh":
            yield re.sub(r"[\\:]", r"\\\g<0>", word) + (f":{note}" if note else "")
        else:
            yield f"{word}\t{note}"


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SCRIPTS)))
@click.option("--line", hidden=True)
@click.option("--tail", default="", hidden=True)
def completion(shell: str, line: str | None, tail: str) -> None:
    """Print the script that completes commands, refs, paths and answers.

    \b
    bash   eval "$(merge completion bash)"   in ~/.bashrc
    zsh    eval "$(merge completion zsh)"    in ~/.zshrc, after compinit
    fish   merge completion fish | source    in ~/.config/fish/config.fish
    """
    text = _SCRIPTS[shell].strip() if line is None else "\n".join(_reply(shell, line, tail))
    click.echo(os.fsencode(text))
