"""Reading a file's history on the fork for lines that went and were put back."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from merge_system.config.settings import Config
from merge_system.git.history import Commit, Touch
from merge_system.plan.sides import SideHistory
from merge_system.plugin import FileChange, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.text.diff import similarity, tokens
from merge_system.text.patterns import Expression

_MAX_VERSIONS = 150
# A shorter line, such as `return`, comes and goes by chance.
_MIN_LENGTH = 10
_MAX_RENAMES = 3
_MAX_COMPARED = 2000


class ScarHistory(NamedTuple):
    lost_in: Commit | None
    restored_in: Commit

    def describe(self) -> str:
        if self.lost_in is None:
            return f"it came with a repair: {self.restored_in.describe()}"
        lost, restored = self.lost_in.describe(), self.restored_in.describe()
        return f"{lost} took it out, and {restored} put it back"


def mine_scars(
    context: ScanContext, deltas: CommitDiffs, changes: Sequence[FileChange]
) -> dict[str, Mapping[bytes, ScarHistory]]:
    """For each of the files, the lines that are scars, with their history."""
    trails = _commits_through_renames(context.history["fork"], changes)
    deltas.prepare(touch for trail in trails.values() for touch in trail)
    is_repair = _repair_test(context.config)
    return {path: _follow(deltas, trail, is_repair) for path, trail in trails.items()}


def _commits_through_renames(history: SideHistory, changes: Sequence[FileChange]) -> dict[str, list[Touch]]:
    """The latest commits that changed each file, newest first."""
    trails: dict[str, list[Touch]] = {change.path: [] for change in changes}
    names = {change.path: change.fork_path or change.path for change in changes}
    for _ in range(_MAX_RENAMES + 1):
        touches = history.touches(set(names.values()))
        for path, name in list(names.items()):
            trail = trails[path]
            # Under its old name, the rename shows as a deletion; under the new one, as an addition.
            older = [touch for touch in touches[name] if not (trail and touch.new is None)]
            if trail and older:
                trail[-1] = trail[-1]._replace(old=older[0].new)
            trail += older
            earlier = history.name_before(older[-1].commit, name) if older and older[-1].old is None else None
            if earlier:
                names[path] = earlier
            else:
                del names[path]
    return {path: trail[:_MAX_VERSIONS] for path, trail in trails.items()}


def _repair_test(config: Config) -> Callable[[str], object]:
    """A test of whether a commit's subject says that it is a repair."""
    patterns = config.scars.commit_patterns
    source = "|".join(patterns) or "(?!)"
    if patterns == Config().scars.commit_patterns:
        # The built-in patterns need no time limit, whose library is slow to import.
        return cache(re.compile(source, re.IGNORECASE).search)
    return cache(Expression(source, re.IGNORECASE).search)


def _follow(
    deltas: CommitDiffs, trail: Sequence[Touch], is_repair: Callable[[str], object]
) -> Mapping[bytes, ScarHistory]:
    removed_by: dict[bytes, Commit] = {}
    scars: dict[bytes, ScarHistory] = {}
    for commit, old, new in reversed(trail):
        came, gone, vanished = deltas.between(old, new)
        # A merge repeats its branch's commits, so it can take lines out but never puts them back.
        if len(commit.parents) == 1:
            edited = [(tokens(line), scars[line]) for line in gone if line in scars]
            for line in came - scars.keys():
                if line in removed_by and len(line) >= _MIN_LENGTH:
                    scars[line] = ScarHistory(removed_by[line], commit)
                elif is_repair(commit.subject):
                    scars[line] = ScarHistory(None, commit)
                elif len(edited) * len(came) <= _MAX_COMPARED:
                    scars.update((line, story) for was, story in edited if similarity(was, tokens(line)) >= 0.6)
        removed_by |= dict.fromkeys(vanished, commit)
    return scars
