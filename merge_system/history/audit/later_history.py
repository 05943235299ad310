"""What the commits after a sync say about its losses: a repair, upstream's change of mind, or the fork's habit."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from merge_system.config.settings import Config, standing_rule
from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import Blobs, Entry, Tree, find_entry, list_tree, look_up
from merge_system.git.repo import Repo
from merge_system.history.audit.fates import Successor
from merge_system.history.audit.follow import Absence, Outcome
from merge_system.history.audit.wording import has_text
from merge_system.plan.survey import under_prefix
from merge_system.plan.syncs import Sync
from merge_system.scan.account.live_text import LiveText
from merge_system.text.diff import word_set
from merge_system.text.names import folders

# How many of a file's versions after a sync are searched for a repair.
_MAX_VERSIONS = 60
# Declining once may be a slip.
_HABIT = 2


def with_successor(outcome: Outcome, successor: Successor) -> Outcome:
    return replace(outcome, absences=(), successor=successor)


def keeping(outcome: Outcome, absences: Sequence[Absence], otherwise: Successor) -> Outcome:
    if not absences:
        return with_successor(outcome, otherwise)
    return replace(outcome, absences=tuple(absences))


class Repairs:
    """A change that was put back is no longer the sync's loss, whatever was done to it afterwards."""

    def __init__(self, repo: Repo, commits: Sequence[Commit], outcomes: Sequence[Outcome]) -> None:
        """`commits` are the fork's own, newest first."""
        self._commits = commits
        self._blobs = Blobs(repo)
        self._descendants = cache(self._find_descendants)
        later = set().union(*(self._descendants(outcome.sync.result) for outcome in outcomes))
        edits = [commit for commit in commits if commit.oid in later and len(commit.parents) == 1]
        self._touches = history.touches(repo, edits, {outcome.loss.path for outcome in outcomes})

    def _find_descendants(self, merge: str) -> set[str]:
        found = {merge}
        for commit in reversed(self._commits):
            if not found.isdisjoint(commit.parents):
                found.add(commit.oid)
        return found

    def apply(self, outcome: Outcome) -> Outcome:
        loss = outcome.loss
        later = self._descendants(outcome.sync.result)
        touches = [touch for touch in reversed(self._touches.get(loss.path, [])) if touch.commit.oid in later]
        if loss.result is None:
            return with_successor(outcome, Successor("restored")) if touches else outcome
        touches = touches[:_MAX_VERSIONS]
        self._blobs.prefetch(entry for touch in touches for entry in (touch.old, touch.new))
        absences = [
            item for item in outcome.absences if not any(self._restores(loss.path, touch, item) for touch in touches)
        ]
        return keeping(outcome, absences, Successor("restored"))

    def _restores(self, path: str, touch: Touch, absence: Absence) -> bool:
        old, new = self._blobs.read(touch.old), self._blobs.read(touch.new)
        if old is None or new is None:
            return False
        # Taking out comments is slow, and a commit that restores the lines must add to their words.
        words = word_set(max((line.text for line in absence.lost.lines), key=len))
        longest = sorted(words, key=lambda word: (-len(word), word))[:3]
        if not any(new.count(word) > old.count(word) for word in longest) or not all(word in new for word in longest):
            return False
        return has_text(LiveText(path, new), absence.lost.lines, beyond=LiveText(path, old))


class UpstreamsChanges:
    """Leaves out those that upstream has taken back, and those that the fork always declines."""

    def __init__(self, repo: Repo, syncs: Sequence[Sync], tree: Tree, config: Config, prefix: str) -> None:
        self._repo, self._syncs, self._tree, self._config = repo, syncs, tree, config
        # A commit of upstream's, with its files where the fork has them.
        self._placed = cache(lambda commit: under_prefix(repo, commit, prefix))
        self._blobs = Blobs(repo)
        self._times_declined = cache(self._count_declined)
        self._files_by_folder = cache(self._list_by_folder)

    @cached_property
    def _latest(self) -> Tree:
        """Upstream's files at the last sync. What it did after that is for the next sync to bring."""
        return list_tree(self._repo, self._placed(self._syncs[0].upstream))

    def apply(self, outcome: Outcome) -> Outcome:
        loss = outcome.loss
        if self._is_declined(outcome):
            return with_successor(outcome, Successor("declined"))
        # The loss has upstream's file as it was merged, which may be rewritten or in another folder.
        then = find_entry(self._repo, self._placed(outcome.sync.upstream), loss.path)
        latest = self._latest.get(loss.path) or self._latest.get(outcome.path)
        if then is None or then == latest:
            return outcome
        if latest is None:
            return with_successor(outcome, Successor("withdrawn"))
        if loss.result is None:
            return outcome
        return self._without_withdrawn(outcome, then, latest)

    def _without_withdrawn(self, outcome: Outcome, then: Entry, latest: Entry) -> Outcome:
        old, new = self._blobs.read(then), self._blobs.read(latest)
        if old is None or new is None:
            return outcome
        before, after = LiveText(outcome.path, old), LiveText(outcome.path, new)
        absences = [item for item in outcome.absences if not has_text(before, item.lost.lines, beyond=after)]
        return keeping(outcome, absences, Successor("withdrawn"))

    def _is_declined(self, outcome: Outcome) -> bool:
        loss = outcome.loss
        rule = standing_rule(self._config, [loss.path, outcome.path])
        if rule and rule.answer in ("fork", "keep-out"):
            return True
        if loss.result is None and self._is_kept_out(outcome):
            return True
        return loss.result == loss.other and self._times_declined(loss.path) >= _HABIT

    def _count_declined(self, path: str) -> int:
        """In how many syncs running, up to the last, upstream changed the file and the fork's stayed as it was."""
        places = []
        for sync in self._syncs:
            versions = (self._placed(sync.base), sync.fork, self._placed(sync.upstream), sync.result)
            places += [(version, path) for version in versions]
        oids = iter(look_up(self._repo, places))
        times = 0
        for base, fork, upstream, result in zip(oids, oids, oids, oids, strict=True):
            if upstream in (base, fork):
                continue
            if result != fork:
                break
            times += 1
        return times

    def _is_kept_out(self, outcome: Outcome) -> bool:
        """Whether the fork lacks most of what upstream had in the file's folder before, as with its CI or its docs."""
        earlier = self._files_by_folder(self._placed(outcome.sync.base))
        for folder in reversed(folders(outcome.loss.path)):
            paths = [path for path in earlier.get(folder, ()) if path in self._latest]
            if paths:
                return 2 * len([path for path in paths if path in self._tree]) < len(paths)
        return False

    def _list_by_folder(self, commit: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in list_tree(self._repo, commit):
            for folder in folders(path):
                found[folder].append(path)
        return found
