"""The set-up page: a person edits the config, or the suggestions for a new one."""

import os
import shlex
from pathlib import Path

import click
from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import CONFIG_PATH
from merge_system.config.upstream import can_name_ref
from merge_system.errors import MergeError
from merge_system.git.repo import Repo
from merge_system.onboard.detect import detect
from merge_system.onboard.draft import Remark
from merge_system.onboard.open_config import OpenConfig
from merge_system.onboard.project import open_project
from merge_system.onboard.terminal import describe_backup, next_command
from merge_system.onboard.unsaved import Edits, UnsavedEdits, carry_over
from merge_system.onboard.upstream import likely_upstream, missing_steps, remote_branches
from merge_system.onboard.write import file_to_edit, place_for_config, write_config
from merge_system.system.entry_points import PARSERS, plugged_in
from merge_system.text.display import block, count, one_line
from merge_system.web.server import LocalServer, NoBody

_MAX_COMPLETIONS = 1000


class _Start(Struct, frozen=True):
    """`edits` are those that the tab had before a reload."""

    edits: Edits | None = None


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
        self._path = place_for_config(repo, named, force=True) if force else file_to_edit(repo, named)
        self._name = one_line(str(named or CONFIG_PATH))
        self._project, self._found = open_project(repo), detect(repo)
        if merging in remote_branches(repo):
            self._found = replace(self._found, upstream=merging)
        self._config = self._open()
        self._unsaved = UnsavedEdits(repo, self._path)
        self._ending: _Ending | None = None
        self._server = server = LocalServer("setup.html", port, self._unsaved.place_for_address())
        # All in the main thread, because they share one reader of blobs.
        server.writes("start", _Start, self._start)
        server.writes("branches", NoBody, self._branches)
        server.writes("preview", Edits, self._preview)
        server.writes("save", Edits, self._save)
        server.writes("skip", NoBody, self._skip)

    def serve(self, *, open_browser: bool) -> None:
        click.echo(f"Set up this fork at {self._server.url}\nSave or skip there; Ctrl-C stops, and writes no config.")
        self._server.serve(open_browser=open_browser)
        if ending := self._ending:
            self._unsaved.discard()
            click.echo("\n".join([f"\n{ending.title}. {ending.text}", *(f"  {line}" for line in ending.commands), ""]))
        elif self._merging:
            raise KeyboardInterrupt  # After Ctrl-C, the merge that waits must not start.
        else:
            click.echo("\nNothing was written.")

    def _open(self) -> OpenConfig:
        return OpenConfig(self._project, self._found, self._path, self._name, afresh=self._force)

    def _start(self, given: _Start) -> object:
        self._config = config = self._open()
        earlier = given.edits
        # The tab may have shown another fork's page at the same port.
        if earlier is None or earlier.path != str(self._path):
            earlier = self._unsaved.load()
        form = carry_over(earlier, config.form) if earlier else config.form
        files = sorted(filter(str.isprintable, self._project.files), key=lambda path: path.count("/"))
        return {
            "project": one_line(self._repo.cwd.name),
            "name": self._name,
            "edits": Edits(str(self._path), config.version, config.form, form),
            "restored": form != config.form,
            "original": _shown(config.source.content.decode()) if config.source else None,
            "replaces": self._force and config.content is not None,
            "parsers": sorted({one_line(point.name) for point in plugged_in(PARSERS)}),
            "files": files[:_MAX_COMPLETIONS],
        }

    def _branches(self, _: NoBody) -> object:
        likely = likely_upstream(self._repo)
        refs = dict.fromkeys(filter(None, [self._config.form.upstream, likely, *remote_branches(self._repo)]))
        choices = [{"ref": ref, "label": one_line(ref)} for ref in refs]
        return {"likely": likely, "choices": choices, "steps": missing_steps(self._repo)}

    def _is_outdated(self, edits: Edits) -> bool:
        """Whether the file, or another tab, has moved on since these edits began."""
        config = self._config
        return config.has_changed() or (edits.version, edits.opened) != (config.version, config.form)

    def _preview(self, edits: Edits) -> object:
        self._unsaved.keep(edits)
        if self._is_outdated(edits):
            return {"outdated": True}
        draft = self._config.drafter.draft(edits.form)
        remarks = {name: list(map(_printable, group)) for name, group in draft.remarks.items()}
        return {"config": _shown(self._config.text(draft)), "remarks": remarks}

    def _save(self, edits: Edits) -> _Ending:
        if self._ending:
            return self._ending
        if self._is_outdated(edits):
            raise MergeError(f"Not saved. {self._name} has changed on disk since this page read it.")
        draft = self._config.drafter.draft(edits.form)
        if draft.errors:
            raise MergeError(f"Not saved. Correct the {count(len(draft.errors), 'marked field')}.")
        text = self._config.text(draft)
        if text.encode() == self._config.content:
            return self._end("Nothing to change", f"{self._name} stays as it was. To check it:", [self._doctor()])
        written = write_config(self._repo, self._path, text)
        kept = f"{describe_backup(written.backup)}. " if written.backup else ""
        commands = self._commands_to_commit()
        if self._merging:
            next_step = "The merge goes on in the terminal, with this config. When it is done, commit the config:"
        else:
            next_step = "Run next:"
            commands += self._commands_to_try(draft.upstream)
        return self._end(f"Saved {self._name}", kept + next_step, commands)

    def _commands_to_commit(self) -> list[str]:
        if self._named:
            return []
        start = Path.cwd() if Path.cwd().is_relative_to(self._repo.cwd) else self._repo.cwd
        path = shlex.quote(os.path.relpath(self._path, start))
        subject = "Change the merge config" if self._config.source else "Set up merge"
        return [f"git add {path}", f'git commit -m "{subject}" {path}']

    def _commands_to_try(self, upstream: str | None) -> list[str]:
        if upstream is None:
            return [*missing_steps(self._repo), self._doctor(), next_command(None, self._named)]
        # An upstream that the config names by its URL may have no ref yet.
        return [self._doctor(), next_command(upstream if can_name_ref(upstream) else "sync", self._named)]

    def _doctor(self) -> str:
        return shlex.join(["merge", "doctor", *self._config_option()])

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


def _shown(config: str) -> str:
    return block(config.removeprefix("\ufeff"))


def _printable(remark: Remark) -> Remark:
    errors = {field: one_line(error) for field, error in remark.errors.items()}
    return Remark(remark.tone, one_line(remark.text), errors)
