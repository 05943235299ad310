"""The config that the set-up page works on: the one that is there, or a new one from the suggestions."""

import hashlib
import re
from pathlib import Path

from merge_system.config.settings import ConfigSource
from merge_system.errors import InvalidDocument, MergeError
from merge_system.onboard.draft import ConfigDraft, Drafter, suggestions_of
from merge_system.onboard.edit import edit_config
from merge_system.onboard.form import beside_config, prefill
from merge_system.onboard.project import Project
from merge_system.onboard.render import render_config
from merge_system.onboard.suggestions import Suggestions


class OpenConfig:
    """The file as it was when it was read. With `afresh`, its settings are not looked at."""

    def __init__(self, project: Project, found: Suggestions, path: Path, name: str, *, afresh: bool) -> None:
        self._path = path
        self.content = _read(path)
        self.version = "" if self.content is None else hashlib.sha256(self.content).hexdigest()
        self.source: ConfigSource | None = None
        if self.content is not None and not afresh:
            self.source = ConfigSource(name, self.content)
            found = _with_settings(found, self.source)
        self._found = found
        self.form = prefill(found)
        self.drafter = Drafter(project, found)

    def has_changed(self) -> bool:
        return _read(self._path) != self.content

    def text(self, draft: ConfigDraft) -> str:
        if self.source:
            return edit_config(self.source, draft)
        return render_config(suggestions_of(draft, self._found))


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise MergeError(f"cannot read the config {path}: {error.strerror}.") from error


def _with_settings(found: Suggestions, source: ConfigSource) -> Suggestions:
    way_out = "The file is untouched. Correct it, or start afresh with `merge init --web --force`, which keeps a copy."
    try:
        config = source.parse()
        text = source.content.decode()
    except InvalidDocument as error:
        raise InvalidDocument(f"{error}\n{way_out}") from error
    except UnicodeDecodeError as error:
        raise InvalidDocument(f"{source.name} is not UTF-8. Save it as UTF-8 to edit it on the page.") from error
    # YAML takes each of these for the end of a line.
    if re.search("\r(?!\n)|[\x85\u2028\u2029]", text):
        raise InvalidDocument(f"{source.name} has unusual line ends. Save it with LF or CRLF to edit it on the page.")
    return beside_config(found, config)
