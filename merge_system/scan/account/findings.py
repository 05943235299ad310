"""The findings of a text file's account. Changes with one cause make one finding."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from merge_system.analysis.changes import Change
from merge_system.analysis.rulings import Ruling
from merge_system.git.history import Commit
from merge_system.plan.file_kinds import is_manifest
from merge_system.plan.sides import SIDE_NAMES, Side, other
from merge_system.plugin import Finding, ResultFile, ScanContext, Severity
from merge_system.scan.account.accident_signs import Signs
from merge_system.scan.account.accounts import Accounts
from merge_system.scan.account.causes import (
    Origin,
    TracedChange,
    group_for_reasons,
    group_in_file,
    main_causes,
    origins_of,
)
from merge_system.scan.account.messages import describe
from merge_system.scan.account.restorable import fix_for
from merge_system.scan.account.severity import severity_of
from merge_system.scan.account.whole_files import absent_file
from merge_system.system.memo import kept
from merge_system.text.regexes import lazy_regex
from merge_system.text.secrets import excerpt

_SUBJECT = 50
_OWN_VERSION = lazy_regex(rb"(?i)(?:\w*[_.-])?version\w*")


class Report(NamedTuple):
    """`source` is the commit that the message ends by naming, and `without_source` the message up to there."""

    finding: Finding
    traced: Sequence[TracedChange] = ()
    source: str = ""
    without_source: str = ""


def report_changes(context: ScanContext) -> Mapping[ResultFile, Sequence[Report]]:
    """For each file that has an account. Two scanners report these, so they are worked out once."""
    if report_changes not in context.shared:
        by_file = _reports_by_file(context)
        vetoes = [report for reports in by_file.values() for report in reports if report.finding.severity == "veto"]
        causes = main_causes([origins_of(report.traced) for report in vetoes])
        by_report = {id(report): cause for report, cause in zip(vetoes, causes, strict=True)}
        context.shared[report_changes] = {
            file: [_with_cause(report, by_report.get(id(report))) for report in reports]
            for file, reports in by_file.items()
        }
    found: Mapping[ResultFile, Sequence[Report]] = context.shared[report_changes]
    return found


def _reports_by_file(context: ScanContext) -> dict[ResultFile, list[Report]]:
    """Without causes. They depend only on a file and its changes, so they are kept for later scans."""
    accounts = Accounts.of(context)
    known: dict[tuple[ResultFile, bytes], list[Report]] = kept(context.memo, "reports")
    new = [file for file, changes in accounts.digests.items() if (file, changes) not in known]
    accounts.history.prepare([file for file in new if any(change.side for change in accounts.changes(file))])
    for file in new:
        known[file, accounts.digests[file]] = list(_Reporter(context, file).reports())
    return {
        file: [_with_functions(context, file, report) for report in known[file, changes]]
        for file, changes in accounts.digests.items()
    }


def _with_functions(context: ScanContext, file: ResultFile, report: Report) -> Report:
    """`fix` and `narrowed` belong to one scan, so they are not kept with the rest."""
    finding = report.finding
    if file.result is None:
        return report._replace(finding=replace(finding, fix=absent_file(context, file).fix))
    if not report.traced:
        return report
    versions = Accounts.of(context).versions(file)
    fix = fix_for(file.path, versions, finding.loss, report.traced) if finding.loss else None
    narrowed = partial(_narrowed, context, file, report) if file.made_by == "person" else None
    return report._replace(finding=replace(finding, fix=fix, narrowed=narrowed))


def _narrowed(context: ScanContext, file: ResultFile, report: Report, indexes: Sequence[int]) -> Finding:
    return _with_functions(context, file, _Reporter(context, file).part_of(report, indexes)).finding


def _with_cause(report: Report, origin: Origin | None) -> Report:
    if origin is None:
        return report
    commit = origin.commit.oid[:10]
    finding = replace(report.finding, cause=origin.describe(), commit=commit, tags=(commit,))
    if report.source == commit:
        finding = replace(finding, brief=report.without_source)
    return Report(finding, report.traced)


class _Reporter:
    def __init__(self, context: ScanContext, file: ResultFile) -> None:
        self._context, self._file = context, file
        self._accounts = Accounts.of(context)
        self._versions = self._accounts.versions(file)
        self._signs = Signs(file, self._versions)

    def reports(self) -> Iterator[Report]:
        changes = self._accounts.changes(self._file)
        if not changes:
            return
        if self._file.result is None:
            yield self._of_absent_file(changes)
            return
        classes: dict[tuple[Side | None, Severity, bool, str], list[TracedChange]] = {}
        ruled: dict[Ruling, list[TracedChange]] = {}
        for change in changes:
            severity = severity_of(self._file, change)
            ruling = next((ruling for ruling in self._file.rulings if ruling.covers(change)), None)
            if ruling and severity != "warning":
                ruled.setdefault(ruling, []).append(self._trace(change))
                continue
            is_rewording = change.status in ("new", "reworded") and severity == "warning"
            side = None if is_rewording else change.side
            # A model accounts for each finding, so none may hide a loss or damage behind a contradiction.
            status = change.status if self._file.made_by == "model" else ""
            kind = (side, severity, self._signs.was_in_question(change), status)
            classes.setdefault(kind, []).append(self._trace(change))
        for (side, severity, was_in_question, _), traced in classes.items():
            is_whole = side is not None and was_in_question and self._is_taken_whole(other(side))
            groups = [traced] if is_whole or severity == "warning" else self._grouped(traced)
            for group in groups:
                yield self._report(group, side, severity, is_whole=is_whole)
        for ruling, traced in ruled.items():
            report = self._report(traced, ruling.side, "choice", is_whole=False)
            yield report._replace(finding=replace(report.finding, tags=(ruling.tag,)))
        yield from map(Report, self._held_back(changes))

    def part_of(self, report: Report, indexes: Sequence[int]) -> Report:
        """For the changes at these places in the finding's `parts`."""
        in_order = _in_order(sorted(report.traced, key=self._prominence))
        group = [in_order[index] for index in indexes]
        return self._report(group, report.finding.loss, report.finding.severity, is_whole=False)

    def _grouped(self, traced: Sequence[TracedChange]) -> list[list[TracedChange]]:
        if self._file.made_by == "model":
            return group_for_reasons(traced, self._versions)
        return group_in_file(traced)

    def _of_absent_file(self, changes: Sequence[Change]) -> Report:
        finding = absent_file(self._context, self._file)
        traced = [self._trace(change) for change in changes if change.side in (None, finding.loss)]
        if any(change.detail == "left behind" for change in changes):
            message = f"{finding.message}, though the fork has its code in another file"
            finding = replace(finding, message=message, severity="veto")
        text = tuple(line.text for item in traced for line in item.lines)
        return Report(replace(finding, fix=None, text=text, signs=self._signs.of(changes)), traced)

    def _held_back(self, changes: Sequence[Change]) -> Iterator[Finding]:
        """A fork may keep its own version number. A dependency that stays behind may miss a fix."""
        is_chosen = self._file.made_by == "person" or bool(self._file.rulings)
        if not is_chosen or not is_manifest(self._file.path):
            return
        for change in changes:
            is_own = _OWN_VERSION.fullmatch(change.name) and not any(b"ependenc" in name for name in change.owners)
            if change.side == "upstream" and change.detail == "lower" and not is_own:
                lines = self._versions.lines_of(change)
                message = f"the result stays below upstream's {excerpt(*(line.text for line in lines), width=60)}"
                yield Finding(self._file.path, message, "warning", change.line, loss="upstream")

    def _is_taken_whole(self, side: Side) -> bool:
        return self._versions.result.counts == self._versions.of(side).counts

    def _trace(self, change: Change) -> TracedChange:
        file, history, side = self._file, self._accounts.history, change.side
        lines = self._versions.lines_of(change)
        if side is None or change.status == "reworded":
            return TracedChange(change, lines)
        author = history.author(file, side, [line.text for line in lines], removed=change.kind == "deletion")
        theirs = self._versions.of(other(side)).counts
        replaced = [line.text for line in self._versions.base.within(change.base_lines) if line.text not in theirs]
        rival = history.author(file, other(side), replaced, removed=True)
        if rival is None and change.status in ("lost", "overruled") and self._signs.was_in_question(change):
            rival = history.author(file, other(side), self._in_its_place(change, other(side)), removed=False)
        return TracedChange(change, lines, author and Origin(side, author), rival and Origin(other(side), rival))

    def _in_its_place(self, change: Change, side: Side) -> list[bytes]:
        """The lines by `side` that the result has where the change would stand."""
        versions = self._versions
        around = versions.result.within(range(change.line - 1, change.line + 3))
        theirs = versions.of(side).counts
        return [line.text for line in around if line.text in theirs and line.text not in versions.base.counts]

    def _prominence(self, traced: TracedChange) -> tuple[bool, ...]:
        """A message names the surest loss before what is misplaced, and a definition before its import."""
        change = traced.change
        return change.status != "lost", change.is_import, not self._signs.is_gone(change), not change.is_definition

    def _report(
        self, group: Sequence[TracedChange], side: Side | None, severity: Severity, *, is_whole: bool
    ) -> Report:
        ranked = sorted(group, key=self._prominence)
        first = ranked[0]
        said = describe([traced.change for traced in ranked], first.lines)
        if side and is_whole and len(group) > 1:
            said = f"the file is {SIDE_NAMES[other(side)]}'s: {said}"
        if not first.origin:
            return Report(self._finding(ranked, said, side, severity), group)
        source = first.origin.commit.oid[:10]
        message = f"{said} (from {name_commit(first.origin.commit)})"
        return Report(self._finding(ranked, message, side, severity), group, source, said)

    def _finding(self, group: Sequence[TracedChange], message: str, side: Side | None, severity: Severity) -> Finding:
        """`group` starts with the change that `message` names."""
        file, first = self._file, group[0]
        in_order = _in_order(group)
        parts = tuple(map(_part, in_order))
        identity = sorted(parts)
        if file.made_by == "model":
            # A reason, and a person's confirmation, hold only for the text that stood in the change's place.
            identity += sorted(repr(traced.change.standing) for traced in group)
        return Finding(
            file.path,
            message,
            severity,
            first.change.line,
            key=hashlib.sha256("\0".join(identity).encode()).hexdigest(),
            loss=side,
            cause=_fallback_cause(file, side) if severity == "veto" else "",
            text=tuple(dict.fromkeys(line.text for traced in in_order for line in traced.lines)),
            is_back=all(traced.change.kind == "deletion" for traced in group),
            signs=self._signs.of([traced.change for traced in group]),
            parts=parts,
            related=(first.change.other_path,) if first.change.detail == "carried" else (),
            is_firm=not all(self._signs.was_in_question(traced.change) for traced in group),
            claim=_claim([traced.change for traced in group]),
        )


