"""Reading a file's history on the fork for lines that went and were put back."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from merge_system.config.settings import Config
from merge_system.git.history import Commit, Touch
from merge_system.plugin import FileChange, ScanContext
from merge_system.scan.account.commit_diffs import CommitDiffs
from merge_system.text.diff import similarity, tokens
from merge_system.text.patterns import Expression

AGAIN = "not for the first time: "
_MAX_VERSIONS = 150
# A shorter line, such as `return`, comes and goes by chance.
_MIN_LENGTH = 10
_MAX_RENAMES = 3
_MAX_COMPARED = 2000


class ScarHistory(NamedTuple):
    lost_in: Commit | None
    restored_in: Commit

    def tell(self) -> str:
        if self.lost_in is None:
            return f"it came with a repair: {self.restored_in.describe()}"
        lost, restored = self.lost_in.describe(), self.restored_in.describe()
        return f"{AGAIN}{lost} took it out, and {restored} put it back"


def mine_scars(
    context: ScanContext, deltas: CommitDiffs, changes: Sequence[FileChange]
) -> dict[str, Mapping[bytes, ScarHistory]]:
    history = context.history["fork"]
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
    deltas.prepare(touch for trail in trails.values() for touch in trail[:_MAX_VERSIONS])
    patterns = context.config.scars.commit_patterns
    source = "|".join(patterns) or "(?!)"
    # The built-in patterns need no time limit, whose library is slow to import.
    is_built_in = patterns == Config().scars.commit_patterns
    repair = cache((re.compile(source, re.IGNORECASE) if is_built_in else Expression(source, re.IGNORECASE)).search)
    return {path: _follow(deltas, trail[:_MAX_VERSIONS], repair) for path, trail in trails.items()}


def _follow(
    deltas: CommitDiffs, trail: Sequence[Touch], repair: Callable[[str], object]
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
                elif repair(commit.subject):
                    scars[line] = ScarHistory(None, commit)
                elif len(edited) * len(came) <= _MAX_COMPARED:
                    scars.update((line, story) for was, story in edited if similarity(was, tokens(line)) >= 0.6)
        removed_by |= dict.fromkeys(vanished, commit)
    return scars
