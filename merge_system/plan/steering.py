"""The files through which upstream could steer its own merge, or the next one. A change to one needs a person."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Literal

from merge_system.config.settings import CONFIG_PATH, Config, NamedConfig
from merge_system.git.attributes import read_attributes, with_attribute_files
from merge_system.git.linked_worktrees import origin_of
from merge_system.git.objects import EXECUTABLE, SYMLINK, Entry
from merge_system.git.programs import (
    HOOK_NAMES,
    configured_commands,
    hook_folders,
    included_configs,
    manager_configs,
    named_files,
    started_files,
)
from merge_system.git.repo import decode
from merge_system.plan.file_kinds import attribute_leniency, file_type
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import is_binary
from merge_system.text.names import folded, folders, suffix

Steering = Literal["config", "program", "attributes"]

_MAX_LINKS = 40
_MAX_SCRIPT_BYTES = 100_000
_NEVER_RUN = {"readme", "license", "gitignore", "gitkeep", "gitattributes", "sample"}


def steering_files(survey: Survey, config: Config) -> dict[str, Steering]:
    """The changed files that are, or would become, merge's config, a program that git runs, or a laxer attribute."""
    configs = _Places(survey)
    configs.add(survey.repo.cwd / CONFIG_PATH)
    if isinstance(config, NamedConfig):
        configs.add(Path(config.path))
    programs = _Programs(survey)
    found: dict[str, Steering] = dict.fromkeys(_laxer_attribute_files(survey), "attributes")
    for path, change in survey.files.items():
        if any(map(configs.has, change.names)):
            found[path] = "config"
        elif programs.includes(change):
            found[path] = "program"
    return found


class _Places:
    """Tracked paths that lead to some files: each file, the folders above it, and each link on the way.

    Upstream could replace any of them with a link. Names are compared as the most lenient file system would.
    """

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        # The worktree of a `--worktree` sync shares its hooks with the checkout that will adopt it.
        self._roots = [root for root in (survey.repo.cwd, origin_of(survey.repo)) if root]
        self._names: set[str] = set()

    def has(self, name: str) -> bool:
        return folded(name) in self._names

    def add(self, path: Path) -> Path:
        """Returns where `path` leads."""
        return self.add_below(Path(path.anchor), path.parts[1:])

    def add_below(self, place: Path, parts: Iterable[str]) -> Path:
        """As `add`, from a place that it has returned, so that the folders above are not walked again."""
        rest = list(parts)
        links = 0
        while rest and links <= _MAX_LINKS:
            place = Path(os.path.normpath(place / rest.pop(0)))
            if name := self.name_of(place):
                self._names.add(folded(name))
            if target := self._link_target(place):
                place = place.parent
                rest = [*Path(target).parts, *rest]
                links += 1
        return place

    def name_of(self, place: Path) -> str | None:
        """Its path in the repository, which is a dot for the root."""
        for root in self._roots:
            if place.is_relative_to(root):
                return place.relative_to(root).as_posix()
        return None

    def read(self, place: Path) -> bytes:
        """The fork's version, if the file is tracked."""
        name = self.name_of(place) or ""
        if self._is_tracked(name):
            return self._survey.blobs.content(self._survey.fork.get(name))
        with suppress(OSError):
            if place.is_file():
                with place.open("rb") as file:
                    return file.read(_MAX_SCRIPT_BYTES)
        return b""

    def _is_tracked(self, name: str) -> bool:
        """The working file of such a path may be upstream's already."""
        return name in self._survey.fork or name in self._survey.merged

    def _link_target(self, place: Path) -> str:
        name = self.name_of(place) or ""
        if self._is_tracked(name):
            entry = self._survey.fork.get(name)
            return decode(self.read(place)) if entry and entry.mode == SYMLINK else ""
        with suppress(OSError, ValueError):
            return str(place.readlink())
        return ""


class _Programs:
    """The files that are a hook, lie among the hooks, are part of git's config, or are scripts that these lead to."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._used = _Places(survey)
        self._mentioned = _Places(survey)
        self._hook_folders: set[str] = set()
        if survey.repo.bare:
            return
        scripts = self._add_hooks() + self._add_configured_commands()
        for place in included_configs(survey.repo):
            self._used.add(place)
        self._follow(scripts)

    def includes(self, change: FileChange) -> bool:
        if change.merged is None:
            return False
        if any(map(self._used.has, change.names)):
            return True
        if self._hook_folders.intersection(folders(folded(change.path))):
            return file_type(change.path) != "prose" and suffix(change.path) not in _NEVER_RUN
        # A hook also names files that it only reads, such as package.json.
        return _is_script(change.path, change.merged) and self._mentioned.has(change.path)

    def _add_hooks(self) -> list[Path]:
        scripts = []
        for folder in hook_folders(self._survey.repo):
            place = self._used.add(folder)
            if name := self._used.name_of(place):
                self._hook_folders.add(folded(name))
            for hook in HOOK_NAMES:
                scripts.append(self._used.add_below(place, [hook]))
        return scripts

    def _add_configured_commands(self) -> list[Path]:
        """Each word that looks like a path, in the commands that git's config has it run."""
        repo = self._survey.repo
        scripts = []
        for command in configured_commands(repo).values():
            for word in command.split():
                place = repo.cwd / word.strip("'\"")
                if place.suffix or "/" in word:
                    scripts.append(self._used.add(place))
        return scripts

    def _follow(self, scripts: list[Path]) -> None:
        """Note the files that `scripts` run or mention, and those that these run or mention in turn."""
        waiting = list(scripts)
        seen = set()
        while waiting:
            script = waiting.pop()
            if script not in seen:
                seen.add(script)
                waiting += self._add_files_named_in(script)

    def _add_files_named_in(self, script: Path) -> list[Path]:
        """Returns those that may name further files."""
        text = self._used.read(script)[:_MAX_SCRIPT_BYTES]
        if is_binary(text):
            return []
        root, fork = self._survey.repo.cwd, self._survey.fork
        started = started_files(text)
        further = [self._used.add(root / config) for config in manager_configs(text)]
        # A word may be relative to the root, follow `$(dirname "$0")`, or have been an absolute path.
        for word, start in product(named_files(text), (root, script.parent, Path(root.anchor))):
            name = self._used.name_of(Path(os.path.normpath(start / word)))
            if name is None:
                continue
            if word in started:
                further.append(self._used.add(start / word))
                continue
            place = self._mentioned.add(start / word)
            if name in fork and _is_script(name, fork[name]):
                further.append(place)
        return further


def _is_script(path: str, entry: Entry) -> bool:
    return entry.mode in (EXECUTABLE, SYMLINK) or suffix(path) in ("sh", "bash")


def _laxer_attribute_files(survey: Survey) -> Iterator[str]:
    """Upstream's attribute files, where they would spare a file that the fork has changed its conflicts or vetoes."""
    changed = []
    for path, change in survey.files.items():
        if path.rpartition("/")[2] == ".gitattributes" and change.merged not in (None, survey.fork.get(path)):
            changed.append(path)
    if not changed:
        return
    own = [path for path, change in survey.files.items() if change.fork and change.changed_by("fork")]
    with with_attribute_files(survey.repo, survey.merged, survey.blobs) as view:
        after = read_attributes(view, own)
    laxer = []
    for path, attributes in after.items():
        if attribute_leniency(attributes) - attribute_leniency(survey.attributes.get(path, {})):
            laxer.append(path)
    for path in changed:
        folder = path.removesuffix(".gitattributes")
        if any(name.startswith(folder) for name in laxer):
            yield path
