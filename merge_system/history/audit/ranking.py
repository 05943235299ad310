"""Ordering what is still missing, so that the likeliest accidents come first."""

from merge_system.history.audit.follow import Absence, Outcome
from merge_system.plugin import Finding
from merge_system.scan.importance import importance

# What today's tree adds to the signs that the sync gave.
_SIGNS = {
    "nothing in its place": 6,
    "gone from the file": 3,
    "gone from the tree": 2,
    "left dangling": 5,
    "taken out by hand": -4,
    "place edited by hand": -3,
    "file edited by hand": -2,
    "other words in its place": -4,
    "rest lives on": -4,
    "no names": -3,
    "place gone": -6,
}
# Whether a name is still used is a question for today's file, not for the sync's.
# Outside a conflict, a loss that has lasted is more often a choice than an accident.
_IGNORED = ("name still used", "outside a conflict")
_WHOLE_FILE = ("nothing in its place", "gone from the file")


def signs_of(absence: Absence) -> tuple[str, ...]:
    signs = [sign for sign in absence.lost.signs if sign not in _IGNORED]
    if absence.lost.scar:
        signs.insert(0, "scar")
    return (*signs, *absence.signs)


def score(outcome: Outcome, absence: Absence | None) -> int:
    """Of one change of a loss, or with None of a whole file."""
    signs = signs_of(absence) if absence else _WHOLE_FILE
    finding = Finding(outcome.path, outcome.loss.message, loss=outcome.loss.side, signs=signs)
    return importance(finding) + sum(_SIGNS.get(sign, 0) for sign in signs)
