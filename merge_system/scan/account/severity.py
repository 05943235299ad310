"""From what became of a change, and who made the result, to what is done about it."""

from collections.abc import Mapping

from merge_system.analysis.changes import Change
from merge_system.plugin import ResultFile, Severity

# By status, for a person, and for a rule or a model. An answer turns a veto on a side's change into a choice.
_SEVERITY: Mapping[str, tuple[Severity, Severity]] = {
    "upstream's overruled": ("choice", "veto"),
    "fork's overruled": ("veto", "veto"),
    "lost": ("veto", "veto"),
    "damaged": ("veto", "veto"),
    "reworded": ("warning", "veto"),
    "new": ("warning", "veto"),
}


def severity_of(file: ResultFile, change: Change) -> Severity:
    if change.detail == "elsewhere":
        return "warning"
    if change.status == "overruled":
        assert change.side is not None
        return of_overruling(file, change.side, is_removal=change.detail == "removal")
    return _look_up(file, change.status)


def of_overruling(file: ResultFile, side: str, *, is_removal: bool) -> Severity:
    """Keeping what upstream deleted, or overruling it in a sensitive file, may leave a hole that it closed."""
    if is_removal or file.is_sensitive:
        return "veto"
    return _look_up(file, f"{side}'s overruled")


def _look_up(file: ResultFile, status: str) -> Severity:
    by_person, by_tool = _SEVERITY[status]
    return by_person if file.made_by == "person" else by_tool
