"""Deciding, for each loss of one sync, which of its changes are still missing, and how likely an accident that is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from merge_system.git.objects import Blobs
from merge_system.history.audit.fates import Successor
from merge_system.history.audit.losses import Loss, LostChange
from merge_system.history.audit.successors import Trail, can_hold
from merge_system.history.audit.today import Today
from merge_system.history.audit.wording import joined, names_in
from merge_system.plan.file_kinds import file_type
from merge_system.plan.syncs import Sync
from merge_system.scan.account.lines import plain_lines
from merge_system.text.diff import is_binary

# Lines this far from a change may be needed to find where its surroundings went.
_AROUND = 12
_PIN = re.compile(rb"\d\.\d+\.\d|[0-9a-f]{20}")
_MAX_FILES = 8
_NAMES_OF_FILE = 40


class Absence(Struct, frozen=True):
    """A change without a successor. `signs` say how sure that is, beyond those that the sync gave."""

    lost: LostChange
    line: int
    signs: tuple[str, ...]


class Outcome(Struct, frozen=True):
    """What became of a loss. It is still missing from the file at `path`, unless it has a `successor`."""

    sync: Sync
    loss: Loss
    path: str
    absences: tuple[Absence, ...] = ()
    successor: Successor | None = None

    @property
    def commit(self) -> str:
        """The sync's parent that had the change."""
        return self.sync.fork if self.loss.side == "fork" else self.sync.upstream


def searched_names(losses: Iterable[Loss], blobs: Blobs) -> set[bytes]:
    """All that following these losses will look up in the index."""
    names: set[bytes] = set()
    for loss in losses:
        content = blobs.content(loss.own)
        if loss.result is None:
            names |= _names_of_file(content)
        lines = content.split(b"\n")
        for lost in loss.changes:
            start = max(0, lost.lines[0].number - _AROUND)
            names |= names_in(b"\n".join(lines[start : lost.lines[-1].number + _AROUND]))
    return names


def _names_of_file(content: bytes) -> set[bytes]:
    if is_binary(content):
        return set()
    longest = sorted(names_in(content), key=lambda name: (-len(name), name))
    return set(longest[:_NAMES_OF_FILE])


def follow(today: Today, sync: Sync, loss: Loss, *, is_recent: bool) -> Outcome:
    if loss.result is None:
        return Outcome(sync, loss, loss.path, successor=_successor_of_file(today, loss))
    commit = sync.fork if loss.side == "fork" else sync.upstream
    trail = Trail(today, loss, commit, today.path_of(loss.path) or loss.path)
    is_homeless = all(_has_lost_its_place(trail, lost) for lost in loss.changes)
    if is_homeless and (home := trail.new_home(loss.changes[0])):
        trail = Trail(today, loss, commit, home)

    successors = {lost: trail.successor_of(lost) for lost in loss.changes}
    carried_on = sum(len(lost.lines) for lost, successor in successors.items() if _lives_on(successor))
    is_remnant = 2 * carried_on >= sum(len(lost.lines) for lost in loss.changes)
    absences = []
    for lost in loss.changes:
        if successors[lost]:
            continue
        signs = _signs(today, trail, lost, is_remnant=is_remnant)
        successors[lost] = _reason_to_leave_out(trail, lost, signs)
        if successors[lost] is None and _was_chosen(trail, lost, signs, is_recent=is_recent):
            successors[lost] = Successor("adapted", trail.path, trail.place_of(lost).line)
        if successors[lost] is None and not is_recent and _is_in_doubt(trail, lost, signs):
            successors[lost] = Successor("replaced", trail.path, trail.place_of(lost).line)
        if successors[lost] is None:
            absences.append(Absence(lost, trail.place_of(lost).line, signs))
    if absences:
        return Outcome(sync, loss, trail.path, tuple(absences))
    return Outcome(sync, loss, trail.path, successor=_commonest(list(filter(None, successors.values()))))


def _lives_on(successor: Successor | None) -> bool:
    return successor is not None and successor.fate != "unneeded"


def _commonest(successors: Sequence[Successor]) -> Successor:
    fates = Counter(successor.fate for successor in successors)
    return max(successors, key=lambda successor: fates[successor.fate])


def _has_lost_its_place(trail: Trail, lost: LostChange) -> bool:
    """Whether the code that the change stood in has left today's file."""
    if not trail.now.content:
        return bool(trail.then.content)
    if lost.change.is_import:
        return False
    if _went_with_its_code(lost):
        return True
    if lost.change.is_definition and not lost.change.owners:
        return False  # It needs no neighbours.
    if any(trail.has_lost_name(name) for name in lost.change.definition[-1:]) and not trail.place_of(lost).is_intact:
        return True
    return trail.place_of(lost).is_gone


def _went_with_its_code(lost: LostChange) -> bool:
    """The other side removed the code that the change was in, and the sync took that."""
    return lost.change.status == "overruled" and not lost.change.standing


def _is_plainly_absent(trail: Trail, lost: LostChange) -> bool:
    """Today's file reads there as if the change had never been made."""
    place = trail.place_of(lost)
    if trail.stand_ins(lost) or not (place.is_intact or lost.change.is_definition):
        return False
    if lost.change.kind != "update" and not lost.change.standing:
        return True
    return trail.has_counterpart(lost)


