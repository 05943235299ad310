"""What reports say of `--step`: how far the series has come, and how its steps compare with the single jump."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from merge_system.decide.review import Review
from merge_system.git.worktree import name_some
from merge_system.plan.releases import Release
from merge_system.report.outcome import SeriesView
from merge_system.scan.folding import folded
from merge_system.text.display import count

_ASSUMPTION = (
    "each open question gets its recommendation, or else the fork's side of the conflict, and each veto is waived"
)


class Effort(Struct, frozen=True):
    """What one merge asks of a person. `conflicts` counts git's conflicted files, and `questions` the open files."""

    name: str
    upstream: str
    conflicts: int
    questions: int
    vetoes: int

    @classmethod
    def of(cls, release: Release, review: Review) -> "Effort":
        conflicts, vetoes = review.plan.survey.git_conflicts, folded(review.scan.vetoes)
        return cls(release.name, release.commit, len(conflicts), len(review.questions), len(vetoes))

    @property
    def stops(self) -> bool:
        return bool(self.questions or self.vetoes)


def describe_step(releases: Sequence[Release], index: int) -> str:
    return f"Step {index + 1} of {len(releases)} ({releases[index].name})"


def describe_aside(tags: Sequence[str], ref: str) -> Iterator[str]:
    if tags:
        yield f"Left out, because they are not on the way to {ref}: {count(len(tags), 'tag')}, {name_some(tags)}."


def describe_assumption(efforts: Sequence[Effort]) -> Iterator[str]:
    if len(efforts) > 1:
        yield f"The details are the first step's. The figures for later ones assume that {_ASSUMPTION}."


def progress_view(releases: Sequence[Release], commits: Mapping[str, str], current: int | None) -> SeriesView:
    """`commits` has the merge of each committed release. `current` is None once all are done."""
    rows, steps = [], []
    for index, release in enumerate(releases):
        commit = commits.get(release.commit)
        if commit:
            state = "committed"
        elif current is None or index < current:
            state = "already merged"
        else:
            state = "current" if index == current else "waiting"
        rows.append(f"{index + 1}. {release.name}: {state} {(commit or '')[:10]}".rstrip())
        steps.append({"name": release.name, "upstream": release.commit, "state": state, "commit": commit})
    position = "" if current is None else describe_step(releases, current)
    fields = {"step": None if current is None else current + 1, "steps": steps}
    return SeriesView("merge", position=position, heading="Steps", rows=tuple(rows), fields=fields)


def comparison_view(efforts: Sequence[Effort], jump: Effort, glob: str, *, squash: bool) -> SeriesView:
    total = Effort(
        jump.name,
        jump.upstream,
        sum(effort.conflicts for effort in efforts),
        sum(effort.questions for effort in efforts),
        sum(effort.vetoes for effort in efforts),
    )
    # The totals come first, since a long list is cut off at its end.
    rows = [_row(jump, "in a single jump"), _row(total, f"in {count(len(efforts), 'step')}")]
    rows += [_row(effort, f"{number}. {effort.name}") for number, effort in enumerate(efforts, 1)]
    fields = {
        "step": 1,
        "steps": [asdict(effort) for effort in efforts],
        "steps_total": asdict(total),
        "jump": asdict(jump),
        "assumption": _ASSUMPTION,
    }
    options = f"--step {shlex.quote(glob)}"
    if squash:
        options += " --squash"
    position = describe_step([Release(effort.name, effort.upstream) for effort in efforts], 0)
    later_stops = [effort for effort in efforts[1:] if effort.stops]
    heading = "Steps beside the single jump"
    return SeriesView("merge", options, position, heading, tuple(rows), fields, len(later_stops))


def _row(effort: Effort, label: str) -> str:
    conflicts = count(effort.conflicts, "conflict")
    questions = count(effort.questions, "question")
    vetoes = count(effort.vetoes, "veto", "vetoes")
    return f"{label}: {conflicts}, {questions}, {vetoes}"
