"""`merge completion`. click reads the line and calls the parameter's function in `completers.py`.

Only the shell scripts are ours, because click's own break a path or an answer at a space, a colon or a comma.
Each passes the line up to the cursor, and gets back a kind (`file`, `dir` or `words`) and then the words.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from merge_system.cli import COMMAND_NAMES, DEFAULT_COMMAND, load_command, program, skip_options

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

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


def _split(text: str) -> tuple[list[str], str]:
    """The whole words of an unfinished line, and the word at its end, which may be empty."""
    from click.shell_completion import split_arg_string

    # The added letter keeps an empty last word from being dropped.
    *words, last = split_arg_string(f"{text}x")
    return words, last[:-1]


def _candidates(args: list[str], typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem, ShellComplete

    found: list[CompletionItem] = []
    if skip_options(args) == len(args):
        # The first word may be a command, or else a ref or an option of the default command.
        for name in COMMAND_NAMES:
            if name.startswith(typed):
                found.append(CompletionItem(name, help=load_command(name).get_short_help_str(80)))
        args = [DEFAULT_COMMAND, *args]
    # There may be no repository, no run, or a half-edited sheet. The prompt is no place to say so.
    with suppress(Exception):
        found += ShellComplete(program, {}, "merge", "").get_completions(args, typed)
    return found


def _for_bash(word: str, line: str, tail: str) -> str:
    """Bash replaces only `tail`, which starts after a colon, an equals sign or an open quote, and quotes nothing."""
    quote = line.removesuffix(tail)[-1:]
    if quote not in ("'", '"'):
        quote = ""
    _, typed = _split(line)
    _, replaced = _split(quote + tail)
    word = word[len(typed) - len(replaced) :]
    if quote == "'":
        return word.replace("'", r"'\''")
    if quote == '"':
        return re.sub(r'["$`\\]', r"\\\g<0>", word).replace("!", r'"\!"')
    return re.sub(r"[^\w@%+=:,./-]", r"\\\g<0>", word)


def _for_zsh(word: str, description: str) -> str:
    word = re.sub(r"[\\:]", r"\\\g<0>", word)
    return f"{word}:{description}" if description else word


def _reply(shell: str, line: str, tail: str) -> list[str]:
    words, typed = _split(line)
    # The shell has not yet expanded `-C ~/fork`.
    args = [str(Path(word).expanduser()) if word.startswith("~/") else word for word in words[1:]]
    items = _candidates(args, typed)
    if items and items[0].type != "plain":
        return [items[0].type]
    # Of `--fork=ma`, click completes only the value.
    option = re.match(r"--[^=]*=", typed)
    reply = ["words"]
    for item in items:
        word = option[0] + item.value if option else item.value
        if not word.isprintable():
            continue
        description = item.help if item.help and item.help.isprintable() else ""
        if shell == "bash":
            reply.append(_for_bash(word, line, tail))
        elif shell == "zsh":
            reply.append(_for_zsh(word, description))
        else:
            reply.append(f"{word}\t{description}")
    return reply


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
