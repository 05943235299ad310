"""Turning the accounts of text files into findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from merge_system.plugin import (
    SIDE_NAMES,
    SIDES,
    Commit,
    Entry,
    Finding,
    ResultFile,
    ScanContext,
    Severity,
    Side,
    Touch,
    count,
    excerpt,
    other,
    split_comments,
    spread,
)

from .accounting import Line, Loss, find_losses, significant_lines, terms

# How many of a side's versions of one file are searched for a line.
_MAX_VERSIONS = 60
_PARALLEL_BYTES = 400_000


class _Version(NamedTuple):
    lines: list[Line]
    comments: list[bytes]


class _Suspect(NamedTuple):
    file: ResultFile
    side: Side
    losses: list[Loss]


class TextCheck:
    """Collects suspected losses first, so that history is read once for all of them."""

    def __init__(self, context: ScanContext) -> None:
        self._context = context
        self._suspects: list[_Suspect] = []
        self._warnings: list[Finding] = []
        self._versions: dict[tuple[str, Entry | None], _Version] = {}
        self._arrivals, self._departures = cache(self._find_arrivals), cache(self._find_departures)
        self._squeezed: dict[Entry | None, bytes] = {}

    def _version(self, path: str, entry: Entry | None) -> _Version:
        if (path, entry) not in self._versions:
            live, comments = split_comments(path, self._context.blobs.read(entry) or b"")
            self._versions[path, entry] = _Version(significant_lines(live), comments)
        return self._versions[path, entry]

    def _copies(self, line: Line, entry: Entry | None) -> int:
        """How often a version of a file has `line`. History is too long to parse each version."""
        if entry not in self._squeezed:
            self._squeezed[entry] = b" %b " % b"  ".join(
                (self._context.blobs.read(entry) or b"").replace(b",", b" ").split()
            )
        return self._squeezed[entry].count(b" %b " % b"  ".join(line.text.replace(b",", b" ").split()))

    def add(self, files: Sequence[ResultFile]) -> None:
        size = sum(len(self._context.blobs.read(file.result) or b"") for file in files)
        for file, accounts in zip(files, spread(self._account, files, worthwhile=size > _PARALLEL_BYTES), strict=True):
            for side, losses, comments in accounts:
                if remaining := [loss for loss in losses if not self._followed(file, loss)]:
                    self._suspects.append(_Suspect(file, side, remaining))
                elif comments:
                    message = f"{SIDE_NAMES[side]}'s comment {excerpt(comments[0])} is lost"
                    self._warnings.append(Finding(file.path, message, "warning", key=f"{side} comment", loss=True))

    def _account(self, file: ResultFile) -> list[tuple[Side, list[Loss], list[bytes]]]:
        """For each side, its losses and its lost comments."""
        change = file.change
        base, fork, upstream, result = (self._version(file.path, e) for e in (*change.versions, file.result))
        return [
            (
                side,
                list(find_losses(base.lines, own.lines, theirs.lines, result.lines)),
                _lost_comments(base.comments, own.comments, result.comments),
            )
            for side, own, theirs in zip(SIDES, (fork, upstream), (upstream, fork), strict=True)
            if change.entry(side) not in (change.base, file.result) and (side == "fork" or change.category != "A")
        ]

    def moved_away(self, file: ResultFile) -> bool:
        """Whether all that the sides added to a deleted file is now in other files."""
        before = {line.text for line in self._version(file.path, file.change.base).lines}
        added = [
            line
            for side in SIDES
            for line in self._version(file.path, file.change.entry(side)).lines
            if line.text not in before
        ]
        return bool(added) and self._elsewhere(file, added)

    def _lines(self, file: ResultFile, entry: Entry | None) -> Counter[bytes]:
        return Counter(line.text for line in self._version(file.path, entry).lines)

    def _may_hold(self, file: ResultFile, entry: Entry | None, line: Line) -> bool:
        """A quick test that spares most files a closer look."""
        return max(line.text.split(), key=len) in (self._context.blobs.read(entry) or b"")

    def _followed(self, file: ResultFile, loss: Loss) -> bool:
        """Whether the lines went to another file, or came from one in which the other side had edited them."""
        if loss.restored:
            return False
        return self._elsewhere(file, loss.missing) or any(
            all(line.text in self._departures(source) for line in loss.missing)
            for source in self._context.reworked
            if source is not file
            and source.change.conflicted
            and self._may_hold(source, source.change.base, loss.missing[0])
        )

    def _elsewhere(self, file: ResultFile, lines: Sequence[Line]) -> bool:
        others = [o for o in self._context.reworked if o is not file and o.result not in o.change.versions]
        return all(
            any(self._may_hold(o, o.result, line) and line.text in self._arrivals(o) for o in others) for line in lines
        )

    def _find_arrivals(self, file: ResultFile) -> set[bytes]:
        """The lines of the result that neither parent has there."""
        return set(
            self._lines(file, file.result)
            - self._lines(file, file.change.fork)
            - self._lines(file, file.change.upstream)
        )

    def _find_departures(self, file: ResultFile) -> set[bytes]:
        """The lines that both sides took out, as one does by an edit and the other by a move."""
        base, fork, upstream = (self._lines(file, entry) for entry in file.change.versions)
        return set((base - fork) & (base - upstream))

    def findings(self) -> Iterator[Finding]:
        touches = {side: self._touches(side) for side in SIDES}
        for file, side, losses in self._suspects:
            own, theirs = (self._history(touches[who], file) for who in (side, other(side)))
            losses = [loss for loss in losses if not self._superseded(file, side, loss, theirs)]
            yield from self._report(file, side, losses, own)
        yield from self._warnings

    def _touches(self, side: Side) -> dict[str, list[Touch]]:
        names = {name for suspect in self._suspects for name in suspect.file.change.names}
        found = {name: made[:_MAX_VERSIONS] for name, made in self._context.history[side].touches(names).items()}
        self._context.blobs.prefetch(e for made in found.values() for t in made for e in (t.old, t.new))
        return found

    def _history(self, touches: dict[str, list[Touch]], file: ResultFile) -> list[Touch]:
        return [touch for name in file.change.names for touch in touches[name]]

    def _superseded(self, file: ResultFile, side: Side, loss: Loss, theirs: list[Touch]) -> bool:
        """The other side once made this very change, and has since gone on from there."""
        ends = (file.change.base, file.change.entry(other(side)))
        floors = [(line, max(self._copies(line, entry) for entry in ends)) for line in loss.missing]
        return bool(floors) and any(
            all(self._copies(line, touch.new) > floor for line, floor in floors) for touch in theirs
        )

    def _author(self, loss: Loss, own: list[Touch]) -> Commit | None:
        line, sign = (loss.missing[0], 1) if loss.missing else (loss.restored[0], -1)
        made = [t.commit for t in own if (self._copies(line, t.new) - self._copies(line, t.old)) * sign > 0]
        return min(reversed(made), key=lambda commit: len(commit.parents), default=None)

    def _report(self, file: ResultFile, side: Side, losses: list[Loss], own: list[Touch]) -> Iterator[Finding]:
        regenerated = file.nature in ("lock", "generated")
        if regenerated and losses:
            message = f"{count(len(losses), 'change')} by {SIDE_NAMES[side]} to this {file.nature} file are not there"
            yield Finding(file.path, f"{message}; regenerate it", "warning", key=f"{side} generated", loss=True)
            return
        replaced = file.result == file.change.entry(other(side))
        cause = f"{file.path} was replaced whole by {SIDE_NAMES[other(side)]}'s" if replaced else ""
        for loss in losses:
            commit = self._author(loss, own)
            message = _describe(loss, side) + (f", from {commit.describe()}" if commit else "")
            lines = b"\n".join(line.text for line in loss.missing or loss.restored).decode(errors="replace")
            severity: Severity = "warning" if loss.kind in ("altered", "stale") else "veto"
            yield Finding(file.path, message, severity, loss.line, f"{side} {loss.kind} {lines}", True, cause)


def _describe(loss: Loss, side: Side) -> str:
    lines = loss.missing or loss.restored
    shown = excerpt(*(line.text for line in lines), width=140)
    if len(lines) > 1:
        shown += f" ({len(lines)} lines)"
    if loss.kind == "order":
        return f"{SIDE_NAMES[side]} moved {shown}, and it is back in its old place"
    if loss.kind == "stale":
        return f"{SIDE_NAMES[side]} changed {shown}, but not in this copy by {SIDE_NAMES[other(side)]}"
    if loss.kind == "altered":
        return f"{SIDE_NAMES[side]}'s {shown} is there only in an altered form"
    return (
        f"{SIDE_NAMES[side]}'s {shown} is lost"
        if loss.missing
        else f"{SIDE_NAMES[side]} removed {shown}, and it is back"
    )


def _lost_comments(base: list[bytes], own: list[bytes], result: list[bytes]) -> list[bytes]:
    """Comments that the side wrote, and of whose words the result's comments lack a good part."""
    known = {*base, *result}
    added = [comment for comment in own if comment not in known]
    if not added:
        return []
    kept = set(terms(b" ".join(result)))
    return [comment for comment in added if len(set(terms(comment)) - kept) * 4 > len(set(terms(comment)))]
