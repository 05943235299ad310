"""Edits to code of which there is a second copy: a file that the fork copied, or a line that a side did."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from merge_system.plan.sides import SIDE_NAMES, SIDES, Side, other
from merge_system.plugin import FileChange, Finding, ResultFile, ScanContext
from merge_system.scan.account.copied_paths import as_in_copy
from merge_system.scan.account.lines import Line, plain_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.text.diff import similarity, tokens
from merge_system.text.secrets import excerpt

_MIN_LINES = 5
_MIN_SHARE = 0.6
_MIN_TOKENS = 8
_MAX_COMPARED = 200


class Carried(NamedTuple):
    came: set[bytes]
    gone: set[bytes]


def carried_lines(context: ScanContext, file: ResultFile) -> Carried:
    """What upstream changed in the files of which this one is a copy. Empty for any other file."""
    carried = Carried(set(), set())
    if file.made_by != "person" or file.change.sub_kind != "added_by_fork":
        return carried
    copy = _lines(context.blobs.content(file.change.fork))
    suffix = PurePosixPath(file.path).suffix
    for change, lines in _originals(context, suffix):
        if len(lines & copy) < max(_MIN_LINES, _MIN_SHARE * len(lines)):
            continue
        texts = context.blobs.content(change.base), context.blobs.content(change.upstream)
        for old, new in (texts, as_in_copy(*texts, context.blobs.content(file.change.fork))):
            carried.came.update(plain_lines(_lines(new) - _lines(old)))
            carried.gone.update(plain_lines(_lines(old) - _lines(new)))
    return carried


def _originals(context: ScanContext, suffix: str) -> list[tuple[FileChange, set[bytes]]]:
    """The files with this ending that upstream changed, each with the base's lines. One merge may have many copies."""
    known: dict[str, list[tuple[FileChange, set[bytes]]]] = context.shared.setdefault(_originals, {})
    if suffix not in known:
        changes = [
            change
            for path, change in context.changes.items()
            if path.endswith(suffix) and change.base and change.upstream not in (None, change.base)
        ]
        context.blobs.prefetch(change.base for change in changes)
        known[suffix] = [(change, _lines(context.blobs.content(change.base))) for change in changes]
    return known[suffix]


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
