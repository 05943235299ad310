"""A better base for one file, where the sides have taken changes from each other."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from merge_system.git.history import Touch
from merge_system.git.objects import Blobs, Entry
from merge_system.plan.base_claims import MAX_VERSIONS, Claim, Timeline
from merge_system.plan.containment import Containment, TextInFile
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.resolution import Step
from merge_system.text.diff import line_hunks, split_lines
from merge_system.text.diff3 import changed_stretches

_MAX_TRIED = 8


class BetterBase(NamedTuple):
    content: bytes
    steps: tuple[Step, ...]


def read_touches(survey: Survey, changes: Sequence[FileChange]) -> Mapping[Side, Mapping[str, list[Touch]]]:
    names = {name for change in changes for name in change.names}
    with ThreadPoolExecutor() as pool:
        return dict(zip(SIDES, pool.map(lambda side: survey.history[side].touches(names), SIDES), strict=True))


class FileHistories:
    """Each side's versions of some conflicted files since the base, newest first."""

    def __init__(
        self, blobs: Blobs, touches: Mapping[Side, Mapping[str, list[Touch]]], changes: Sequence[FileChange]
    ) -> None:
        self._blobs, self._touches = blobs, touches
        self._versions: dict[tuple[str, Side], list[Entry]] = {}
        for side in SIDES:
            for change in changes:
                made = (touch.new for name in change.names for touch in touches[side][name] if touch.new)
                self._versions[change.path, side] = list(dict.fromkeys(made))
        # Old versions are many and are needed once, so they stay out of the cache of blobs.
        self._texts = dict(blobs.stream(e for made in self._versions.values() for e in made[:MAX_VERSIONS]))

    def _contents(self, change: FileChange, side: Side) -> list[bytes]:
        earlier = (entry for entry in self._versions[change.path, side][:MAX_VERSIONS] if entry != change.entry(side))
        return [content for entry in earlier if (content := self._texts.get(entry.oid))]

    def shared_version(self, change: FileChange) -> Entry | None:
        """The newest version that both sides have had. Going back to the base's does not count."""
        theirs = {entry.oid for entry in (*self._versions[change.path, "upstream"], change.upstream) if entry}
        for entry in (change.fork, *self._versions[change.path, "fork"]):
            if entry and entry.oid in theirs and entry != change.base:
                return entry
        return None

    def _timeline(self, change: FileChange, side: Side, tip: bytes, base: bytes) -> Timeline:
        def text(entry: Entry | None) -> bytes:
            return base if entry == change.base else (entry and self._texts.get(entry.oid)) or b""

        made = (touch for name in change.names for touch in self._touches[side][name][:MAX_VERSIONS])
        return Timeline(tip, [(text(touch.old), text(touch.new)) for touch in made])

    def better_base(self, change: FileChange, texts: Mapping[Side, bytes], base: bytes) -> BetterBase | None:
        steps = []
        timelines = {side: self._timeline(change, side, texts[side], base) for side in SIDES}
        shared = self.shared_version(change)
        if shared and (content := self._texts.get(shared.oid) or self._blobs.read(shared)) is not None:
            claim = Claim(base, content)
            standing = set(claim.changes)
            for timeline in timelines.values():
                standing -= claim.withdrawn_by(timeline, standing)
            if standing:
                base = claim.base_with(standing)
                steps.append(Step("shared-version"))
        containment = Containment(change.path)
        for side in SIDES[::-1]:
            if versions := self._contents(change, side):
                base = _advance(containment, base, timelines[side], texts[other(side)], reversed(versions), steps)
        return BetterBase(base, tuple(steps)) if steps else None

    def closest_version(self, change: FileChange, fork: bytes, base: bytes) -> bytes | None:
        """The earlier upstream version that the fork's file differs from least, if less than from the base."""
        own = set(fork.split(b"\n"))

        def distance(text: bytes) -> int:
            lines = set(text.split(b"\n"))
            return len(lines) - 2 * len(own & lines)

        earlier = self._contents(change, "upstream")
        closest = min((base, *earlier), key=distance) if earlier else base
        return None if closest == base else closest


def _conflicts(base: bytes, one: bytes, another: bytes) -> list[tuple[slice, list[bytes]]]:
    """Each conflict's place in the base, and the lines that `another` alone has there."""
    found = []
    base_lines, own_lines, other_lines = map(split_lines, (base, one, another))
    for part in changed_stretches(line_hunks(base, one), line_hunks(base, another)):
        old, ours, theirs = base_lines[part.base], own_lines[part.fork], other_lines[part.upstream]
        if old != ours != theirs != old:
            found.append((part.base, [line for line in set(theirs).difference(old) if len(line.strip()) > 3]))
    return found


def _advance(
    containment: Containment, base: bytes, giver: Timeline, taker: bytes, versions: Iterable[bytes], steps: list[Step]
) -> bytes:
    """Within conflicts, move the base on by each change in the giver's `versions` that the taker has too."""
    old, theirs = split_lines(base), split_lines(taker)
    taken = line_hunks(base, taker)
    conflicts = _conflicts(base, giver.tip, taker)
    contested = {index for place, _ in conflicts for index in range(place.start, place.stop + 1)}
    moved_on: set[int] = set()
    adopted: dict[int, tuple[int, list[bytes]]] = {}
    for version in _candidates(versions, {line for _, added in conflicts for line in added}):
        if contested <= moved_on:
            break
        claim, lines = Claim(base, version), split_lines(version)
        held = []
        for part in changed_stretches(claim.changes, taken):
            place = range(part.base.start, part.base.stop + 1)
            if contested.isdisjoint(place) or not moved_on.isdisjoint(place):
                continue
            texts = map(b"".join, (old[part.base], lines[part.fork], theirs[part.upstream]))
            if containment.holds(*map(TextInFile, (base, version, taker), texts)):
                held.append((part, place))
        changes = {change for change in claim.changes if any(change.old_start in place for _, place in held)}
        withdrawn = {change.old_start for change in claim.withdrawn_by(giver, changes)}
        for part, place in held:
            if withdrawn.isdisjoint(place) and moved_on.isdisjoint(place):
                steps.append(Step("picked", part.upstream.start + 1))
                adopted[part.base.start] = part.base.stop, lines[part.fork]
                moved_on.update(place)
    for start, (stop, lines) in sorted(adopted.items(), reverse=True):
        old[start:stop] = lines
    return b"".join(old)


def _candidates(versions: Iterable[bytes], wanted: set[bytes]) -> list[bytes]:
    """The `versions` that have `wanted` lines. The newest says the most, so it comes first."""
    if not wanted:
        return []
    # Of the versions that have the same wanted lines, the oldest will do.
    by_lines: dict[frozenset[bytes], bytes] = {}
    for version in versions:
        by_lines.setdefault(frozenset(wanted.intersection(split_lines(version))), version)
    by_lines.pop(frozenset(), None)
    return list(by_lines.values())[::-1][:_MAX_TRIED]
