"""The numbers that sum up a review. They need no git process."""

from collections import Counter

from msgspec import Struct

from merge_system.decide.questions import grouped
from merge_system.decide.review import Review
from merge_system.git.objects import difference
from merge_system.plan.sides import Side
from merge_system.plan.survey import Survey
from merge_system.report.actors import ACTORS
from merge_system.scan.folding import folded


class Totals(Struct, frozen=True, kw_only=True):
    """`conflicts` counts the paths that plain `git merge` leaves unmerged. Each is either settled or open.

    `settled_by` counts the settled ones by who did it: `rules`, or the source of an answer.
    A question may be about several of the `open_files`. `vetoes` and `warnings` leave out those that are `waived`.
    """

    upstream_files: int
    fork_files: int
    conflicts: int
    settled_conflicts: int
    settled_by: dict[str, int]
    open_conflicts: int
    questions: int
    open_files: int
    vetoes: int
    warnings: int
    waived: int
    to_confirm: int


def totals_of(review: Review) -> Totals:
    survey = review.plan.survey
    settled_by = _settled_conflicts(review)
    findings = folded(review.scan.findings)
    severities = Counter(reported.finding.severity for reported in findings if reported.waiver is None)
    return Totals(
        upstream_files=_changed_files(survey, "upstream"),
        fork_files=_changed_files(survey, "fork"),
        conflicts=len(survey.git_conflicts),
        settled_conflicts=settled_by.total(),
        settled_by=dict(settled_by.most_common()),
        open_conflicts=len(survey.git_conflicts) - settled_by.total(),
        questions=len(grouped(review.questions.values())),
        open_files=len(review.questions),
        vetoes=severities["veto"],
        warnings=severities["warning"],
        waived=len(findings) - severities.total(),
        to_confirm=len(review.unconfirmed),
    )


def _changed_files(survey: Survey, side: Side) -> int:
    """Since the base. A renamed file counts once, as in `git diff --stat`."""
    paths = set(difference(survey.base, survey.tree(side)))
    for change in survey.files.values():
        if change.base_path and change.name(side) not in (None, change.base_path):
            paths.discard(change.base_path)
    return len(paths)


def _settled_conflicts(review: Review) -> Counter[str]:
    settled_by: Counter[str] = Counter()
    for path in sorted(review.plan.survey.git_conflicts):
        if resolver := review.resolver(path):
            settled_by[resolver if resolver in ACTORS else "rules"] += 1
    return settled_by
