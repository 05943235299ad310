"""What every command gets: the common options, progress, output, errors and exit statuses."""

from __future__ import annotations

import functools
import gc
import json
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import click

from merge_system.cli import as_agent
from merge_system.cli.interactive import has_person
from merge_system.cli.printing import print_json, print_text
from merge_system.errors import MergeError
from merge_system.text.display import block, inert, one_line
from merge_system.text.suggestions import in_folder

if TYPE_CHECKING:
    from rich.status import Status

    from merge_system.commands.session import Session
    from merge_system.git.repo import Repo
    from merge_system.report.outcome import Outcome
    from merge_system.report.outline import Outline
    from merge_system.scan.runner import Reported

_NO = ("", "0", "false", "no")


class Invocation:
    """One call of a command. `folder` is -C, and `everything` is --all."""

    def __init__(self, folder: Path, config: Path | None, as_json: bool, everything: bool) -> None:
        self.folder = folder
        self.config = config and self.locate(config)
        self.as_json = as_json
        self.everything = everything
        self.is_agent = False
        self.prefix: str | None = None
        self.base: str | None = None
        self._spinner: Status | None = None
        self.stage = ""
        self.after_interrupt = "If a run had begun, `merge resume` or `merge abort` recovers."
        self.is_watched = sys.stderr.isatty()

    @functools.cached_property
    def repo(self) -> Repo:
        from merge_system.git.repo import open_repo

        return open_repo(self.folder)

    @property
    def is_interactive(self) -> bool:
        return not self.as_json and not self.is_agent and has_person()

    def locate(self, path: Path) -> Path:
        """As with `git -C`, a relative path starts from DIR, unless only the shell's folder has it."""
        if path.exists() and not (self.folder / path).exists():
            return path
        return self.folder / path

    def readings(self, typed: str) -> list[str]:
        """A name as typed may start from the current folder or from the top of the checkout."""
        from merge_system.system.files import name_within

        if not typed:
            raise MergeError("a path is empty. For the current folder, write a dot.")
        from_here = Path(os.path.normpath(self.folder.resolve() / typed))
        name = name_within(self.repo.cwd, from_here) or from_here.as_posix()
        # An accent may be typed as one character and stored as two, or the reverse.
        return [name, normalize("NFC", name), normalize("NFD", name), typed.rstrip("/")]

    @contextmanager
    def session(
        self, *, read_only: bool = False, no_gates: bool = False, may_consult: bool = False
    ) -> Iterator[Session]:
        from merge_system.commands.session import Session
        from merge_system.gates.run_mode import Runner
        from merge_system.plan.copies import Given

        given = Given(self._prefix_readings(), self.base)
        with ExitStack() as stack:
            repo = stack.enter_context(self.repo.scratch()) if read_only else self.repo
            runner = Runner(self.announce, has_gates=not no_gates, may_consult=may_consult and not self.is_agent)
            yield Session(repo, self.config, self.progress, runner, given=given)

    def words_for(self, ref: str | None) -> tuple[str, ...]:
        """The arguments that name this same merge again. A dry run's fetch has moved no ref, so that has none."""
        words = [ref or "sync"]
        if self.prefix is not None:
            words += ["--prefix", self.prefix]
        if self.base is not None:
            words += ["--base", self.base]
        if self.config is not None:
            words += ["--config", str(self.config.absolute())]
        return tuple(words)

    def _prefix_readings(self) -> tuple[str, ...]:
        if self.prefix is None:
            return ()
        readings = self.readings(self.prefix)
        inside = [name for name in readings if name and not name.startswith("/") and ".." not in name.split("/")]
        if not inside:
            raise MergeError(f"--prefix {self.prefix} is outside the repository. Name a folder in it.")
        return tuple(dict.fromkeys(inside))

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

    def show(
        self,
        outcome: Outcome,
        *,
        overview: bool = True,
        diff: bool = False,
        more: Mapping[str, object] | None = None,
        worktree: Path | None = None,
    ) -> int:
        """`more` has further fields for the JSON report. `worktree` is where the run is, if it is not here."""
        from merge_system.report import folder, github_actions, json_report, terminal

        self.progress("")
        view = functools.cache(lambda: self._outline(outcome))
        if self.as_json:
            text = json_report.report_json(outcome)
            if more:
                text = json.dumps(json.loads(text) | dict(more))
        else:
            checkout = worktree or self.folder
            text = f"{block(folder.review_diff(outcome.review))}\n" if diff else ""
            text += terminal.render(outcome, view(), checkout, everything=self.everything, overview=overview)
        github_actions.publish(text, view, as_json=self.as_json)
        return outcome.exit_status

    def show_change(self, outcome: Outcome, changes: Sequence[str], known_vetoes: Collection[str]) -> None:
        """After a decision: `changes`, the findings that are new, and what is next. JSON has the whole report."""
        from merge_system.report import github_actions, terminal_change

        if self.as_json:
            self.show(outcome)
            return
        self.progress("")
        outline = self._outline(outcome)
        lines = terminal_change.render(outcome, outline, known_vetoes, self.folder, everything=self.everything)
        github_actions.publish("\n".join([*changes, *lines]), lambda: outline, as_json=False)

    def _outline(self, outcome: Outcome) -> Outline:
        from msgspec.structs import replace

        from merge_system.report.build import merge_outline

        outline = merge_outline(outcome, detailed=False)
        return replace(outline, remarks=[self.runnable(remark) for remark in outline.remarks])

    def runnable(self, message: str) -> str:
        """`message`, with this call's -C in each command that it suggests."""
        return in_folder(message, self.folder)

    def say(self, text: str, **fields: object) -> None:
        from merge_system.report.schema import to_json

        if self.as_json:
            print_json(to_json(fields | {"message": text}))
        else:
            print_text(self.runnable(block(text)))

    def say_committed(self, said: str, commit: str, broken: Sequence[Reported]) -> int:
        """For a commit that takes part of a merge, which may have `broken` the rest. Returns the exit status."""
        faults = [one_line(f"{item.finding.path}: {item.finding.message}") for item in broken]
        lines = [f"{said} Committed as {commit[:10]}."]
        lines += [f"That may have broken {fault}" for fault in faults]
        self.progress("")
        self.say("\n".join(lines), stage="committed", commit=commit, broken=faults)
        return 1 if broken else 0

    def offer_walk(self, session: Session, outcome: Outcome, *, commit: bool) -> int:
        """Let a person at a terminal answer the open questions, and take repairs. Returns the exit status."""
        if outcome.stage != "open" or not self.is_interactive:
            return outcome.exit_status
        from merge_system.cli.walk import offer_walk
        from merge_system.commands.open_merge import OpenMerge

        open_merge = OpenMerge(session, outcome)
        if offer_walk(open_merge, commit=commit):
            return self.show(open_merge.outcome, overview=False)
        return outcome.exit_status


