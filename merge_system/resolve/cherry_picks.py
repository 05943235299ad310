"""A better base for one file, where the sides have taken changes from each other.

`plan/base_claims.py` confirms each change that goes into that base.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from merge_system.git.history import Touch
from merge_system.git.objects import Blobs, Entry
from merge_system.plan.base_claims import MAX_VERSIONS, Claim, Timeline
from merge_system.plan.containment import Containment, TextInFile
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.resolution import Step
from merge_system.text.diff import file_lines, line_hunks, split_lines
from merge_system.text.diff3 import Stretch, changed_stretches
from merge_system.text.draft import Region, pick
from merge_system.text.line_sets import LineSet

FileTouches = Mapping[Side, Sequence[Sequence[Touch]]]
"""Each side's commits to one file, under each of its names."""

_MAX_TRIED = 8


class BetterBase(NamedTuple):
    content: bytes
    steps: tuple[Step, ...]


def read_touches(survey: Survey, changes: Sequence[FileChange]) -> dict[str, FileTouches]:
    """By each file's path."""
    names = {name for change in changes for name in change.names}
    with ThreadPoolExecutor() as pool:
        reading = {side: pool.submit(survey.history[side].touches, names) for side in SIDES}
    touches = {side: future.result() for side, future in reading.items()}
    versions = (dict.fromkeys(touch.new for touch in made) for side in SIDES for made in touches[side].values())
    survey.blobs.fetch(entry for of_file in versions for entry in list(of_file)[:MAX_VERSIONS])
    found: dict[str, FileTouches] = {}
    for change in changes:
        found[change.path] = {side: [touches[side][name] for name in change.names] for side in SIDES}
    return found


class FileHistory:
    """Each side's versions of a conflicted file since the base, newest first."""

    def __init__(self, blobs: Blobs, change: FileChange, touches: FileTouches) -> None:
        self._blobs = blobs
        self._change = change
        self._touches = touches
        self._versions: dict[Side, list[Entry]] = {}
        wanted: list[Entry] = []
        for side in SIDES:
            made = (touch.new for named in touches[side] for touch in named if touch.new)
            self._versions[side] = list(dict.fromkeys(made))
            wanted += self._versions[side][:MAX_VERSIONS]
        # Old versions are many and are needed once, so they stay out of the cache of blobs.
        self._texts = dict(blobs.stream(wanted))

    def _earlier_contents(self, side: Side) -> list[bytes]:
        contents = []
        for entry in self._versions[side][:MAX_VERSIONS]:
            content = self._texts.get(entry.oid)
            if content and entry != self._change.entry(side):
                contents.append(content)
        return contents

    def _shared_version(self) -> Entry | None:
        """The newest version that both sides have had. Going back to the base's does not count."""
        theirs = {entry.oid for entry in (*self._versions["upstream"], self._change.upstream) if entry}
        for entry in (self._change.fork, *self._versions["fork"]):
            if entry and entry.oid in theirs and entry != self._change.base:
                return entry
        return None

    def _timeline(self, side: Side, tip: bytes, base: bytes) -> Timeline:
        def text(entry: Entry | None) -> bytes:
            if entry == self._change.base:
                return base
            if entry is None:
                return b""
            return self._texts.get(entry.oid) or b""

        made = (touch for named in self._touches[side] for touch in named[:MAX_VERSIONS])
        return Timeline(tip, [(text(touch.old), text(touch.new)) for touch in made])

    def better_base(self, texts: Mapping[Side, bytes], base: bytes) -> BetterBase | None:
        """`base`, moved on to a version that both sides had, and then by each change that one took from the other."""
        steps = []
        timelines = {side: self._timeline(side, texts[side], base) for side in SIDES}
        shared = self._base_with_shared_changes(base, timelines.values())
        if shared is not None:
            base = shared
            steps.append(Step("shared-version"))
        containment = Containment(self._change.path)
        for giver in reversed(SIDES):
            versions = self._earlier_contents(giver)
            if not versions:
                continue
            picks = _Picks(containment, base, timelines[giver], taker=texts[other(giver)])
            picks.search(reversed(versions))
            base = picks.advanced_base()
            steps += picks.steps
        return BetterBase(base, tuple(steps)) if steps else None

    def _base_with_shared_changes(self, base: bytes, timelines: Iterable[Timeline]) -> bytes | None:
        """`base` with those changes of the shared version that neither side has taken back. None without any."""
        shared = self._shared_version()
        if shared is None:
            return None
        content = self._texts.get(shared.oid) or self._blobs.read(shared)
        if content is None:
            return None
        claim = Claim(base, content)
        standing = set(claim.changes)
        for timeline in timelines:
            standing -= claim.withdrawn_by(timeline, standing)
        return claim.base_with(standing) if standing else None

    def closest_version(self, fork: bytes, base: bytes) -> bytes | None:
        """The earlier upstream version that the fork's file differs from least, if less than from the base."""
        earlier = self._earlier_contents("upstream")
        if not earlier:
            return None
        distances = list(_distances(fork, [base, *earlier]))
        closest = [base, *earlier][distances.index(min(distances))]
        return None if closest == base else closest


