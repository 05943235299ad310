"""`--output DIR`: the reports, the sheet, and the content of each file that git left in conflict."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from merge_system.decide.patches import patches_for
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
    shown = [
        name
        for path, file in review.plan.files.items()
        if file.lane == "auto_risky" or (path in review.questions and review.questions[path].recommended == "proposal")
        for name in file.change.names
    ]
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
    if outcome.stage == "planned":
        _keep_filled_sheet(folder / SHEET_NAME)
        (folder / SHEET_NAME).write_bytes(render_sheet(review))
        outcome = replace(outcome, sheet=folder / SHEET_NAME)
    if review.scan.logs:
        outcome = replace(outcome, review=replace(review, scan=_with_copied_logs(review.scan, folder / "logs")))
    entries = {
        path: review.proposed[path]
        for path in review.plan.survey.git_conflicts
        if path in review.proposed and (path not in review.questions or review.questions[path].recommended)
    }
    blobs = review.plan.survey.blobs
    blobs.prefetch(entries.values())
    for path, entry in entries.items():
        # A link is written as its text, so that nothing here leads out of the folder.
        if (content := blobs.read(entry)) is not None and (target := _inside(folder / "files", path)):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
    for name, patch in patches_for(review, review.scan.findings).items():
        (folder / "patches").mkdir(exist_ok=True)
        (folder / "patches" / f"{name}.patch").write_bytes(patch)
    (folder / "review.diff").write_bytes(encode(review_diff(review)))
    (folder / "report.json").write_text(report_json(outcome) + "\n", encoding="ascii")
    write_formats(merge_outline(outcome), folder)
    return outcome


def _with_copied_logs(scan: Scan, folder: Path) -> Scan:
    """So that a CI job can keep them with the report."""
    folder.mkdir(exist_ok=True)
    copies = (folder / f"{log.path.parent.name}.log" for log in scan.logs)
    logs = (replace(log, path=shutil.copyfile(log.path, copy)) for log, copy in zip(scan.logs, copies, strict=True))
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
    if not path.exists():
        return
    with suppress(InvalidDocument):
        sheet = load_sheet(path)
        if not any(sheet.answers()) and not sheet.waivers():
            return
    copies = (path.with_suffix(f".{number}.yaml") for number in range(1, 10**6))
    path.rename(next(copy for copy in copies if not copy.exists()))
