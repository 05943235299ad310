"""What `merge answer`, `waive` and `confirm` print: what changed, and what is next."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from click import style

from merge_system.git.worktree import name_some
from merge_system.report.outcome import Outcome, describe_losses
from merge_system.report.outline import Outline, Place, clip, items_of
from merge_system.report.terminal_ending import short_ending
from merge_system.report.terminal_layout import dim
from merge_system.scan.folding import folded
from merge_system.scan.runner import Reported
from merge_system.text.display import count, one_line
from merge_system.text.suggestions import in_folder

_MAX_ROWS = 3
_MAX_MESSAGE = 200


def describe_answer(outcome: Outcome, checkout: Path, *, everything: bool) -> list[str]:
    decided = outcome.decided
    if decided.withdrawn:
        return [one_line(f"Reset {name_some(set(decided.withdrawn))}.")]
    by_choice: dict[str, list[str]] = defaultdict(list)
    for path, answer in decided.answers.items():
        by_choice[answer.choice].append(path)
    lines = [one_line(f"Answered {choice} for {_files(paths)}.") for choice, paths in by_choice.items()]
    losses = outcome.accepted_losses
    if everything or len(losses) <= _MAX_ROWS + 1:
        return lines + [f"  {row}" for row in describe_losses(losses)]
    lines += [f"  {row}" for row in describe_losses(losses[:_MAX_ROWS])]
    rest = losses[_MAX_ROWS:]
    files = count(len({loss.finding.path for loss in rest}), "file")
    more = f"  … and {len(rest):,} more losses in {files}. To see them: merge status --all"
    return [*lines, dim(in_folder(more, checkout))]


def describe_waivers(outcome: Outcome, *, everything: bool) -> list[str]:
    decided = outcome.decided
    if decided.undone:
        return [f"Took back {count(len(decided.undone), 'waiver')}."]
    waived = folded(reported for reported in outcome.review.scan.findings if reported.id in decided.waivers)
    # Under --no-gates, a gate's finding is waived though the result no longer lists it.
    rows = [_row("Waived", reported) for reported in waived] or [f"Waived {name}" for name in decided.waivers]
    return _first_rows(rows, "waived", everything)


def describe_confirmation(outcome: Outcome) -> list[str]:
    return [one_line(f"Confirmed choices in {_files(outcome.decided.answers)}.")]


def render(
    outcome: Outcome, outline: Outline, known_vetoes: Collection[str], checkout: Path, *, everything: bool
) -> Iterator[str]:
    """All that follows the description of the decision. `known_vetoes` has the ids of those that were there before."""
    scan = outcome.review.scan
    yield from outline.remarks
    if outcome.stage == "open":
        vetoes = [veto for veto in folded(scan.vetoes) if veto.id not in known_vetoes]
        yield from _first_rows([_row(style("New veto", fg="red"), veto) for veto in vetoes], "new vetoes", everything)
    warnings = []
    for item in items_of(outline.warnings):
        if item.place.path in outcome.decided.answers:
            warnings.append(f"{style('Warning', fg='yellow')} {item.id}  {item.place}  {_short(item.brief)}")
    yield from _first_rows(warnings, "warnings", everything)
    yield from short_ending(outcome, outline, checkout)


def _files(paths: Collection[str]) -> str:
    if len(paths) == 1:
        return name_some(paths)
    return f"{len(paths):,} files: {name_some(paths)}"


def _row(label: str, reported: Reported) -> str:
    place = str(Place(reported.finding.path, reported.finding.line))
    return "  ".join(filter(None, (f"{label} {reported.id}", place, _short(one_line(reported.brief)))))


def _short(message: str) -> str:
    return clip(message, _MAX_MESSAGE)


def _first_rows(rows: Sequence[str], what: str, everything: bool) -> list[str]:
    if everything or len(rows) <= _MAX_ROWS + 1:
        return list(rows)
    return [*rows[:_MAX_ROWS], dim(f"… and {len(rows) - _MAX_ROWS:,} more {what}")]
