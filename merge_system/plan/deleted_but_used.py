"""Which of the files that upstream deleted the fork's own lines still name."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

from merge_system.git.repo import decode, encode
from merge_system.plan.survey import Survey
from merge_system.text.diff import is_binary

# These files are imported by their folder's name.
_FOLDER_FILES = {"__init__", "index", "mod"}
_NAME = re.compile(r"[\w-]+")
_NAMES_ONLY = bytes(byte if byte < 128 and _NAME.match(chr(byte)) else 32 for byte in range(256))
_IMPORT = re.compile(r"\b(?:import|from|include|require|require_relative|use|using|mod|source)\b")


def fork_references(survey: Survey, deleted: Collection[str]) -> dict[str, str]:
    """For each deleted path that a line of the fork's refers to, the file with that line."""
    by_stem: dict[str, list[PurePosixPath]] = defaultdict(list)
    for path in map(PurePosixPath, deleted):
        by_stem[path.parent.name if path.stem in _FOLDER_FILES else path.stem].append(path)
    if not by_stem:
        return {}
    stems = set(map(encode, by_stem))
    beyond_ascii = [stem for stem in stems if not stem.isascii()]
    surviving = {path.rpartition("/")[2] for path in survey.merged}
    edited = [file for file in survey.files.values() if file.fork and file.fork != file.base and file.merged]
    survey.blobs.prefetch(entry for file in edited for entry in (file.base, file.fork))
    found: dict[str, str] = {}
    for file in edited:
        content = survey.blobs.read(file.fork) or b""
        if is_binary(content):
            continue
        own_lines = set(content.split(b"\n")) - set((survey.blobs.read(file.base) or b"").split(b"\n"))
        text = b"\n".join(own_lines)
        # A quick first pass. The table cannot tell a letter from a quotation mark beyond ASCII, so it splits at both.
        mentioned = stems.intersection(text.translate(_NAMES_ONLY).split())
        mentioned.update(stem for stem in beyond_ascii if stem in text)
        for stem in map(decode, mentioned):
            lines = [line for line in decode(text).split("\n") if stem in line]
            for path in by_stem[stem]:
                if any(_refers(line, stem, path, file.path, path.name in surviving) for line in lines):
                    found.setdefault(str(path), file.path)
    return found


def _refers(line: str, stem: str, path: PurePosixPath, user: str, has_namesake: bool) -> bool:
    names = _NAME.findall(line)
    if stem not in names or not (path.name in line or _IMPORT.search(line) or f"/{stem}" in line):
        return False
    folder = path.parent.parent if path.stem in _FOLDER_FILES else path.parent
    return not has_namesake or folder.name in names or PurePosixPath(user).parent == folder
