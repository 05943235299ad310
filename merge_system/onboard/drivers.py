"""`merge=` attributes whose driver git does not know. It then merges those files as text, and says nothing."""

import re
from collections.abc import Iterator

from merge_system.git.attributes import global_attributes, read_attributes, with_attribute_files
from merge_system.git.objects import Blobs, Tree
from merge_system.git.programs import configured_commands
from merge_system.git.repo import Repo, decode

# git's own drivers, and its words for `merge` and `-merge`.
_BUILT_IN = ("text", "binary", "union", "set", "unset")
_PATTERN = re.compile(r'\s*(?:"(?:\\.|[^"])*"|\S+)')


def unregistered_drivers(repo: Repo, files: Tree) -> dict[str, list[str]]:
    """Each such driver, with the tracked files that it is meant for. There may be none yet."""
    blobs = Blobs(repo)
    named: dict[str, list[str]] = {}
    for text in _attribute_files(repo, files, blobs):
        named |= {name: [] for name in _drivers_named_in(decode(text))}
    # Only git can say what macros and nested files come to.
    if repo.bare:
        with with_attribute_files(repo, files, blobs) as view:
            attributes = read_attributes(view, files)
    else:
        attributes = read_attributes(repo, files)
    for path, values in attributes.items():
        if "merge" in values:
            named.setdefault(values["merge"], []).append(path)
    commands = configured_commands(repo)
    unknown = [name for name in named if name not in _BUILT_IN and f"merge.{name}.driver" not in commands]
    return {name: named[name] for name in sorted(unknown)}


def _attribute_files(repo: Repo, files: Tree, blobs: Blobs) -> Iterator[bytes]:
    yield global_attributes(repo)
    paths = [repo.common_dir / "info" / "attributes"]
    for name, entry in files.items():
        if name.rpartition("/")[2] != ".gitattributes" or not entry.is_file:
            continue
        if repo.bare:
            yield blobs.content(entry)
        else:
            paths.append(repo.cwd / name)
    for path in paths:
        if path.is_file():
            yield path.read_bytes()


def _drivers_named_in(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        pattern = _PATTERN.match(line)
        if pattern is None or line.lstrip().startswith(("#", "[attr]")):
            continue
        for word in line[pattern.end() :].split():
            if word.startswith("merge="):
                yield word.removeprefix("merge=")
