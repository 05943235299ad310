"""What a file's name tells."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache


def suffix(path: str) -> str:
    """The extension in lower case, or the whole file name where there is none."""
    return path[max(path.rfind("."), path.rfind("/")) + 1 :].lower()


def folders(path: str) -> list[str]:
    """The folders around a path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


@cache
def folded(path: str) -> str:
    """One spelling for all that some file system takes for the same path.

    macOS ignores case, composition and invisible characters. Windows ignores case, and a name's last dots and spaces.
    """
    if not path.isascii():
        visible = "".join(char for char in path if unicodedata.category(char) != "Cf")
        path = unicodedata.normalize("NFD", visible)
    names = path.casefold().replace("\\", "/").split("/")
    return "/".join(name.rstrip(". ") for name in names)


def is_repository_path(path: str) -> bool:
    """Whether git could track a file there."""
    return "\0" not in path and {"", ".", "..", ".git"}.isdisjoint(re.split(r"[/\\]", path.lower()))


def is_under(path: str, places: Iterable[str]) -> bool:
    """Whether one of `places` is the file, or a folder above it. A dot is the top."""
    return any(name in (".", path) or path.startswith(f"{name}/") for name in places)
