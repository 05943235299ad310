"""Which of the files that upstream deleted the fork's own lines still name."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

from merge_system.git.repo import decode, encode
from merge_system.git.versions import Versions, file_versions
from merge_system.plan.survey import Survey
from merge_system.text.diff import is_binary

# These files are imported by their folder's name.
_FOLDER_FILES = {"__init__", "index", "mod"}
_NAME = re.compile(r"[\w-]+")
# For `bytes.translate`: every byte that is no part of an ASCII name becomes a space.
_NAMES_ONLY = bytes(byte if byte < 128 and _NAME.match(chr(byte)) else 32 for byte in range(256))
_IMPORT = re.compile(r"\b(?:import|from|include|require|require_relative|use|using|mod|source)\b")


def fork_references(survey: Survey, deleted: Collection[str]) -> dict[str, str]:
    """For each deleted path that a line of the fork's refers to, the file with that line."""
    by_stem: dict[str, list[PurePosixPath]] = defaultdict(list)
    for path in map(PurePosixPath, deleted):
        by_stem[_imported_as(path).name].append(path)
    if not by_stem:
        return {}
    stems = _Stems(by_stem)
    surviving = {path.rpartition("/")[2] for path in survey.merged}
    edited = [file for file in survey.files.values() if file.fork and file.fork != file.base and file.merged]
    survey.blobs.prefetch(entry for file in edited for entry in (file.base, file.fork))
    found: dict[str, str] = {}
    for file in edited:
        text = _added_by_fork(file_versions(survey.blobs, file.versions))
        for stem in stems.mentioned_in(text):
            lines = [line for line in decode(text).split("\n") if stem in line]
            for path in by_stem[stem]:
                if any(_refers(line, path, file.path, has_namesake=path.name in surviving) for line in lines):
                    found.setdefault(str(path), file.path)
    return found


def _imported_as(path: PurePosixPath) -> PurePosixPath:
    """`a/b.py` and `a/b/__init__.py` are both imported as `a/b`."""
    if path.stem in _FOLDER_FILES:
        return path.parent
    return path.parent / path.stem


def _added_by_fork(versions: Versions) -> bytes:
    """In no particular order."""
    if is_binary(versions.fork.content):
        return b""
    return b"\n".join(set(versions.fork.content.split(b"\n")) - set(versions.base.content.split(b"\n")))


class _Stems:
    """A quick first search for many names at once."""

    def __init__(self, stems: Collection[str]) -> None:
        self._all = set(map(encode, stems))
        self._beyond_ascii = [stem for stem in self._all if not stem.isascii()]

    def mentioned_in(self, text: bytes) -> list[str]:
        mentioned = self._all.intersection(text.translate(_NAMES_ONLY).split())
        # The table cannot tell a letter from a quotation mark beyond ASCII, so it splits at both.
        mentioned.update(stem for stem in self._beyond_ascii if stem in text)
        return [decode(stem) for stem in mentioned]


def _refers(line: str, path: PurePosixPath, user: str, *, has_namesake: bool) -> bool:
    """Whether a line of the file `user` means `path`. `has_namesake` says that another file has the same name."""
    module = _imported_as(path)
    names = _NAME.findall(line)
    if module.name not in names:
        return False
    means_a_file = path.name in line or f"/{module.name}" in line or _IMPORT.search(line)
    if not means_a_file:
        return False
    if not has_namesake:
        return True
    return module.parent.name in names or PurePosixPath(user).parent == module.parent
