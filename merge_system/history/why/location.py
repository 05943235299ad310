"""From the PATH:LINE that was typed to a line of a commit."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from merge_system.errors import MergeError
from merge_system.git.blame import name_before_staging
from merge_system.git.objects import FOLDER, MAX_BLOB_BYTES, SUBMODULE, Blobs, find_entry
from merge_system.git.repo import Repo
from merge_system.history.why.line_tracking import TrackedLine, as_text
from merge_system.text.diff import is_binary
from merge_system.text.display import count, one_line


class LineLocation(NamedTuple):
    """`seen` is the line as the user has it; `stored` is the commit's `text`, which is at `stored_path`."""

    path: str
    seen: TrackedLine
    stored_path: str
    text: bytes
    stored: TrackedLine | None


def split_place(typed: str) -> tuple[str, int]:
    path, _, number = typed.rpartition(":")
    if not (path and number.isascii() and number.isdigit() and len(number) < 12 and int(number)):
        raise MergeError(f"'{one_line(typed)}' is not PATH:LINE. Name one line, counted from 1, as in src/app.py:12.")
    return path, int(number)


def find_place(repo: Repo, tip: str, names: Sequence[str], number: int, *, working: bool) -> LineLocation:
    """`names` are the files that the typed path may mean, the likeliest first."""
    inside = [name for name in names if name and not name.startswith("/") and ".." not in PurePosixPath(name).parts]
    if not inside:
        raise MergeError(f"{one_line(names[-1])} is outside the repository.")
    for path in dict.fromkeys(PurePosixPath(name).as_posix() for name in inside):
        on_disk = _working_file(repo, path) if working else None
        stored_path, stored = path, _stored_file(repo, tip, path)
        if stored is None and on_disk is not None and (earlier := name_before_staging(repo, path)):
            stored_path, stored = earlier, _stored_file(repo, tip, earlier)
        content = stored if on_disk is None else on_disk
        if content is None:
            continue
        if is_binary(content):
            raise MergeError(f"{one_line(path)} is binary, so it has no lines.")
        text, committed = as_text(content), as_text(stored or b"")
        if number > (length := text.count(b"\n") - 1):
            raise MergeError(f"{one_line(path)} has {count(length, 'line')}, so there is no line {number}.")
        seen = TrackedLine.of(text, number)
        return LineLocation(path, seen, stored_path, committed, seen.find_in(committed))
    where = f"the working files or {tip[:10]}" if working else tip[:10]
    raise MergeError(
        f"there is no {one_line(names[-1])} in {where}. For a file that is gone, name a commit with --rev."
    )


def _working_file(repo: Repo, path: str) -> bytes | None:
    file = repo.cwd / path
    if file.is_symlink():
        return os.fsencode(os.readlink(file))  # noqa: PTH115 - a Path would tidy the target
    if file.is_dir():
        raise MergeError(f"{one_line(path)} is a folder. Name a file.")
    if not file.is_file():
        return None
    if file.stat().st_size > MAX_BLOB_BYTES:
        raise MergeError(f"{one_line(path)} is too large to follow.")
    return file.read_bytes()


def _stored_file(repo: Repo, commit: str, path: str) -> bytes | None:
    if (entry := find_entry(repo, commit, path)) is None:
        return None
    if path == "." or entry.mode in (SUBMODULE, FOLDER):
        raise MergeError(f"{one_line(path)} is a folder. Name a file.")
    if (content := Blobs(repo).read(entry)) is None:
        raise MergeError(f"{one_line(path)} is too large to follow, or its content is not in this clone.")
    return content
