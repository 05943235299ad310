"""Edits to code of which there is a second copy: a file that the fork copied, or a line that a side did."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.git.objects import Entry
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side, other
from merge_system.plugin import FileChange, Finding, ResultFile, ScanContext
from merge_system.scan.account.lines import Line, plain_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.memo import once
from merge_system.scan.fixes.ports import as_in_copy, port_change
from merge_system.text.diff import similarity, tokens
from merge_system.text.line_edits import combined_edits
from merge_system.text.secrets import excerpt

_MIN_LINES = 5
_MIN_SHARE = 0.6
_MIN_SHARE_IF_PORTED = 0.4
_MIN_TOKENS = 8
_MAX_COMPARED = 200


class Carried(NamedTuple):
    came: set[bytes]
    gone: set[bytes]


def carried_lines(context: ScanContext, file: ResultFile) -> Carried:
    """What upstream changed in the files of which this one is a copy. Empty for any other file."""
    carried = Carried(set(), set())
    copy = context.blobs.content(file.change.fork)
    for original in _originals(context, file, _MIN_SHARE):
        texts = context.blobs.content(original.base), context.blobs.content(original.upstream)
        for old, new in (texts, as_in_copy(*texts, copy)):
            carried.came.update(plain_lines(_lines(new) - _lines(old)))
            carried.gone.update(plain_lines(_lines(old) - _lines(new)))
    return carried


def with_port(context: ScanContext, file: ResultFile) -> ResultFile:
    """Where a copy has got all of upstream's change to its original, that counts as part of the fork's version."""
    blobs, change = context.blobs, file.change
    if change.fork is None or file.result is None:
        return file
    for original in _originals(context, file, _MIN_SHARE_IF_PORTED):
        copy, result = blobs.content(change.fork), blobs.content(file.result)
        if original.conflicted and _has_moved_to(context, original, copy):
            continue  # The result's new lines show that upstream's edit has followed the code.
        repair = port_change(
            file.path, original.path, blobs.content(original.base), copy, blobs.content(original.upstream)
        )
        ported = repair.files[file.path] if repair else None
        if ported and ported != copy and combined_edits(copy, ported, result) == result:
            return replace(file, change=replace(change, fork=blobs.add(ported, change.fork.mode)))
    return file


def _has_moved_to(context: ScanContext, original: FileChange, copy: bytes) -> bool:
    """Whether the fork took most of the copy's lines out of the original."""
    shared = _lines(context.blobs.content(original.base)) & _lines(copy)
    return 2 * len(shared & _lines(context.blobs.content(original.fork))) < len(shared)


def _originals(context: ScanContext, file: ResultFile, share: float) -> Iterator[FileChange]:
    """If a person edited a file that the fork added: upstream's changed files of whose lines it has that share."""
    if file.made_by == "rule" or file.change.sub_kind != "added_by_fork":
        return
    key = (file.change.fork, PurePosixPath(file.path).suffix, share)
    for path in once(context, "originals", partial(_find_originals, context, *key), key):
        yield context.changes[path]


def _find_originals(context: ScanContext, entry: Entry | None, suffix: str, share: float) -> list[str]:
    copy = _lines(context.blobs.content(entry))
    changes = [
        change
        for path, change in context.changes.items()
        if path.endswith(suffix) and change.base and change.upstream not in (None, change.base)
    ]
    # One merge may have many copies.
    known: dict[Entry | None, set[bytes]] = context.memo.setdefault(_originals, {})
    context.blobs.prefetch(change.base for change in changes if change.base not in known)
    found = []
    for change in changes:
        if change.base not in known:
            known[change.base] = _lines(context.blobs.content(change.base))
        if len(known[change.base] & copy) >= max(_MIN_LINES, share * len(known[change.base])):
            found.append(change.path)
    return found


def check_stale_copies(file: ResultFile, versions: LiveVersions) -> Iterator[Finding]:
    """One side edited a line, and the result has both that edit and the other side's new copy of the old line."""
    if file.result in file.change.versions:
        return
    for side in SIDES:
        for line in _stale_lines(versions, side):
            shown, copier = excerpt(line.text, width=60), SIDE_NAMES[other(side)]
            message = f"{SIDE_NAMES[side]} changed {shown}, but not in this copy by {copier}"
            yield Finding(file.path, message, "warning", line.number, f"{side} stale {line.text!r}", side)


def _stale_lines(versions: LiveVersions, side: Side) -> Iterator[Line]:
    base, result = versions.base.counts, versions.result.counts
    own, theirs = versions.of(side).counts, versions.of(other(side)).counts
    for text in sorted((base.keys() - own.keys()) & result.keys())[:_MAX_COMPARED]:
        old = tokens(text)
        is_copied = theirs[text] > base[text] or _has_like(old, theirs.keys() - base.keys())
        if len(old) >= _MIN_TOKENS and is_copied and _has_like(old, result.keys() - base.keys() - theirs.keys()):
            yield next(line for line in versions.result.lines if line.text == text)


def _has_like(old: list[bytes], lines: set[bytes]) -> bool:
    return any(similarity(old, tokens(line)) >= 0.7 for line in sorted(lines)[:_MAX_COMPARED])


def _lines(content: bytes) -> set[bytes]:
    return set(map(bytes.strip, content.split(b"\n"))) - {b""}
