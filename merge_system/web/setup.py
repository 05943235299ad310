"""The set-up page: `merge init`, with a person's edits between detection and writing."""

import os
import shlex
from pathlib import Path

import click
from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import CONFIG_PATH
from merge_system.errors import MergeError
from merge_system.git.repo import Repo
from merge_system.onboard.detect import detect
from merge_system.onboard.draft import Drafter
from merge_system.onboard.form import Form, prefill
from merge_system.onboard.project import open_project
from merge_system.onboard.render import render_config
from merge_system.onboard.suggestions import Suggestions
from merge_system.onboard.terminal import describe_backup, next_command
from merge_system.onboard.upstream import likely_upstream, missing_steps, remote_branches
from merge_system.onboard.write import place_for_config, write_config
from merge_system.system.entry_points import PARSERS, plugged_in
from merge_system.text.display import block, one_line
from merge_system.web.server import LocalServer, NoBody

_MAX_COMPLETIONS = 1000


class _Ending(Struct, frozen=True):
    """What the page and the terminal both say last."""

    title: str
    text: str
    commands: list[str]


class SetupPage:
    """`merging` is the ref of a merge that waits for this page."""

    def __init__(
        self, repo: Repo, named: Path | None = None, *, force: bool = False, port: int = 0, merging: str = ""
    ) -> None:
        self._repo, self._named, self._force, self._merging = repo, named, force, merging
        self._path = place_for_config(repo, named, force=force)
        self._name = one_line(str(named or CONFIG_PATH))
        self._project, self._found = open_project(repo), detect(repo)
        if merging in remote_branches(repo):
            self._found = replace(self._found, upstream=merging)
        self._drafter = Drafter(self._project, self._found)
        self._ending: _Ending | None = None
        self._server = server = LocalServer("setup.html", port)
        # All in the main thread, because they share one reader of blobs.
        server.writes("start", NoBody, self._start)
        server.writes("branches", NoBody, self._branches)
        server.writes("preview", Form, self._preview)
        server.writes("save", Form, self._save)
        server.writes("skip", NoBody, self._skip)

    def serve(self, *, open_browser: bool) -> None:
        click.echo(f"Set up this fork at {self._server.url}\nSave or skip there; Ctrl-C stops, and writes nothing.")
        self._server.serve(open_browser=open_browser)
        if ending := self._ending:
            click.echo("\n".join([f"\n{ending.title}. {ending.text}", *(f"  {line}" for line in ending.commands), ""]))
        elif self._merging:
            raise KeyboardInterrupt  # After Ctrl-C, the merge that waits must not start.
        else:
            click.echo("\nNothing was written.")

    def _start(self, _: NoBody) -> object:
        files = sorted(filter(str.isprintable, self._project.files), key=lambda path: path.count("/"))
        return {
            "project": one_line(self._repo.cwd.name),
            "path": self._name,
            "replaces": os.path.lexists(self._path),
            "form": prefill(self._found),
            "parsers": sorted({one_line(point.name) for point in plugged_in(PARSERS)}),
            "files": files[:_MAX_COMPLETIONS],
        }

    def _branches(self, _: NoBody) -> object:
        likely = likely_upstream(self._repo)
        refs = dict.fromkeys(filter(None, [likely, *remote_branches(self._repo)]))
        choices = [{"ref": ref, "label": one_line(ref)} for ref in refs]
        return {"likely": likely, "choices": choices, "steps": missing_steps(self._repo)}

    def _preview(self, form: Form) -> object:
        draft = self._drafter.draft(form)
        remarks = {
            name: [replace(remark, text=one_line(remark.text)) for remark in group]
            for name, group in draft.remarks.items()
        }
        return {"config": block(render_config(draft.suggestions)), "remarks": remarks}

    def _save(self, form: Form) -> _Ending:
        if self._ending:
            return self._ending
        draft = self._drafter.draft(form)
        if draft.faults:
            raise MergeError(f"Not saved. {draft.faults[0]}")
        written = write_config(self._repo, render_config(draft.suggestions), self._named, force=self._force)
        kept = f"{describe_backup(written.backup)}. " if written.backup else ""
        if self._merging:
            text = "The merge goes on in the terminal, with this config. When it is done, commit the config:"
            return self._end(f"Saved {self._name}", kept + text, self._commands_to_commit())
        return self._end(
            f"Saved {self._name}",
            f"{kept}Run next:",
            self._commands_to_commit() + self._commands_to_try(draft.suggestions),
        )

    def _commands_to_commit(self) -> list[str]:
        if self._named:
            return []
        path = shlex.quote(os.path.relpath(self._path) if Path.cwd().is_relative_to(self._repo.cwd) else CONFIG_PATH)
        return [f"git add {path}", f'git commit -m "Set up merge" {path}']

    def _commands_to_try(self, suggestions: Suggestions) -> list[str]:
        doctor = shlex.join(["merge", "doctor", *self._config_option()])
        steps = [] if suggestions.upstream else missing_steps(self._repo)
        return [*steps, doctor, next_command(suggestions, self._named)]

    def _config_option(self) -> list[str]:
        return ["--config", str(self._named)] if self._named else []

    def _skip(self, _: NoBody) -> _Ending:
        holds = "Your config stays as it was." if os.path.lexists(self._path) else "The defaults hold."
        goes_on = " The merge goes on in the terminal." if self._merging else ""
        again = ["merge", "init", "--web"]
        if self._force:
            again.append("--force")
        again += self._config_option()
        return self._ending or self._end("Nothing was written", f"{holds}{goes_on} To come back:", [shlex.join(again)])

    def _end(self, title: str, text: str, commands: list[str]) -> _Ending:
        self._ending = _Ending(title, text, [one_line(command) for command in commands])
        self._server.is_finished = True
        return self._ending
