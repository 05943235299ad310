"""The last and slowest step: the account reads today's file, and what it too finds missing gets a patch."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from merge_system.analysis.changes import Change
from merge_system.analysis.queries import unkept_by
from merge_system.git.objects import EXECUTABLE, Blobs, Entry
from merge_system.history.audit.follow import Outcome
from merge_system.history.audit.losses import LostChange
from merge_system.history.audit.patches import restore
from merge_system.history.audit.today import Unreadable
from merge_system.scan.account.lines import shortened
from merge_system.text.diff import is_binary
from merge_system.text.patch import make_patch


class Confirmed(Struct, frozen=True):
    """`absences` has the indexes of those that stand. `patch` is empty where no sound one was found."""

    absences: tuple[int, ...] = ()
    patch: bytes = b""
    is_exact: bool = True


def confirm(blobs: Blobs, outcome: Outcome, today: Entry | None) -> Confirmed:
    loss, path = outcome.loss, outcome.path
    if loss.result is None:
        return Confirmed(patch=_new_file_patch(blobs, path, loss.own))
    base, own, then, now = (_read(blobs, path, entry) for entry in (loss.inputs[0], loss.own, loss.result, today))
    indexes = list(range(len(outcome.absences)))
    if now != then:
        unkept = _unkept_in(path, base, own, now)
        indexes = [index for index in indexes if _is_among(outcome.absences[index].lost, unkept)]
    if not indexes:
        return Confirmed()
    repaired, is_exact = restore(path, (base, own, then, now), [outcome.absences[index].lost for index in indexes])
    patch = make_patch(path, now, repaired) if repaired else b""
    return Confirmed(tuple(indexes), patch, is_exact)


def _read(blobs: Blobs, path: str, entry: Entry | None) -> bytes:
    content = blobs.read(entry)
    if content is None:
        raise Unreadable(path)
    return content


def _new_file_patch(blobs: Blobs, path: str, entry: Entry) -> bytes:
    content = blobs.read(entry) if entry.is_file else None
    if not content or is_binary(content) or entry.mode == EXECUTABLE:
        return b""
    return make_patch(path, None, content)


@lru_cache(maxsize=2)
def _unkept_in(path: str, base: bytes, own: bytes, now: bytes) -> list[Change]:
    """Today's file stands for the other side too, so that no time goes on explaining all that is new in it."""
    versions = [shortened(text) for text in (base, own, now, now)]
    return [change for change in unkept_by("fork", path, versions) if change.kind != "deletion"]


def _is_among(lost: LostChange, unkept: Sequence[Change]) -> bool:
    """A definition may have come back and been edited."""
    change = lost.change
    for later in unkept:
        if change.lines.start not in later.lines and later.lines.start not in change.lines:
            continue
        if change.is_definition and not change.standing and later.standing:
            continue
        if later.status in ("lost", "overruled") or later.words or later.detail == "operator":
            return True
    return False
