"""`--output DIR`: the reports, the sheet, and the content of each file that git left in conflict."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from merge_system.decide.claims import agents_files
from merge_system.decide.repairs import patches_for
from merge_system.decide.review import Review
from merge_system.decide.sheet import SHEET_NAME, load_sheet
from merge_system.errors import InvalidDocument
from merge_system.git.objects import show_diff
from merge_system.git.repo import decode, encode
from merge_system.report.json_report import report_json, suggested_patches
from merge_system.report.outcome import Outcome
from merge_system.report.sheet import render_sheet
from merge_system.scan.runner import Scan


def review_diff(review: Review) -> str:
    """What the merge does to the fork, in the files that have a result and deserve a look."""
    survey = review.plan.survey
    shown = list(agents_files(review.decisions))
    for path, file in review.plan.files.items():
        question = review.questions.get(path)
        if file.lane == "auto_risky" or (question and question.recommended == "proposal"):
            shown += file.change.names
    diff = show_diff(survey.repo, survey.sides.fork, survey.write_tree(review.proposed), shown) if shown else ""
    for name, patch in suggested_patches(review).items():
        diff += f"\nNot applied; suggested by {name}:\n{decode(patch)}"
    return diff


def write_folder(outcome: Outcome, folder: Path) -> Outcome:
    from merge_system.report.build import merge_outline
    from merge_system.report.formats import write_formats

    review = outcome.review
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    remove_earlier_output(folder)
    # A series asks run by run, so no one sheet can answer ahead.
    if outcome.stage == "planned" and outcome.series is None:
        _keep_filled_sheet(folder / SHEET_NAME)
        (folder / SHEET_NAME).write_bytes(render_sheet(review))
        outcome = replace(outcome, sheet=folder / SHEET_NAME)
    if review.scan.logs:
        outcome = replace(outcome, review=replace(review, scan=_with_copied_logs(review.scan, folder / "logs")))
    _write_conflicted_files(review, folder / "files")
    for name, patch in patches_for(review).items():
        (folder / "patches").mkdir(exist_ok=True)
        (folder / "patches" / f"{name}.patch").write_bytes(patch)
    (folder / "review.diff").write_bytes(encode(review_diff(review)))
    (folder / "report.json").write_text(report_json(outcome) + "\n", encoding="ascii")
    write_formats(merge_outline(outcome, folder=folder), folder)
    return outcome


def _write_conflicted_files(review: Review, folder: Path) -> None:
    """Those that are settled, or have a recommended result."""
    entries = {}
    for path in review.plan.survey.git_conflicts:
        question = review.questions.get(path)
        if path in review.proposed and (question is None or question.recommended):
            entries[path] = review.proposed[path]
    blobs = review.plan.survey.blobs
    blobs.prefetch(entries.values())
    for path, entry in entries.items():
        content, target = blobs.read(entry), _inside(folder, path)
        if content is not None and target:
            target.parent.mkdir(parents=True, exist_ok=True)
            # A link is written as its text, so that nothing here leads out of the folder.
            target.write_bytes(content)


def _with_copied_logs(scan: Scan, folder: Path) -> Scan:
    """So that a CI job can keep them with the report."""
    folder.mkdir(exist_ok=True)
    logs = []
    for log in scan.logs:
        copy = shutil.copyfile(log.path, folder / f"{log.path.parent.name}.log")
        logs.append(replace(log, path=copy))
    return replace(scan, logs=tuple(logs))


def _inside(folder: Path, path: str) -> Path | None:
    name = Path(path)
    return None if name.anchor or ".." in name.parts else folder / path


def remove_earlier_output(folder: Path) -> None:
    """Only what an earlier report lists, because the folder may hold the user's own files too."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        report = json.loads((folder / "report.json").read_bytes())
        earlier = [_inside(folder / "patches", f"{finding['id']}.patch") for finding in report["findings"]]
        earlier += [_inside(folder / "files", file["path"]) for file in report.get("files", ()) if file["git_conflict"]]
        for target in filter(None, earlier):
            if target.is_file():
                target.unlink()


def _keep_filled_sheet(path: Path) -> None:
    """Renames a sheet that has answers, or cannot be read, so that the new one does not replace it."""
    if not path.exists():
        return
    with suppress(InvalidDocument):
        sheet = load_sheet(path)
        if not any(sheet.answers()) and not sheet.waivers() and not sheet.fixes_to_apply():
            return
    copies = (path.with_suffix(f".{number}.yaml") for number in range(1, 10**6))
    path.rename(next(copy for copy in copies if not copy.exists()))