def _distances(own: bytes, versions: Iterable[bytes]) -> Iterator[int]:
    """For each version, how many distinct lines only it or only `own` has."""
    # With a further line end, a last line that has none is still the same line.
    differing = set(split_lines(own + b"\n"))
    lines = LineSet()
    for version in versions:
        went, came = lines.move_to(version + b"\n")
        differing ^= went | came
        yield len(differing)


class _Picks:
    """Within conflicts, the changes from the giver's earlier versions that the taker has too.

    In each `Stretch` here, `fork` is the giver's part and `upstream` the taker's, whichever sides they are.
    """

    def __init__(self, containment: Containment, base: bytes, giver: Timeline, taker: bytes) -> None:
        self._containment = containment
        self._base, self._base_lines = base, file_lines(base)
        self._taker, self._taker_lines = taker, file_lines(taker)
        self._giver = giver
        self._taker_changes = line_hunks(base, taker)
        self._contested, self._wanted_lines = self._read_conflicts()
        self._covered: set[int] = set()
        self._found: list[tuple[slice, Sequence[bytes]]] = []
        self.steps: list[Step] = []

    def _read_conflicts(self) -> tuple[set[int], set[bytes]]:
        """The base's line numbers that are in conflict, and the lines that the taker added there."""
        contested: set[int] = set()
        added: set[bytes] = set()
        giver_lines = file_lines(self._giver.tip)
        for part in changed_stretches(line_hunks(self._base, self._giver.tip), self._taker_changes):
            if isinstance(pick(*self._texts(part, giver_lines)), Region):
                contested.update(_place(part))
                added |= set(self._taker_lines[part.upstream]) - set(self._base_lines[part.base])
        # A very short line, such as a bracket, is in any version by chance.
        return contested, {line for line in added if len(line.strip()) > 3}

    def _texts(self, part: Stretch, giver_lines: Sequence[bytes]) -> tuple[bytes, bytes, bytes]:
        """The stretch in the base, in the giver's version and in the taker."""
        base = b"".join(self._base_lines[part.base])
        return base, b"".join(giver_lines[part.fork]), b"".join(self._taker_lines[part.upstream])

    def search(self, versions: Iterable[bytes]) -> None:
        """`versions` has the oldest first."""
        for version in _candidates(versions, self._wanted_lines):
            if self._contested <= self._covered:
                break
            self._take_from(version)

    def _take_from(self, version: bytes) -> None:
        claim, lines = Claim(self._base, version), file_lines(version)
        parts = changed_stretches(claim.changes, self._taker_changes)
        held = [part for part in parts if self._is_open(part) and self._taker_holds(part, version, lines)]
        if not held:
            return
        held_places = {index for part in held for index in _place(part)}
        changes = {change for change in claim.changes if change.old_start in held_places}
        withdrawn = {change.old_start for change in claim.withdrawn_by(self._giver, changes)}
        for part in held:
            if withdrawn.isdisjoint(_place(part)) and self._is_open(part):
                self.steps.append(Step("picked", part.upstream.start + 1))
                self._found.append((part.base, lines[part.fork]))
                self._covered.update(_place(part))

    def _is_open(self, part: Stretch) -> bool:
        """Whether it touches a conflict, and no place for which a pick has been found."""
        return not self._contested.isdisjoint(_place(part)) and self._covered.isdisjoint(_place(part))

    def _taker_holds(self, part: Stretch, version: bytes, lines: Sequence[bytes]) -> bool:
        base, given, taken = self._texts(part, lines)
        return self._containment.holds(
            TextInFile(self._base, base), TextInFile(version, given), TextInFile(self._taker, taken)
        )

    def advanced_base(self) -> bytes:
        lines = list(self._base_lines)
        for place, new in sorted(self._found, key=lambda found: found[0].start, reverse=True):
            lines[place] = new
        return b"".join(lines)


def _place(part: Stretch) -> range:
    """Its line numbers in the base, and the next one, so that an insertion has a place too."""
    return range(part.base.start, part.base.stop + 1)


def _candidates(versions: Iterable[bytes], wanted: set[bytes]) -> list[bytes]:
    """The `versions` that have `wanted` lines. The newest says the most, so it comes first."""
    if not wanted:
        return []
    # Of the versions that have the same wanted lines, the oldest will do.
    by_lines: dict[frozenset[bytes], bytes] = {}
    lines = LineSet()
    present: frozenset[bytes] = frozenset()
    for version in versions:
        went, came = lines.move_to(version)
        present = (present - went) | (came & wanted)
        by_lines.setdefault(present, version)
    by_lines.pop(frozenset(), None)
    newest_first = list(reversed(by_lines.values()))
    return newest_first[:_MAX_TRIED]
