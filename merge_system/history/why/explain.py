"""Why a line is there: who wrote it, which sync brought or settled it, and whether that still holds."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from merge_system.errors import InvalidDocument
from merge_system.git import history
from merge_system.git.blame import descendants
from merge_system.git.history import Commit
from merge_system.git.repo import Repo, decode
from merge_system.history.ledger.entries import RunHistory
from merge_system.history.why.decisions import Decided, from_ledger, from_trailers, lacks_versions
from merge_system.history.why.drift import local_drift, undone, upstream_drift
from merge_system.history.why.facts import Drift, Made, Side, Story, SyncEffect
from merge_system.history.why.file_texts import FileTexts
from merge_system.history.why.line_conflicts import LineConflict, LineConflictFinder
from merge_system.history.why.line_tracking import TrackedLine
from merge_system.history.why.location import LineLocation, find_place
from merge_system.history.why.origin import LineOrigin, before_copying, find_origin
from merge_system.history.why.past import Past, read_past
from merge_system.plan.syncs import Sync
from merge_system.text.display import count


def explain(repo: Repo, names: Sequence[str], line: int, upstream: str | None, revision: str | None) -> Story:
    """`names` are the files that the path may mean. Without `revision`, `line` counts in the working file."""
    tip = repo.commit("HEAD" if revision is None else revision)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read_past, repo, tip, upstream)
        place = find_place(repo, tip, names, line, working=revision is None and not repo.bare)
        if place.stored is None:
            return _uncommitted(repo, place)
        versions = FileTexts(repo, place.stored_path)
        origin = find_origin(repo, versions, tip, place.stored_path, place.stored)
        past = reading.result()
        if past.copy and place.stored_path.startswith(past.copy.prefix):
            versions.add_name(place.stored_path.removeprefix(past.copy.prefix))
            origin = before_copying(repo, versions, past, origin)
        elif past.copy:
            # Outside the folder that holds upstream, a file of the same name is another file.
            past = past._replace(syncs=(), copy=replace(past.copy, bases=(past.upstream,)))
        # The other thread gets its own texts.
        ahead = FileTexts(repo, place.stored_path)
        for name in versions.names:
            ahead.add_name(name)
        unmerged = pool.submit(list, upstream_drift(repo, past, ahead, place.stored))
        line_history = _LineHistory(repo, past, versions, origin, place.stored)
        arrived, settled = line_history.arrival(), line_history.last_line_conflict()
        if arrived and not settled and arrived.was_contested:
            settled = arrived
        drift = (*line_history.drift(settled or arrived, place.seen), *unmerged.result())
    effects = {
        line_conflict.sync.result: line_history.effect_of(line_conflict)
        for line_conflict in (arrived, settled)
        if line_conflict
    }
    return Story(
        place.path,
        line,
        decode(place.seen.line),
        line_history.side,
        upstream=past.upstream,
        written=Made.by(origin.commit),
        written_path=origin.place.path,
        written_line=origin.place.line,
        arrived=effects[arrived.sync.result] if arrived else None,
        settled=effects[settled.sync.result] if settled else None,
        restored=origin.restored,
        holds=not drift,
        drift=drift,
        notes=line_history.caveats(),
    )


def _uncommitted(repo: Repo, place: LineLocation) -> Story:
    notes = []
    if earlier := place.seen.edited_in(place.text):
        notes.append(f"It replaces {place.stored_path}:{earlier.number} of HEAD, which `--rev HEAD` explains.")
    if repo.find_commit("MERGE_HEAD"):
        notes.append("A merge is in progress, which may have brought it. `merge status` shows what is open.")
    return Story(place.path, place.seen.number, decode(place.seen.line), "uncommitted", notes=tuple(notes))


class _LineHistory:
    """One committed line, whose writer is known, against the fork's syncs."""

    def __init__(self, repo: Repo, past: Past, versions: FileTexts, origin: LineOrigin, tracked: TrackedLine) -> None:
        self._repo = repo
        self._past = past
        self._versions = versions
        self._origin = origin
        self._tracked = tracked
        self._conflicts = LineConflictFinder(repo, versions, trusts_git_base=not past.marked)
        self._notes: list[str] = []
        written = origin.commit.oid
        if written in past.own:
            self._commits_with_line = past.descendants_of(written)
            self._bringing_sync: Sync | None = None
        else:
            squashed = (sync.upstream for sync in past.syncs if sync.result in past.squashes)
            self._commits_with_line = descendants(repo, written, past.tip, *squashed)
            self._bringing_sync = self._find_bringing_sync(self._commits_with_line)

    def _find_bringing_sync(self, commits_with_line: Collection[str]) -> Sync | None:
        past, squashes = self._past, self._past.squashes
        if past.copy and past.syncs:
            first = past.syncs[-1]
            if first.base in commits_with_line and first.fork not in commits_with_line:
                return None  # The line came with the copy, before any sync.
        for sync in reversed(past.syncs):
            before = sync.base if sync.result in squashes else sync.fork
            if sync.upstream in commits_with_line and before not in commits_with_line:
                return past.redoing(sync)
        # A branch that was cut from upstream brings upstream's commits when it is merged.
        merge = past.first_on_main_line(commits_with_line)
        if merge is None:
            return None
        fork = past.own[merge][0]
        if fork in commits_with_line:
            return None
        branch = next(parent for parent in past.own[merge] if parent in commits_with_line)
        bases = history.merge_bases(self._repo, fork, branch)
        return Sync(bases[0] if bases else fork, fork, branch, merge)

    @property
    def side(self) -> Side:
        written = self._origin.commit.oid
        if self._origin.missing or (not self._origin.commit.parents and history.is_shallow(self._repo)):
            return "unknown"
        if written in self._past.own:
            return "merge" if any(sync.result == written for sync in self._past.syncs) else "fork"
        return "upstream" if self._bringing_sync or self._past.rebased_on else "base"

    def _as_written(self) -> TrackedLine:
        commit, path, line = self._origin.place
        return TrackedLine.of(self._versions.blob_at(commit, path), line)

    def arrival(self) -> LineConflict | None:
        """What happened to the line in the sync that brought or wrote it."""
        written = self._origin.commit.oid
        sync = self._bringing_sync or next((sync for sync in self._past.syncs if sync.result == written), None)
        if sync is None:
            return None
        text = self._versions.text(sync.result, like=self._past.tip)
        if found := self._tracked.find_in(text) or self._as_written().find_in(text):
            return self._conflicts.judge(sync, found)
        self._notes.append(f"The sync {sync.result[:10]} merged the line's commit, but left the line out.")
        return None

    def last_line_conflict(self) -> LineConflict | None:
        past, commits_with_line = self._past, self._commits_with_line
        since = [sync for sync in past.syncs if sync.result in commits_with_line or sync.upstream in commits_with_line]
        found = self._conflicts.last_line_conflict(since, self._tracked, past.tip)
        is_exhausted = found.line_conflict is None and not found.unexamined
        if is_exhausted and self.side == "fork" and self._origin.commit.parents:
            # The fork may have reworded a line that a sync had settled.
            written, parent = self._as_written(), self._origin.commit.parents[0]
            if earlier := written.edited_in(self._versions.text(parent)):
                older = [sync for sync in past.syncs if sync.result not in commits_with_line]
                found = self._conflicts.last_line_conflict(older, earlier, parent, through_edits=True)
        if found.unexamined:
            self._notes.append(f"The file's history is large: {count(found.unexamined, 'older sync')} not examined.")
        return found.line_conflict

    def drift(self, line_conflict: LineConflict | None, seen: TrackedLine) -> list[Drift]:
        if self._origin.restored:
            since = self._origin.restored.by.commit
        elif line_conflict:
            since = line_conflict.sync.result
        elif self._past.rebased_on and self.side == "upstream":
            since = self._past.rebased_on
        elif self.side == "base" and self._past.own and not self._past.copy:
            # What upstream did around the line before the fork began is no drift.
            since = self._past.syncs[-1].base if self._past.syncs else self._fork_point()
        else:
            since = self._origin.commit.oid if self._past.own else self._past.tip
        if line_conflict and since == line_conflict.sync.result:
            then = line_conflict.tracked
        else:
            then = self._tracked.find_in(self._versions.text(since)) or self._tracked
        found = list(local_drift(then, since, self._tracked, seen))
        if line_conflict:
            found += undone(self._past, line_conflict.sync.result)
        return found

    def _fork_point(self) -> str:
        oldest = self._past.first_on_main_line(self._past.own) or self._past.tip
        return next(iter(self._past.own[oldest]), oldest)

    def effect_of(self, line_conflict: LineConflict) -> SyncEffect:
        past, sync = self._past, line_conflict.sync
        merge = history.read_commit(self._repo, sync.result)
        run = past.ledger.run_of(sync.result) or past.ledger.run_between(sync.fork, sync.upstream)
        decided = self._decisions(run, merge, line_conflict)
        entry = past.first_on_main_line(past.descendants_of(sync.result))
        landed = Made.by(history.read_commit(self._repo, entry)) if entry and entry != sync.result else None
        run_id = run.run.id if run else None
        is_squash = sync.result in past.squashes
        return SyncEffect(
            Made.by(merge), sync.upstream, is_squash, landed, run_id, line_conflict.git, line_conflict.taken, *decided
        )

    def _decisions(self, run: RunHistory | None, merge: Commit, line_conflict: LineConflict) -> Decided:
        """From the ledger, and from the merge's trailers where the ledger does not have the answers."""
        in_ledger = Decided()
        if run:
            in_ledger = from_ledger(run, line_conflict, self._versions)
            # The ledger may know a run only from a later undo or waiver.
            has_answers = any(item.kind not in ("undo", "waive", "fix") for item in run.operations)
            if has_answers and not lacks_versions(run, self._versions):
                return in_ledger
        try:
            in_trailers = from_trailers(merge, line_conflict, self._versions)
        except InvalidDocument as error:
            self._notes.append(f"In {merge.oid[:10]}, {error}")
            return in_ledger
        if in_ledger.here or in_ledger.in_file:
            return Decided(in_trailers.here + in_ledger.here, in_ledger.in_file)
        return in_trailers

    def caveats(self) -> tuple[str, ...]:
        notes = [*self._notes, *self._past.ledger.skipped]
        if missing := self._origin.missing:
            notes.append(f"That commit squashed upstream's {missing[:10]}. Fetch upstream to see who wrote the line.")
        elif self.side == "unknown":
            notes.append("This clone's history ends at that commit. Run `git fetch --unshallow` to see further.")
        if base := self._past.rebased_on:
            notes.append(
                f"The fork is rebased on {base[:10]}. A rebase leaves no merge, so conflicts that it settled here "
                "are not shown, and a patch may have changed in it. `merge verify` judges the last one."
            )
        if self._past.is_guess:
            notes.append(f"Upstream was taken to be {self._past.upstream[:10]}. Name it with --upstream REF.")
        if self._versions.unreadable:
            notes.append("Some versions of the file are too large or not in this clone, so a sync may be missed.")
        return tuple(dict.fromkeys(notes))