def _in_order(group: Sequence[TracedChange]) -> list[TracedChange]:
    return sorted(group, key=lambda traced: traced.change.lines.start)


def _claim(changes: Sequence[Change]) -> Literal["choice", "text"] | None:
    """No reason excuses damage, or code that was doubled."""
    statuses = {change.status for change in changes}
    if "damaged" in statuses or any(change.detail == "repeated" for change in changes):
        return None
    return "text" if statuses <= {"new", "reworded"} else "choice"


def _fallback_cause(file: ResultFile, side: Side | None) -> str:
    """For a finding behind which no commit is found."""
    if side is None:
        return f"Edits made to {file.path} while merging"
    return f"{SIDE_NAMES[side]}'s changes to {file.path}"


def _part(traced: TracedChange) -> str:
    """Names a change without its place or its fate, so that a decision on it outlives edits nearby."""
    change = traced.change
    tokens = change.standing if change.status in ("reworded", "damaged") else change.tokens
    return f"{change.side} {change.kind} {b' '.join((*change.owners, *tokens))!r}"


def name_commit(commit: Commit) -> str:
    subject = commit.subject
    if len(subject) > _SUBJECT:
        subject = subject[: _SUBJECT - 1] + "…"
    return f"{commit.oid[:10]} {subject}"
