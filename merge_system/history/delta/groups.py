"""Sorting files into the config's features, and the rest into folders."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from posixpath import commonpath, dirname
from typing import NamedTuple

from merge_system.config.settings import Feature
from merge_system.text.patterns import matcher

TOP = "(top level)"
_MAX_FOLDERS = 30
# A folder is split while it holds more than this many files, and more than this share of all.
_FEW = 12
_SHARE = 1 / 8


class Heading(NamedTuple):
    name: str
    is_feature: bool


def group_paths(names: Mapping[str, Sequence[str]], features: Sequence[Feature]) -> dict[Heading, list[str]]:
    """`names` has each file's names. The first feature that matches one of them takes the file."""
    groups: dict[Heading, list[str]] = defaultdict(list)
    rest = []
    for path, known in names.items():
        if feature := next((item for item in features if any(map(matcher(item.paths), known))), None):
            groups[Heading(feature.name, True)].append(path)
        else:
            rest.append(path)
    folders = _folders(rest)
    for name, paths in folders.items():
        groups[Heading(_folder_title(name, folders), False)] = paths
    return groups


def _folder_title(name: str, folders: Collection[str]) -> str:
    if not name:
        return TOP
    if any(other.startswith(f"{name}/") for other in folders):
        return f"{name}/ (the rest)"
    return f"{name}/"


def _folders(paths: Collection[str]) -> dict[str, list[str]]:
    """Large subfolders get a line of their own, and small ones stay with their parent."""
    folders = _below("", paths)
    large = max(_FEW, len(paths) * _SHARE)
    pending = set(folders) - {""}
    while pending:
        name = max(sorted(pending), key=lambda name: len(folders[name]))
        pending.remove(name)
        if len(folders[name]) <= large:
            break
        parts = _below(name, folders[name])
        by_size = sorted(parts.keys() - {name}, key=lambda part: (-len(parts[part]), part))
        room = max(3, _MAX_FOLDERS - len(folders))
        leaving = [part for part in by_size if len(parts[part]) >= large / 4][:room]
        del folders[name]
        if staying := [path for part in parts if part not in leaving for path in parts[part]]:
            folders[name] = staying
        folders |= {part: parts[part] for part in leaving}
        pending.update(leaving)
    return folders


def _below(folder: str, paths: Collection[str]) -> dict[str, list[str]]:
    """By subfolder, each named as deeply as its files allow."""
    parts = defaultdict(list)
    for path in paths:
        head, slash, _ = path.removeprefix(f"{folder}/").partition("/")
        parts[head if slash else ""].append(path)
    return {commonpath(list(map(dirname, inside))): inside for inside in parts.values()}
