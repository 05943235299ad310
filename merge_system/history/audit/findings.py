"""What an audit reports, and how one item is told."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from merge_system.analysis.changes import Side
from merge_system.git.history import Commit
from merge_system.history.audit.confirm import Confirmed
from merge_system.history.audit.fates import Successor
from merge_system.history.audit.follow import Absence, Outcome
from merge_system.history.audit.ranking import score, signs_of
from merge_system.scan.account.messages import describe


class Missing(Struct, frozen=True):
    """A loss without a successor. `path` and `line` are today's, and `text` has the lines that are missing.

    `patch` applies to today's tree, and is empty where no sound one was found.
    It `is_exact` unless later work has changed the same lines. `source` names the commit that made the change.
    """

    id: str
    side: Side
    path: str
    line: int | None
    message: str
    merge: Commit
    importance: int
    signs: tuple[str, ...]
    text: tuple[bytes, ...]
    patch: bytes
    is_exact: bool
    source: str = ""


class Settled(Struct, frozen=True):
    """A loss that need not be restored. `path` is the sync's."""

    id: str
    side: Side
    path: str
    message: str
    merge: str
    successor: Successor


class NotChecked(Struct, frozen=True):
    """What could not be checked: a whole sync, or one `path` of it. Without a `merge`, it is a file of today's tree."""

    merge: str
    reason: str
    path: str = ""


class Basis(Struct, frozen=True):
    """The commits by which a person can tell whether the right history was audited."""

    upstream: Commit
    newest_sync: Commit
    is_guessed: bool


class Audit(Struct, frozen=True):
    tip: str
    upstream: str
    scanned: int
    skipped: int
    missing: Sequence[Missing]
    unchecked: Sequence[NotChecked]
    settled: Sequence[Settled] = ()
    basis: Basis | None = None


def as_settled(outcome: Outcome) -> Settled:
    loss = outcome.loss
    assert outcome.successor is not None
    return Settled(loss.id, loss.side, loss.path, loss.message, outcome.sync.result, outcome.successor)


def as_missing(outcome: Outcome, confirmed: Confirmed, merge: Commit) -> Missing:
    """It is told by the change that is the likeliest accident."""
    loss = outcome.loss
    absences = [outcome.absences[index] for index in confirmed.absences]
    ranked = sorted(absences, key=lambda item: (-score(outcome, item), not item.lost.change.is_definition))
    first = ranked[0] if ranked else None
    return Missing(
        id=loss.id,
        side=loss.side,
        path=outcome.path,
        line=first.line if first else None,
        message=_message(ranked) if ranked else loss.message,
        merge=merge,
        importance=score(outcome, first),
        signs=signs_of(first) if first else (),
        text=tuple(dict.fromkeys(line.text for item in absences for line in item.lost.lines)),
        patch=confirmed.patch,
        is_exact=confirmed.is_exact,
        source=first.lost.source if first else "",
    )


def _message(ranked: Sequence[Absence]) -> str:
    first = ranked[0].lost
    said = describe([item.lost.change for item in ranked], first.lines)
    if first.scar:
        return f"{said}, and {first.scar}"
    if first.source:
        return f"{said} (from {first.source})"
    return said


def in_order(missing: Iterable[Missing]) -> list[Missing]:
    """`missing` has the newest sync's first. What was lost, put back and lost again is listed once, for that sync."""
    distinct: dict[str, Missing] = {}
    told: dict[str, list[Missing]] = {}
    for item in missing:
        same_file = told.setdefault(item.path, [])
        is_repeat = any(other.merge != item.merge and set(item.text) <= set(other.text) for other in same_file)
        if not is_repeat and item.id not in distinct:
            distinct[item.id] = item
            same_file.append(item)
    return sorted(distinct.values(), key=lambda item: (-item.importance, item.path, item.line or 0))
