"""What one sync lost, as plain data. It does not depend on later commits, so it can be kept between audits."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from merge_system.analysis.changes import Change, Side
from merge_system.config.settings import ConfigSource
from merge_system.decide.decisions import Decisions
from merge_system.decide.planning import plan_without_resolvers
from merge_system.decide.review import LOSS_SCANNER, context_for
from merge_system.gates.run_mode import Runner
from merge_system.git.objects import SUBMODULE, Entry, diff_trees, edited
from merge_system.git.repo import Repo
from merge_system.git.versions import Inputs, file_versions
from merge_system.history.verify import Subject, verify
from merge_system.plan.sides import sides_of_merge
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.accident_signs import Signs
from merge_system.scan.account.accounts import Accounts
from merge_system.scan.account.causes import TracedChange
from merge_system.scan.account.findings import Report, name_commit, report_changes
from merge_system.scan.account.generated import is_machine_made
from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.restorable import is_restorable
from merge_system.scan.account.whole_files import absent_file, is_missing
from merge_system.scan.runner import Reported, identify, run_scanners
from merge_system.system.progress import quiet

UNREADABLE = "a version of it is too large, or is not in this clone"
_SCAR_SCANNER = "scar_list"
# A bundler names its output after the content, as in `app.3a3909fb5529ce2d.js`.
_BUNDLE = re.compile(r"[./-](?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}(?:\.\w+)?\.(?:[cm]?js|css|wasm)(?:\.[\w.]+)?\Z")


class LostChange(Struct, frozen=True):
    """`lines` are those that tell the change, in its side's file. `source` names the commit that made it.

    `scar` says why the lines are a scar, if they are. `signs` are those of an accident.
    """

    change: Change
    lines: tuple[Line, ...]
    source: str
    signs: tuple[str, ...]
    scar: str


class Loss(Struct, frozen=True):
    """One finding of a sync. Without a `result` the whole file was dropped, and `changes` is empty."""

    id: str
    side: Side
    path: str
    inputs: Inputs
    result: Entry | None
    message: str
    changes: tuple[LostChange, ...]

    @property
    def other(self) -> Entry | None:
        _, fork, upstream = self.inputs
        return upstream if self.side == "fork" else fork

    @property
    def own(self) -> Entry:
        """The file as the side that lost had it."""
        _, fork, upstream = self.inputs
        entry = fork if self.side == "fork" else upstream
        assert entry is not None
        return entry


class SyncLosses(Struct, frozen=True):
    """`unchecked` has a path, which is empty for the whole sync, and a reason."""

    losses: tuple[Loss, ...] = ()
    unchecked: tuple[tuple[str, str], ...] = ()

    def blob_ids(self) -> set[str]:
        return {entry.oid for loss in self.losses for entry in (*loss.inputs, loss.result) if entry and entry.is_file}


def find_losses(repo: Repo, subject: Subject, config: ConfigSource) -> SyncLosses:
    """Those that no answer or waiver accepts. Only the account and the scars are read, which is quicker than a scan."""
    sides = sides_of_merge(repo, subject.fork, subject.upstream, subject.trees[0])
    plan = plan_without_resolvers(repo, sides, config.parse(), quiet)
    survey = plan.survey
    result = edited(survey.merged, diff_trees(repo, survey.merged_id, subject.trees[0]).edits)
    context = context_for(plan, result, [])
    context.blobs.prefetch(entry for file in context.reworked for entry in (*file.change.versions, file.result))
    has_decisions = bool(plan.standing.answers) or subject.decisions != Decisions()
    if not has_decisions:
        # Decisions name findings, whose grouping may depend on any of the files.
        context = replace(context, reworked=[file for file in context.reworked if _may_matter(context, file)])
    scars = run_scanners(context, (_SCAR_SCANNER,))
    unchecked = [(gap.path, gap.reason) for _, gap in scars.unchecked]

    found: list[tuple[Loss, list[Reported]]] = []
    for file in context.reworked:
        if _is_unreadable(context, file):
            unchecked.append((file.path, UNREADABLE))
        elif not _is_built(file):
            found += _losses_in(context, file, scars.findings)

    if found and has_decisions:
        scanners = (LOSS_SCANNER, _SCAR_SCANNER)
        review = verify(repo, subject, config, quiet, Runner(quiet, has_gates=False), only=scanners)
        standing = {veto.id for veto in review.scan.vetoes}
        found = [(loss, findings) for loss, findings in found if any(item.id in standing for item in findings)]
    losses = tuple(loss for loss, _ in found)
    # A file that the config rewrites is only in memory so far.
    survey.blobs.save(entry for loss in losses for entry in loss.inputs)
    return SyncLosses(losses, tuple(unchecked))


def _is_built(file: ResultFile) -> bool:
    return is_machine_made(file) or bool(_BUNDLE.search(file.path))


def _may_matter(context: ScanContext, file: ResultFile) -> bool:
    """Parsing is most of the work, and a file that has just the lines of both sides needs none."""
    if _is_built(file):
        return False
    if file.result is None or file_versions(context.blobs, file.change.versions, file.result).unreadable:
        return True
    if file.nature == "binary":
        return False
    versions = LiveVersions(context.blobs, file)
    for side in (versions.fork, versions.upstream):
        if (side.counts - versions.base.counts).keys() & (side.counts - versions.result.counts).keys():
            return True
    # New lines may be where another file's code has gone.
    return bool(versions.novel)


def _is_unreadable(context: ScanContext, file: ResultFile) -> bool:
    entries = (*file.change.versions, file.result)
    if file.nature == "binary" or _is_built(file) or any(entry.mode == SUBMODULE for entry in entries if entry):
        return False  # No lines would be read from these anyway.
    return file_versions(context.blobs, file.change.versions, file.result).unreadable


def _losses_in(
    context: ScanContext, file: ResultFile, scars: Sequence[Reported]
) -> Iterator[tuple[Loss, list[Reported]]]:
    """Each loss, with the findings that report it."""
    reports = report_changes(context).get(file, ())
    if file.result is None:
        reports = _dropped_file(context, file, reports)
    findings = identify(LOSS_SCANNER, [report.finding for report in reports])
    for report, reported in zip(reports, findings, strict=True):
        finding = report.finding
        if finding.severity != "veto" or finding.loss is None or finding.fix is None:
            continue
        # A scar's finding is about a loss, or a part of one, and has the same `fix`.
        own_scars = [scar for scar in scars if scar.finding.fix is finding.fix]
        changes = tuple(_lost_changes(context, file, report.traced, own_scars)) if file.result else ()
        if changes or file.result is None:
            name = own_scars[0].id if own_scars else reported.id
            loss = Loss(name, finding.loss, file.path, file.change.versions, file.result, finding.message, changes)
            yield loss, [reported, *own_scars]


def _dropped_file(context: ScanContext, file: ResultFile, reports: Sequence[Report]) -> Sequence[Report]:
    """Only a new file counts. Where one side deleted the file, the other's edit has nowhere to go back to."""
    if file.change.base or not is_missing(context, file):
        return ()
    if Accounts.of(context).is_text(file):
        return reports
    return [Report(absent_file(context, file))]


def _lost_changes(
    context: ScanContext, file: ResultFile, traced: Sequence[TracedChange], scars: Sequence[Reported]
) -> Iterator[LostChange]:
    signs = Signs(file, Accounts.of(context).versions(file))
    for item in traced:
        change = item.change
        if not item.lines or not is_restorable(change):
            continue
        if change.side == "upstream" and change.status == "overruled":
            continue  # What stands in its place is a customisation.
        texts = {line.text for line in item.lines}
        scar = next((scar.finding.detail for scar in scars if texts.intersection(scar.finding.text)), "")
        source = name_commit(item.origin.commit) if item.origin else ""
        yield LostChange(change, tuple(item.lines), source, signs.of([change]), scar)
