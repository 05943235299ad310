"""Plain words for the ids of groups, lanes and categories. Commands and JSON take the ids, and people read these."""

from merge_system.decide.route import Lane
from merge_system.plan.survey import Category

CATEGORY_LABELS: dict[Category, str] = {
    "A": "same on both sides",
    "B": "only upstream changed",
    "C": "both changed",
    "D": "one side lacks",
    "E": "only the fork changed",
}

LANE_LABELS: dict[Lane, str] = {
    "auto_safe": "merged, low risk",
    "auto_risky": "merged, worth a look",
    "human_required": "needs a person",
    "deleted_only": "deleted on one side",
    "binary": "binary",
    "excluded": "lock, generated, vendored",
}

# By the part of a group's id before the colon. `{}` stands for the part after it.
_GROUP_LABELS = {
    "same-conflict": "The same conflict",
    "review": "Merged, to confirm",
    "trust-L1": "Merged, to confirm at trust level L1",
    "deleted-by-fork": "Deleted by the fork, changed by upstream",
    "deleted-by-upstream": "Deleted by upstream, unused by the fork",
    "edited-by-fork": "Deleted by upstream, changed by the fork",
    "moved-by-fork": "Deleted by upstream, moved by the fork",
    "added-under": "Added under {}/, which the fork removed",
    "moved-to": "Added to a folder that moved to {}/",
    "paths-of": "Where {} belongs",
}


def group_label(group: str) -> str:
    """It may hold a path as the repository has it, so the caller escapes it."""
    kind, _, subject = group.partition(":")
    if kind in _GROUP_LABELS:
        return _GROUP_LABELS[kind].format(subject)
    # The others are named for the nature of their files, as in `lock-files`.
    return f"Conflicts in {kind.removesuffix('-files')} files"
