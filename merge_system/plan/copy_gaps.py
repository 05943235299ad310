"""Upstream's changes that a candidate base has, and that the copy may never have had.

A merge from that base takes their absence for the fork's choice, and loses them. The votes only rank commits, and
count one that the copy has half of as taken. This checks the winner file by file.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.git.changes import Change, ChangeSet
from merge_system.git.objects import Blobs, Entry, Tree
from merge_system.plan.copy_votes import file_entry
from merge_system.plan.subtree import is_boilerplate, is_similar, telling_lines
from merge_system.text.diff import Hunk, hunks, tokens, word_set
from merge_system.text.names import suffix

# A patched file is compared with older and older versions, until this many in a row show nothing more.
_MAX_VERSIONS = 10
# Up to this many files may have been brought up to date one by one.
_MAX_FILES_BY_HAND = 10
# Copies commonly leave these out.
_OFTEN_PRUNED = re.compile(
    r"(?:^|/)\.|(?:^|[/_.-])(?:test|spec|doc|example|sample|demo|bench|benchmark)s?[/_.]|\.(?:md|rst)$", re.IGNORECASE
)


class Gap(NamedTuple):
    """The copy lacks what upstream's `commit` did to `path`."""

    commit: str
    path: str


class _Edit(NamedTuple):
    """The base's lines from `start` to `end`, and the `lines` that another version has in their place."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def find_gaps(line: Sequence[ChangeSet], base: Tree, copy: Tree, blobs: Blobs) -> list[Gap]:
    """`line` has the base's commit and its first parents, newest first, as far back as the copy is in doubt."""
    changes = defaultdict(list)
    for commit in line:
        for change in commit.changes:
            if change.path in copy and commit.parents and change.old != change.new:
                changes[change.path].append((commit.oid, change))
    gaps = _missing_files(line, base, copy)
    for path, made in changes.items():
        if path in base and base[path].oid == copy[path].oid:
            continue
        if commit_id := _oldest_lacking(made, copy[path], blobs):
            gaps.append(Gap(commit_id, path))
    return gaps


def _missing_files(line: Sequence[ChangeSet], base: Tree, copy: Tree) -> list[Gap]:
    """The base's files that the copy may be older than. It was pruned of any others that it lacks."""
    contents = {entry.oid for entry in copy.values()}
    missing = {path for path in base if path not in copy and base[path].oid not in contents}
    shared = copy.keys() & base.keys()
    late = {path: commit for commit, path in _late_additions(line, shared) if path in missing}
    is_pruned = len(missing) > len(late)
    has_floor = bool(line and line[-1].parents)
    kept_types = set(map(suffix, shared))

    def would_be_kept(path: str) -> bool:
        if has_floor and not is_pruned:
            return True
        if _OFTEN_PRUNED.search(path) or is_boilerplate(path):
            return False
        return not is_pruned or suffix(path) in kept_types

    return [Gap(commit, path) for path, commit in late.items() if would_be_kept(path)]


def _late_additions(line: Sequence[ChangeSet], shared: set[str]) -> Iterator[tuple[str, str]]:
    """Each commit and the path that it added, back to where a copy with these files cannot be older."""
    changed_since: set[str] = set()
    added_since: set[str] = set()
    for commit in line:
        added = [change.path for change in commit.changes if change.old is None]
        added_since.update(shared.intersection(added))
        changed_since.update(change.path for change in commit.changes if change.path in shared)
        # Before this commit, upstream had too few of the files to be what was copied.
        if len(added_since) * 2 > len(shared) or not commit.parents:
            return
        # Overwriting the existing files updates any number of them, but brings no new one.
        if added_since and len(changed_since) > _MAX_FILES_BY_HAND:
            return
        for path in added:
            yield commit.oid, path


def _oldest_lacking(changes: Sequence[tuple[str, Change]], entry: Entry, blobs: Blobs) -> str | None:
    """Of the commits that changed one file, newest first, the oldest whose change the copy's `entry` lacks."""
    for commit, change in changes:
        if change.old == entry.oid:
            return commit
    newest, last_change = changes[0]
    if last_change.new is None:
        is_kept = is_similar(blobs.content(file_entry(last_change.old)), blobs.content(entry))
        return newest if is_kept else None
    blobs.prefetch(
        [entry, file_entry(last_change.new), *(file_entry(change.old) for _, change in changes[:_MAX_VERSIONS])]
    )
    base = _lines(blobs.content(file_entry(last_change.new)))
    patches = _edits(base, blobs.content(entry))
    oldest = None
    last_found = 0
    for number, (commit, change) in enumerate(changes):
        if change.old is None or not patches or number - last_found >= _MAX_VERSIONS:
            break
        older = _edits(base, blobs.content(file_entry(change.old)))
        unexplained = [patch for patch in patches if not any(_goes_back(patch, edit, base) for edit in older)]
        if len(unexplained) < len(patches):
            oldest, last_found, patches = commit, number, unexplained
    return oldest


def _goes_back(patch: _Edit, older: _Edit, base: Sequence[bytes]) -> bool:
    """Whether the copy's `patch` to the base has the older version's text there, and not the base's."""
    if older.start < patch.start or patch.end < older.end:
        return False
    if patch == older:
        return True
    newer = base[older.start : older.end]
    around = [*base[patch.start : older.start], *base[older.end : patch.end]]
    if not older.lines:
        # Upstream inserted lines. The fork may have patched their neighbours, or put its own in the same place.
        if around:
            return len(around) == len(patch.lines)
        words = word_set(b"\n".join(newer))
        return len(words & word_set(b"\n".join(patch.lines))) * 2 < len(words)
    replaced = _telling(older.lines) - _telling([*newer, *around])
    if replaced and replaced <= _telling(patch.lines):
        return True
    # A long patch has many words by chance.
    if not newer or len(patch.lines) > 2 * len(older.lines) + len(around):
        return False
    return _has_older_words(_tokens(patch.lines), _tokens(older.lines), _tokens(newer), _tokens(around))


def _has_older_words(own: set[bytes], old: set[bytes], new: set[bytes], around: set[bytes]) -> bool:
    """For lines that the fork has reworded, as when a template's name was replaced."""
    removed = old - new - around
    added = new - old - around
    if added & own or len(old & own) * 2 <= len(old):
        return False
    return bool(added or removed) and removed <= own


def _telling(lines: Sequence[bytes]) -> set[bytes]:
    return set(telling_lines(b"\n".join(lines)))


def _tokens(lines: Sequence[bytes]) -> set[bytes]:
    return set(tokens(b"\n".join(lines)))


def _edits(base: Sequence[bytes], content: bytes) -> list[_Edit]:
    lines = _lines(content)

    def as_edit(hunk: Hunk) -> _Edit:
        return _Edit(hunk.old_start, hunk.old_end, tuple(lines[hunk.new_start : hunk.new_end]))

    return list(map(as_edit, hunks(base, lines)))


def _lines(content: bytes) -> list[bytes]:
    """Without blank lines and line ends, which copying often changes."""
    return list(filter(None, map(bytes.rstrip, content.split(b"\n"))))