def command(name: str) -> Callable[[Callable[..., int]], click.Command]:
    """A command whose function takes an Invocation first, and returns the exit status."""

    def decorate(function: Callable[..., int]) -> click.Command:
        @functools.wraps(function)
        def run(folder: Path, config: Path | None, as_json: bool, everything: bool, **options: Any) -> None:
            invocation = Invocation(folder, config, as_json, everything)
            invocation.prefix = options.pop("prefix", None)
            invocation.base = options.pop("base", None)
            invocation.is_agent = options.pop("agent") or os.environ.get("MERGE_AGENT", "").lower() not in _NO

            def action() -> int:
                if invocation.is_agent:
                    as_agent.require_permitted(click.get_current_context())
                return function(invocation, **options)

            sys.exit(_guarded(action, invocation))

        made = click.command(name)(run)
        folder_type = click.Path(exists=True, file_okay=False, path_type=Path)
        made.params += [
            click.Option(["-C", "folder"], type=folder_type, default=".", metavar="DIR", help="Run in DIR."),
            click.Option(["--config"], type=click.Path(path_type=Path), help="Use this config file."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
            click.Option(["--all", "everything"], is_flag=True, help="Show long lists in full."),
            click.Option(["--agent"], is_flag=True, help="A coding agent gives this command. So says MERGE_AGENT=1."),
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
        click.echo(inert(f"merge: {invocation.runnable(block(str(error)))}"), err=True)
    except KeyboardInterrupt:
        click.echo(f"merge: interrupted. {invocation.runnable(invocation.after_interrupt)}", err=True)
        return 130
    except Exception:
        import traceback

        click.echo(f"{block(traceback.format_exc())}merge: this is a fault in merge; please report it.", err=True)
    return 2
