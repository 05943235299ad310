"""What became of each patch in a rebase."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, cast

from msgspec import Struct, to_builtins

from merge_system.report.outcome import MAX_ROWS, SeriesView
from merge_system.text.display import count

Status = Literal["applied", "settled", "answered", "question", "absorbed", "dropped", "waiting"]


class Asked(Struct, frozen=True):
    """A patch's question. `assumed` is the answer with which a dry run went on."""

    path: str
    reason: str
    recommended: str | None
    assumed: str | None = None


class PatchView(Struct, frozen=True):
    """`changed` says whether its diff differs from the old one. A patch that is dropped or waiting has no new diff."""

    number: int
    commit: str
    subject: str
    status: Status
    reason: str = ""
    changed: bool | None = None
    new_commit: str | None = None
    questions: Sequence[Asked] = ()

    @property
    def label(self) -> str:
        if self.status != "applied":
            return self.status
        return "changed" if self.changed else "unchanged"

    @property
    def sign(self) -> str:
        """As in `git range-diff`."""
        if self.changed is None:
            return "<"
        return "!" if self.changed else "="


def queue_view(patches: Sequence[PatchView], position: str, *, is_plan: bool) -> SeriesView:
    """With a `position` the rebase has stopped, and the patches are only in the JSON report."""
    fields = {"patches": [to_builtins(patch) | {"status": patch.label} for patch in patches]}
    if position:
        return SeriesView("rebase", "--rebase", position, fields=fields)
    tally = Counter(patch.label for patch in patches)
    counts = ", ".join(f"{number:,} {_WORDS.get(label, label)}" for label, number in tally.items())
    heading = f"{count(len(patches), 'patch', 'patches')}: {counts}"
    # A list that is cut short must not spend its room on the patches that are as they were.
    shown = sorted(patches, key=_is_plain) if len(patches) > MAX_ROWS else patches
    rows = tuple(_row(patch, len(str(len(patches))), is_plan) for patch in shown)
    return SeriesView("rebase", "--rebase", "", heading, rows, fields, tally["question"])


_WORDS = {"settled": "settled by rules", "question": "will ask", "absorbed": "absorbed by upstream"}


def _statuses(series: SeriesView | None) -> Counter[str]:
    """Empty unless the series is a rebase."""
    if series is None:
        return Counter()
    patches = cast(list[dict[str, str]], series.fields.get("patches", []))
    return Counter(patch["status"] for patch in patches)


def is_at_patch(series: SeriesView | None) -> bool:
    """Whether a rebase has stopped at a patch, so that the review is of that patch alone."""
    statuses = _statuses(series)
    return bool(series and series.position and (statuses["question"] or statuses["waiting"]))


def describe_conflicts(series: SeriesView | None) -> str:
    """In a whole rebase, git's conflicts are those of single patches. Empty for anything else."""
    statuses = _statuses(series)
    if not statuses or is_at_patch(series):
        return ""
    parts = []
    if applied := statuses.pop("unchanged", 0) + statuses.pop("changed", 0):
        parts.append(f"{applied:,} applied by git alone")
    parts += [f"{number:,} {_WORDS.get(status, status)}" for status, number in statuses.items()]
    return f"{count(applied + statuses.total(), 'patch', 'patches')}: {', '.join(parts)}."


def _is_plain(patch: PatchView) -> bool:
    return patch.label == "unchanged" and not patch.reason


def _row(patch: PatchView, width: int, is_plan: bool) -> str:
    row = f"{patch.number:>{width}}: {patch.commit[:10]} {patch.sign} "
    if not is_plan:
        row += f"{(patch.new_commit or '-' * 10)[:10]} "
    row += patch.subject
    if _is_plain(patch):
        return row
    details = [patch.reason] if patch.reason else []
    details += [f"{asked.path}, assuming `{asked.assumed}`" for asked in patch.questions]
    note = _WORDS.get(patch.label, patch.label)
    if patch.status == "absorbed":
        note += ", and dropped"
    return f"{row}  ({note}: {'; '.join(details)})" if details else f"{row}  ({note})"
