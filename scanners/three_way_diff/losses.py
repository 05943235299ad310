"""The findings of a text file's account. Changes with one cause make one finding."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from merge_system.plugin import (
    SIDE_NAMES,
    Change,
    Commit,
    Finding,
    ResultFile,
    ScanContext,
    Severity,
    Side,
    count,
    excerpt,
    is_manifest,
    other,
)

from .accounts import Accounts
from .lines import Line
from .repairs import restored
from .severity import severity_of
from .signs import Signs
from .wording import describe

# Changes that are no further apart than this are told together.
_NEAR = 3
_SUBJECT = 50
_OWN_VERSION = re.compile(rb"(?i)(?:\w*[_.-])?version\w*")


class Told(NamedTuple):
    """A change, with the lines that show it and the commit that made it."""

    change: Change
    lines: Sequence[Line]
    commit: Commit | None


def report_changes(context: ScanContext, file: ResultFile) -> list[tuple[Finding, Sequence[Told]]]:
    """Two scanners tell of these, so they are worked out once."""
    key = (report_changes, file)
    if key not in context.shared:
        context.shared[key] = list(_Reporter(context, file).findings())
    found: list[tuple[Finding, Sequence[Told]]] = context.shared[key]
    return found


class _Reporter:
    def __init__(self, context: ScanContext, file: ResultFile) -> None:
        self._context, self._file = context, file
        self._accounts = Accounts.of(context)
        self._versions = self._accounts.versions(file)
        self._signs = Signs(context, file, self._versions)

    def findings(self) -> Iterator[tuple[Finding, Sequence[Told]]]:
        changes = self._accounts.by_file.get(self._file, ())
        if self._file.nature in ("lock", "generated"):
            yield from ((finding, ()) for finding in self._of_generated(changes))
            # No tool makes a version go back, so that is a person's slip.
            changes = [change for change in changes if change.detail == "lower" and self._file.nature == "generated"]
        classes: dict[tuple[Side | None, Severity, bool], list[Told]] = {}
        for change in changes:
            severity = severity_of(self._file, change)
            is_rewording = change.status in ("new", "reworded") and severity == "warning"
            side = None if is_rewording else change.side
            classes.setdefault((side, severity, self._signs.was_in_question(change)), []).append(self._told(change))
        for (side, severity, was_in_question), told in classes.items():
            is_whole = side is not None and was_in_question and self._is_taken_whole(other(side))
            for group in [told] if is_whole or severity == "warning" else _by_cause(told):
                yield self._finding(group, side, severity, is_whole=is_whole), group
        yield from ((finding, ()) for finding in self._held_back(changes))

    def _of_generated(self, changes: Sequence[Change]) -> Iterator[Finding]:
        for side in SIDE_NAMES:
            if lacked := [change for change in changes if change.side == side and change.status != "reworded"]:
                what = f"{count(len(lacked), 'change')} by {SIDE_NAMES[side]}"
                message = f"this {self._file.nature} file lacks {what}; make it again"
                yield Finding(self._file.path, message, "warning", key=f"{side} generated", loss=side)

    def _held_back(self, changes: Sequence[Change]) -> Iterator[Finding]:
        """A fork may keep its own version number. A dependency that stays behind may miss a fix."""
        for change in changes if is_manifest(self._file.path) and self._file.made_by == "person" else ():
            is_own = _OWN_VERSION.fullmatch(change.name) and not any(b"ependenc" in name for name in change.owners)
            if change.side == "upstream" and change.detail == "lower" and not is_own:
                lines = self._versions.lines_of(change)
                message = f"the result stays below upstream's {excerpt(*(line.text for line in lines), width=60)}"
                yield Finding(self._file.path, message, "warning", change.line, loss="upstream")

    def _is_taken_whole(self, side: Side) -> bool:
        return self._versions.result.counts == self._versions.of(side).counts

    def _told(self, change: Change) -> Told:
        lines = self._versions.lines_of(change)
        if change.side is None or change.status == "reworded":
            return Told(change, lines, None)
        texts = [line.text for line in lines]
        commit = self._accounts.history.author(self._file, change.side, texts, removed=change.kind == "deletion")
        return Told(change, lines, commit)

    def _finding(self, group: Sequence[Told], side: Side | None, severity: Severity, *, is_whole: bool) -> Finding:
        file = self._file
        group = sorted(group, key=lambda told: (not told.change.is_definition, told.change.is_import))
        first = group[0]
        commit = _main_commit(group)
        message = describe([told.change for told in group], first.lines)
        if commit:
            message += f" (from {commit.oid[:10]} {_shortened(commit.subject)})"
        cause = f"{SIDE_NAMES[side]}'s {commit.describe()}" if side and commit else ""
        if side and is_whole and len(group) > 1:
            message = f"the file is {SIDE_NAMES[other(side)]}'s: {message}"
            cause = cause if all(told.commit == commit for told in group) else ""
        in_order = sorted(group, key=lambda told: told.change.lines.start)
        parts = tuple(map(_part, in_order))
        numbers = {line.number for told in group if _is_restorable(told.change) for line in told.lines}
        texts = (self._versions.base.content, self._versions.of(side).content, self._versions.result.content)
        is_loss = any(told.change.status in ("lost", "overruled") for told in group)
        return Finding(
            file.path,
            message,
            severity,
            first.change.line,
            key=hashlib.sha256("\0".join(sorted(parts)).encode()).hexdigest(),
            loss=side,
            cause=cause,
            mend=partial(restored, *texts, numbers) if numbers and side and is_loss else None,
            tags=(commit.oid[:10],) if commit and severity == "veto" else (),
            text=tuple(dict.fromkeys(line.text for told in in_order for line in told.lines)),
            is_back=all(told.change.kind == "deletion" for told in group),
            signs=self._signs.of([told.change for told in group]),
            parts=parts,
            is_firm=not all(self._signs.was_in_question(told.change) for told in group),
        )


def _by_cause(told: Sequence[Told]) -> list[list[Told]]:
    """Those of one commit, and with them those that stand in the same definition or right beside them."""
    groups: list[list[Told]] = []
    by_key: dict[object, list[Told]] = {}
    previous: Told | None = None
    home: list[Told] = []
    for item in sorted(told, key=lambda item: item.change.line):
        keys = [key for key in (item.commit, item.change.definition) if key]
        is_beside = previous is not None and item.change.line - previous.change.line <= _NEAR
        found = next((by_key[key] for key in keys if key in by_key), home if is_beside else None)
        if found is None:
            groups.append(found := [])
        found.append(item)
        for key in keys:
            by_key.setdefault(key, found)
        previous, home = item, found
    return groups


def _main_commit(group: Sequence[Told]) -> Commit | None:
    sizes: dict[Commit, int] = {}
    for told in group:
        if told.commit:
            sizes[told.commit] = sizes.get(told.commit, 0) + len(told.lines)
    return max(sizes, key=sizes.__getitem__, default=None)


def _part(told: Told) -> str:
    """Names a change without its place or its fate, so that a decision on it outlives edits nearby."""
    change = told.change
    tokens = change.standing if change.status in ("reworded", "damaged") else change.tokens
    return f"{change.side} {change.kind} {b' '.join((*change.owners, *tokens))!r}"


def _is_restorable(change: Change) -> bool:
    return change.kind != "deletion" and change.status in ("lost", "overruled") and change.detail != "revived"


def _shortened(subject: str) -> str:
    return subject if len(subject) <= _SUBJECT else subject[: _SUBJECT - 1] + "…"
