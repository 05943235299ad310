"""A fork that holds a copy of upstream, in a folder or without its history: what is given, found and recorded."""

import json
import re
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from merge_system.git import trailers
from merge_system.text.display import count

BaseSource = Literal["given", "recorded", "shared", "closest"]
"""--base named it; an earlier commit recorded it; it is git's merge base; or it was found by comparing files."""

_MAX_NAMED = 5


class Given(Struct, frozen=True):
    """What --prefix and --base say. `folders` has the ways to read --prefix; the first that the fork has counts.

    `usual_folder` is the config's prefix, which only chooses among several copies, since REF may be another project.
    For a merge that is already made, `result` is its commit or tree, and `is_recorded` says that it names `base`.
    """

    folders: tuple[str, ...] = ()
    base: str | None = None
    usual_folder: str | None = None
    result: str | None = None
    is_recorded: bool = False


class Match(Struct, frozen=True):
    """The evidence for a prefix and a base. Of the base's `files`, the copy has some `identical` and some `similar`.

    `behind` names the files that lack a change which a given base has. That counts as the fork's own doing.
    """

    source: BaseSource
    reason: str
    files: int
    identical: int
    similar: int
    behind: tuple[str, ...] = ()


def as_prefix(folder: str) -> str:
    """With a slash at the end. The top of the repository is empty."""
    names = [name for name in folder.split("/") if name not in ("", ".")]
    return "".join(f"{name}/" for name in names)


def as_folder(prefix: str) -> str:
    """As --prefix takes it."""
    return prefix.removesuffix("/") or "."


def describe_place(prefix: str) -> str:
    return f"in {prefix}" if prefix else "at the top of the repository"


def describe_match(prefix: str, base: str, match: Match) -> list[str]:
    remarks = [
        f"Upstream is {describe_place(prefix)}. The base is {base[:10]}: {match.reason}. "
        f"Of its {count(match.files, 'file')}, "
        f"the fork has {match.identical:,} identical and {match.similar:,} similar."
    ]
    if match.behind:
        names = ", ".join(match.behind[:_MAX_NAMED])
        if len(match.behind) > _MAX_NAMED:
            names += f" and {len(match.behind) - _MAX_NAMED:,} more"
        remarks.append(
            f"The fork lacks changes that the base has, in {names}. "
            "That counts as its own choice, so they are not merged. To have them, name an older commit with --base."
        )
    return remarks


def copy_trailers(prefix: str, base: str, match: Match) -> list[tuple[str, str]]:
    """For the message of a sync, so that `verify` and the next sync need not search."""
    folder = as_folder(prefix)
    # A line break, or a space at either end, would not survive in a message.
    if not folder.isprintable() or folder != folder.strip() or folder.startswith('"'):
        folder = json.dumps(folder)
    if match.source == "shared":
        return [(trailers.PREFIX, folder)]
    return [(trailers.PREFIX, folder), (trailers.BASE, base)]


def recorded_prefix(message: str) -> str | None:
    recorded = trailers.values(message, trailers.PREFIX)
    if not recorded:
        return None
    folder = recorded[-1]
    if folder.startswith('"'):
        with suppress(ValueError):
            folder = json.loads(folder)
    return as_prefix(folder)


def recorded_commit(message: str, key: str) -> str | None:
    recorded = trailers.values(message, key)
    if recorded and re.fullmatch("[0-9a-f]{40,64}", recorded[-1]):
        return recorded[-1]
    return None
