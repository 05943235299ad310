"""Carrying the waivers and answers that release 0.1.0 stored over to today's findings."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.old_ids import LOSSES, SCARS, read_ids
from merge_system.git.objects import Tree
from merge_system.git.trailers import Answer, Waiver
from merge_system.git.versions import file_versions
from merge_system.scan.runner import ID_LENGTH, Reported, Scan


def has_old_covers(answer: Answer) -> bool:
    """`covers` used to have the ids of findings. The ids of changes are longer."""
    return any(len(name) == ID_LENGTH for name in answer.covers)


def upgraded(plan: Plan, tree: Tree, scan: Scan, decisions: Decisions) -> Decisions:
    """`decisions`, with the old ones naming the changes that they accept among those that `scan` found in `tree`."""
    answers = {}
    for path, answer in decisions.answers.items():
        if has_old_covers(answer):
            accepted = _accepted(plan, tree, scan, LOSSES, path, answer.covers, answer.covers)
            covers = tuple(part for reported, _ in accepted for part in reported.part_ids)
            answers[path] = replace(answer, covers=covers)

    by_file: dict[tuple[str, str], dict[str, Waiver]] = defaultdict(dict)
    for waiver in decisions.waivers.values():
        if not waiver.parts and waiver.path and waiver.scanner in (LOSSES, SCARS):
            by_file[waiver.scanner, waiver.path][waiver.id] = waiver
    waivers: dict[str, Waiver] = {}
    for (scanner, path), given in by_file.items():
        surely_old = [name for name, waiver in given.items() if waiver.parts is None]
        # An open run stores these, so a loss that comes after this reading is never put down to an unknown id.
        waivers |= {name: replace(given[name], parts=()) for name in surely_old}
        for reported, name in _accepted(plan, tree, scan, scanner, path, given, surely_old):
            waivers[reported.id] = reported.waived_for(given[name].reason)
    return decisions.then(Decisions(answers, waivers))


def _accepted(
    plan: Plan, tree: Tree, scan: Scan, scanner: str, path: str, ids: Collection[str], surely_old: Collection[str]
) -> list[tuple[Reported, str]]:
    """Each finding with an id that accepts it. An old id that fits no known loss accepts all the file's losses."""
    findings = [
        reported
        for reported in (*scan.findings, *scan.choices)
        if reported.scanner == scanner and reported.finding.path == path
    ]
    accepted = [(reported, reported.id) for reported in findings if reported.id in ids]
    changed_ids = set(ids).difference(reported.id for reported in findings)
    if not findings or not changed_ids:
        return accepted
    survey = plan.survey
    entries = (survey.base.get(path), survey.fork.get(path), survey.upstream.get(path))
    if path in survey.files:
        entries = survey.files[path].versions
    versions = file_versions(survey.blobs, entries, tree.get(path)).contents()
    reading = read_ids(sorted(changed_ids), scanner, path, versions, findings)
    accepted += reading.named
    if unknown := next((name for name in reading.unknown if name in surely_old), None):
        named = {reported.id for reported, _ in accepted}
        for reported in findings:
            is_change = reported.finding.loss or reported.finding.parts
            if is_change and reported.finding.severity == "veto" and reported.id not in named:
                accepted.append((reported, unknown))
    return accepted