def _signs(today: Today, trail: Trail, lost: LostChange, *, is_remnant: bool) -> tuple[str, ...]:
    vanished = trail.vanished(lost)
    has_place = not _has_lost_its_place(trail, lost)
    then = trail.place_of(lost, trail.then).between
    holds = {
        "nothing in its place": has_place and _is_plainly_absent(trail, lost),
        "gone from the file": bool(vanished),
        "gone from the tree": any(today.index.count_files(name) == 0 for name in vanished),
        "name still used": trail.is_still_used(lost),
        "left dangling": trail.is_left_dangling(lost),
        "taken out by hand": "outside a conflict" in lost.signs and trail.then.content != trail.other.content,
        "place edited by hand": any(trail.is_from_neither_side(line) for line in then),
        "file edited by hand": trail.other.content == trail.base.content,
        "other words in its place": bool(lost.change.novel),
        "place gone": not has_place,
        "rest lives on": is_remnant,
        "no names": not names_in(b" ".join(trail.brought(lost))),
    }
    return tuple(sign for sign, is_so in holds.items() if is_so)


def _reason_to_leave_out(trail: Trail, lost: LostChange, signs: Sequence[str]) -> Successor | None:
    """For a change of which no other form was found. That alone does not show that it is missed."""
    change = lost.change
    if "place gone" in signs:
        # Where the sync itself took the code away, a name that went with it may have been overlooked.
        is_overlooked = _went_with_its_code(lost) and "gone from the file" in signs and "rest lives on" not in signs
        return None if is_overlooked and trail.now.content else Successor("removed")
    if "name still used" in signs or change.detail in ("disabled", "overwritten"):
        return None
    is_deliberate = "taken out by hand" in signs and "left dangling" not in signs
    if line := trail.adaptation(lost, is_deliberate=is_deliberate):
        return Successor("adapted", trail.path, line.number)
    if "gone from the file" in signs:
        return None
    # Every name in it is still somewhere in the file.
    if "nothing in its place" in signs and change.standing:
        return None
    if "rest lives on" in signs:
        return Successor("unneeded")
    if "nothing in its place" not in signs and "place edited by hand" in signs:
        return Successor("rewritten", trail.path, trail.place_of(lost).line)
    return None


def _was_chosen(trail: Trail, lost: LostChange, signs: Sequence[str], *, is_recent: bool) -> bool:
    """git had kept it and the merger took it out. They reworked the file, or the fork has long lived without it."""
    if "taken out by hand" not in signs or "name still used" in signs or "left dangling" in signs:
        return False
    if lost.change.detail in ("disabled", "overwritten"):
        return False
    if lost.change.is_definition and not lost.change.standing:
        return False  # Its users tell whether it is needed.
    return trail.is_reworked_by_hand or not is_recent


def _is_in_doubt(trail: Trail, lost: LostChange, signs: Sequence[str]) -> bool:
    """Other code has taken its place, and may well do its job. No comparison of words can tell."""
    change = lost.change
    if "place gone" in signs:
        return True
    if change.detail in ("disabled", "overwritten"):
        return False
    if "nothing in its place" in signs:
        # Without a name or a value of its own, it is most often another way to write what stands there.
        is_plain = "no names" in signs and not change.words and file_type(trail.path) == "source"
        return is_plain and (bool(change.standing) or "place edited by hand" in signs)
    if "name still used" in signs:
        return bool(change.definition) and not trail.place_of(lost).is_intact
    if "rest lives on" in signs or "place edited by hand" in signs:
        return "gone from the tree" not in signs or not change.is_definition
    if change.standing:
        return not (_is_setting(trail, lost, signs) or trail.is_plain_omission(lost))
    if "gone from the file" not in signs or change.kind != "insertion":
        return True
    return trail.has_rival(lost) or not (change.is_definition or trail.place_of(lost).is_intact)


def _is_setting(trail: Trail, lost: LostChange, signs: Sequence[str]) -> bool:
    """Whether another value stands in its place. A version or a checksum is not one, since a newer succeeds it."""
    if "no names" not in signs and file_type(trail.path) != "config":
        return False
    return trail.has_counterpart(lost) and not _PIN.search(b" ".join(lost.change.words))


def _successor_of_file(today: Today, loss: Loss) -> Successor | None:
    if loss.path in today.tree:
        return Successor("restored", loss.path)
    for path, entry in today.tree.items():
        if entry.oid == loss.own.oid:
            return Successor("moved", path)
    if not loss.own.is_file:
        return None
    own = today.text(loss.path, loss.own)
    if is_binary(own.content):
        return None
    lines = plain_lines([joined(own.lines)])
    paths = today.index.files_with(_names_of_file(own.content), share=0.5)
    for path in [path for path in paths if can_hold(path, loss.path)][:_MAX_FILES]:
        there = lines & today.text(path, today.tree[path]).counts.keys()
        if 2 * sum(map(len, there)) > sum(map(len, lines)):
            return Successor("moved", path)
    return None
