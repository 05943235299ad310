"""The command line. Each command is the function of its name, in the module of its name.

Modules are imported only when needed, and a command imports the rest of merge only when it runs. That keeps
`merge --help` and `merge file` quick.
"""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

DEFAULT_COMMAND = "sync"
# To add a command, write its module and list it here.
_SECTIONS = {
    "Carrying out a sync": (
        "sync",
        "ui",
        "status",
        "answer",
        "confirm",
        "fix",
        "waive",
        "resume",
        "share",
        "forget",
        "abort",
        "undo",
        "adopt",
        "discard",
    ),
    "Checking and looking back": ("verify", "audit", "delta", "why", "log", "ledger", "trust"),
    "Setting up": ("init", "doctor", "plugins", "completion", "hook", "driver", "file", "mcp"),
}
COMMAND_NAMES = [name for names in _SECTIONS.values() for name in names]


def load_command(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
    return command


def _takes_value(option: str) -> bool:
    """Whether any command has an option of this name that is followed by a value."""
    for name in COMMAND_NAMES:
        for param in load_command(name).params:
            if isinstance(param, click.Option) and option in param.opts:
                return not param.is_flag
    return False


def skip_options(args: list[str]) -> int:
    """The index of the first argument that is neither an option nor an option's value."""
    index = 0
    while index < len(args) and args[index].startswith("-") and args[index] != "--":
        index += 2 if _takes_value(args[index]) else 1
    return index


class _Program(click.Group):
    """`merge REF` is short for `merge sync REF`, and options may stand before the command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMAND_NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMAND_NAMES else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        index = skip_options(args)
        if index < len(args) and args[index] in COMMAND_NAMES:
            name, before, after = args[index], args[:index], args[index + 1 :]
            # At the end, the options would be taken for arguments, or for the value that is being completed.
            options_first = "--" in args or ctx.resilient_parsing
            args = [name, *before, *after] if options_first else [name, *after, *before]
        elif args and args[0] not in ("-h", "--help", "--version"):
            args = [DEFAULT_COMMAND, *args]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, load_command(name).get_short_help_str(200)) for name in names])


@click.group(
    cls=_Program,
    subcommand_metavar="REF | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="merge-system")
def program() -> None:
    """Sync a long-lived fork with its upstream, and lose nothing from either side.

    \b
      merge upstream/main --dry-run   map the risk; change nothing
      merge upstream/main             merge, or stop with a decision sheet

    Exit status: 0 all clear, 1 a person is needed, 2 it could not run.
    """


def main() -> None:
    if sys.platform != "win32" and sys.getfilesystemencoding() != "utf-8":
        # Names from git are read as UTF-8, and must be the same bytes again in a path, an argument or a variable.
        # Python fixes that encoding at start-up. Unlike PYTHONUTF8, the option does not pass on to gates and hooks.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if sys.platform == "win32":
                # Otherwise a patch that is sent to a file would be in a legacy code page, and have CRLF line ends.
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")
    # The last collection would walk all that the run built, only for the process to end.
    atexit.register(gc.freeze)
    # On Windows, click would match an argument such as `--step "v*"` against the files of the current folder.
    program(prog_name="merge", windows_expand_args=False)
