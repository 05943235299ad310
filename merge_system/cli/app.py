"""What all commands share: options, progress, errors and exit statuses."""

from __future__ import annotations

import functools
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import click

from merge_system.cli.interactive import has_person
from merge_system.errors import MergeError
from merge_system.text.display import block, inert, one_line

if TYPE_CHECKING:
    from rich.status import Status

    from merge_system.commands.session import Session
    from merge_system.git.repo import Repo
    from merge_system.report.outcome import Outcome

DEFAULT_COMMAND = "sync"
_SECTIONS = {
    "Carrying out a sync": ("sync", "ui", "status", "answer", "waive", "resume", "abort", "undo", "adopt", "discard"),
    "Checking and looking back": ("verify", "audit", "delta", "why", "log", "ledger", "trust"),
    "Setting up": ("init", "doctor", "plugins", "completion", "hook", "driver", "file", "mcp"),
}


class _Program(click.Group):
    """`merge REF` is short for `merge sync REF`, and options may stand before the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {
            name
            for command in self.commands.values()
            for option in command.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        index = 0
        while index < len(args) and args[index].startswith("-") and args[index] != "--":
            index += 1 + (args[index] in valued)
        if index < len(args) and args[index] in self.commands:
            args = (
                [*args[index:], *args[:index]] if "--" not in args else [args[index], *args[:index], *args[index + 1 :]]
            )
        elif args and args[0] not in ("-h", "--help", "--version"):
            args = [DEFAULT_COMMAND, *args]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in names])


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


class Invocation:
    def __init__(self, folder: Path, config: Path | None, as_json: bool, everything: bool) -> None:
        self.folder, self._config, self.as_json, self.everything = folder, config, as_json, everything
        self._spinner: Status | None = None
        self.stage = ""
        self.is_watched = sys.stderr.isatty()

    @functools.cached_property
    def repo(self) -> Repo:
        from merge_system.git.repo import open_repo

        return open_repo(self.folder)

    @property
    def is_interactive(self) -> bool:
        return not self.as_json and has_person()

    def locate(self, path: Path | None) -> Path | None:
        """As with `git -C`, a relative path starts from DIR, unless only the shell's folder has it."""
        if path is None or (path.exists() and not (self.folder / path).exists()):
            return path
        return self.folder / path

    def readings(self, typed: str) -> list[str]:
        """A name as typed may start from the current folder or from the top of the checkout."""
        if not typed:
            raise MergeError("a path is empty. For the current folder, write a dot.")
        from_here = Path(os.path.normpath(self.folder.resolve() / typed))
        inside = from_here.relative_to(self.repo.cwd) if from_here.is_relative_to(self.repo.cwd) else from_here
        # An accent may be typed as one character and stored as two, or the reverse.
        spellings = (normalize(form, inside.as_posix()) for form in ("NFC", "NFD"))
        return [inside.as_posix(), *spellings, typed.rstrip("/")]

    @contextmanager
    def session(
        self, *, read_only: bool = False, no_gates: bool = False, may_consult: bool = False
    ) -> Iterator[Session]:
        from merge_system.commands.session import Session
        from merge_system.gates.run_mode import Runner

        with ExitStack() as stack:
            repo = stack.enter_context(self.repo.scratch()) if read_only else self.repo
            yield Session(
                repo,
                self.locate(self._config),
                self.progress,
                Runner(self.announce, "retry", not no_gates, may_consult),
            )

    def announce(self, text: str) -> None:
        """Name a configured command before it starts, in a script's log as on a terminal."""
        self.progress("")
        click.echo(inert(one_line(text)), err=True)
        self.progress(one_line(text.partition(":")[0]))

    def progress(self, stage: str) -> None:
        """An empty stage ends the spinner, and frees the terminal for hooks and prompts."""
        if self._spinner:
            self._spinner.stop()
            self._spinner = None
        self.stage = stage
        if stage and self.is_watched:
            from rich.console import Console
            from rich.text import Text

            self._spinner = Console(stderr=True).status(Text(stage))
            self._spinner.start()

    def show(self, outcome: Outcome, *, overview: bool = True, diff: bool = False) -> int:
        from merge_system.report import build, folder, github_actions, json_report, terminal

        self.progress("")
        view = functools.cache(lambda: build.merge_outline(outcome, detailed=False))
        if self.as_json:
            text = json_report.report_json(outcome)
        else:
            text = f"{block(folder.review_diff(outcome.review))}\n" if diff else ""
            text += terminal.render(outcome, view(), everything=self.everything, overview=overview)
        github_actions.publish(text, view, as_json=self.as_json)
        return outcome.exit_status

    def say(self, text: str, **fields: object) -> None:
        from merge_system.report.schema import to_json

        click.echo(inert(to_json(fields | {"message": text}), as_json=True) if self.as_json else inert(block(text)))


def command(name: str) -> Callable[[Callable[..., int]], click.Command]:
    """A command whose function takes an Invocation first, and returns the exit status."""

    def decorate(function: Callable[..., int]) -> click.Command:
        @functools.wraps(function)
        def run(folder: Path, config: Path | None, as_json: bool, everything: bool, **options: Any) -> None:
            invocation = Invocation(folder, config, as_json, everything)
            sys.exit(_guarded(lambda: function(invocation, **options), invocation))

        made = click.command(name)(run)
        folder_type = click.Path(exists=True, file_okay=False, path_type=Path)
        made.params += [
            click.Option(["-C", "folder"], type=folder_type, default=".", metavar="DIR", help="Run in DIR."),
            click.Option(["--config"], type=click.Path(path_type=Path), help="Use this config file."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
            click.Option(["--all", "everything"], is_flag=True, help="Show long lists in full."),
        ]
        return made

    return decorate


def _guarded(action: Callable[[], int], invocation: Invocation) -> int:
    """Status 1 means that a person is needed, so no failure may end with it."""
    # A run builds many small objects and few cycles; frequent collections would cost a fifth of its time.
    gc.set_threshold(200_000)
    # A cancelled job must end its gates and remove its checkouts, as Ctrl-C does.
    for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], signal.default_int_handler)
    try:
        try:
            return action()
        finally:
            invocation.progress("")
    except BrokenPipeError:
        raise
    except (MergeError, OSError) as error:
        click.echo(inert(f"merge: {block(str(error))}"), err=True)
    except KeyboardInterrupt:
        click.echo("merge: interrupted. If a run had begun, `merge resume` or `merge abort` recovers.", err=True)
        return 130
    except Exception:
        import traceback

        click.echo(f"{block(traceback.format_exc())}merge: this is a fault in merge; please report it.", err=True)
    return 2
