"""Leaving out lost declarations that nothing needs any more."""

import re
from collections.abc import Sequence

from merge_system.git.repo import decode
from merge_system.history.audit.fates import Successor
from merge_system.history.audit.follow import Absence, Outcome
from merge_system.history.audit.later_history import keeping
from merge_system.history.audit.losses import LostChange
from merge_system.history.audit.successors import can_hold
from merge_system.history.audit.today import Today
from merge_system.history.audit.wording import joined, names_in
from merge_system.plan.file_kinds import file_type
from merge_system.text.diff import word_set
from merge_system.text.names import suffix

# As in `let mut total: u64 = 0`, `total := 0`, `var total int` and the initialiser `total: 0`.
_BINDING = re.compile(rb"var (\w+) |(?:[\w:<>]+[ *&]+)*?(\w+) ?(?::=|=(?![=>])|:(?!:))")
_PATH = re.compile(rb"[\w.-]+(?:/[\w.-]+)+")


def without_unneeded(today: Today, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """`outcomes` are one sync's. A declaration stays if other missing code, which may be restored, refers to it."""
    missing = [(outcome, item) for outcome in outcomes for item in outcome.absences]
    names = frozenset(_declared_name(item.lost) for _, item in missing)
    unneeded: dict[Absence, bytes] = {}
    for outcome, item in missing:
        if "name still used" in item.signs:
            continue
        if _names_removed_file(today, outcome, item.lost) or _has_lost_its_users(today, outcome, item.lost, names):
            unneeded[item] = _declared_name(item.lost)
    while True:
        kept = [line for _, item in missing if item not in unneeded for line in item.lost.lines]
        used = word_set(joined(kept))
        needed = [item for item, name in unneeded.items() if name in used]
        if not needed:
            break
        for item in needed:
            del unneeded[item]

    revised = []
    for outcome in outcomes:
        absences = [item for item in outcome.absences if item not in unneeded]
        revised.append(keeping(outcome, absences, Successor("unneeded")) if outcome.absences else outcome)
    return revised


def _declared_name(lost: LostChange) -> bytes:
    change = lost.change
    if change.is_definition:
        return b"" if change.standing else change.name
    found = _BINDING.match(lost.lines[0].text)
    if change.kind != "insertion" or found is None:
        return b""
    return found[1] or found[2]


def _names_removed_file(today: Today, outcome: Outcome, lost: LostChange) -> bool:
    if len(lost.lines) > 1:
        return False
    paths = [decode(path) for path in _PATH.findall(lost.lines[0].text)]
    return any(path in today.tree_at(outcome.commit) and path not in today.tree for path in paths)


def _has_lost_its_users(today: Today, outcome: Outcome, lost: LostChange, all_names: frozenset[bytes]) -> bool:
    """Code referred to it then, and none does today. An entry point or a test never had such users, so it stays."""
    name = _declared_name(lost)
    if file_type(outcome.path) != "source" or names_in(name) != {name}:
        return False
    loss = outcome.loss
    if name in word_set(today.text(outcome.path, today.tree.get(outcome.path)).live):
        return False
    rest = [line for line in today.text(loss.path, loss.own).lines if line.number not in lost.change.lines]
    is_used_here = name in word_set(joined(rest))
    if not lost.change.is_definition:
        return is_used_here
    users = today.index.files_with([name], 1)
    # Unrelated code may have the same name, so only the files around it count, such as its interface's.
    for path in _neighbours(outcome.path, users):
        if name in word_set(today.text(path, today.tree[path]).live):
            return False
    if is_used_here:
        return True
    earlier = [path for path in today.index_at(outcome.commit, all_names).files_with([name], 1) if path != loss.path]
    if users:
        return bool(_neighbours(loss.path, earlier))
    return any(can_hold(path, loss.path) for path in earlier)


def _neighbours(path: str, others: Sequence[str]) -> list[str]:
    """Those in its language that are in or below the folder above its own."""
    above = "".join(f"{folder}/" for folder in path.split("/")[:-2])
    return [other for other in others if other.startswith(above) and suffix(other) == suffix(path)]
