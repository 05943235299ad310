"""A better base for one file, where the sides have taken changes from each other."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from merge_system.git.history import Touch
from merge_system.git.objects import Blobs, Entry
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.regions import holds_change
from merge_system.resolve.resolution import Step
from merge_system.text.diff import Hunk, hunks, split_lines
from merge_system.text.diff3 import align_hunks

_MAX_VERSIONS = 40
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
        self._blobs = blobs
        self._versions: dict[tuple[str, Side], list[Entry]] = {}
        for side in SIDES:
            for change in changes:
                made = (touch.new for name in change.names for touch in touches[side][name] if touch.new)
                self._versions[change.path, side] = list(dict.fromkeys(made))
        # Old versions are many and are needed once, so they stay out of the cache of blobs.
        self._texts = dict(blobs.stream(e for made in self._versions.values() for e in made[:_MAX_VERSIONS]))

    def _contents(self, change: FileChange, side: Side) -> list[bytes]:
        earlier = (entry for entry in self._versions[change.path, side][:_MAX_VERSIONS] if entry != change.entry(side))
        return [content for entry in earlier if (content := self._texts.get(entry.oid))]

    def shared_version(self, change: FileChange) -> Entry | None:
        """The newest version that both sides have had. Going back to the base's does not count."""
        theirs = {entry.oid for entry in (*self._versions[change.path, "upstream"], change.upstream) if entry}
        for entry in (change.fork, *self._versions[change.path, "fork"]):
            if entry and entry.oid in theirs and entry != change.base:
                return entry
        return None

    def better_base(self, change: FileChange, texts: Mapping[Side, bytes], base: bytes) -> BetterBase | None:
        steps = []
        shared = self.shared_version(change)
        if shared and (content := self._texts.get(shared.oid) or self._blobs.read(shared)) is not None:
            base = content
            steps.append(Step("shared-version"))
        lines = split_lines(base)
        tips = {side: split_lines(text) for side, text in texts.items()}
        for side in SIDES[::-1]:
            if versions := self._contents(change, side):
                lines = _advance(lines, tips[side], tips[other(side)], reversed(versions), steps)
        return BetterBase(b"".join(lines), tuple(steps)) if steps else None

    def closest_version(self, change: FileChange, fork: bytes, base: bytes) -> bytes | None:
        """The earlier upstream version that the fork's file differs from least, if less than from the base."""
        own = set(fork.split(b"\n"))

        def distance(text: bytes) -> int:
            lines = set(text.split(b"\n"))
            return len(lines) - 2 * len(own & lines)

        earlier = self._contents(change, "upstream")
        closest = min((base, *earlier), key=distance) if earlier else base
        return None if closest == base else closest


def _conflicts(
    base: list[bytes], one: list[bytes], another: list[bytes], to_another: Sequence[Hunk]
) -> list[tuple[slice, list[bytes]]]:
    """Each conflict's place in the base, and the lines that `another` alone has there."""
    found = []
    for part in align_hunks(len(base), hunks(base, one), to_another):
        old, ours, theirs = base[part.base], one[part.fork], another[part.upstream]
        if part.changed and old != ours != theirs != old:
            found.append((part.base, [line for line in set(theirs).difference(old) if len(line.strip()) > 3]))
    return found


def _advance(
    base: list[bytes], giver: list[bytes], taker: list[bytes], versions: Iterable[bytes], steps: list[Step]
) -> list[bytes]:
    """Within conflicts, move the base on by each change in the giver's `versions` that the taker has too."""
    taken = hunks(base, taker)
    conflicts = _conflicts(base, giver, taker, taken)
    wanted = {line for _, added in conflicts for line in added}
    # Of the versions that have the same lines in common with the taker, the oldest will do.
    candidates: dict[frozenset[bytes], list[bytes]] = {}
    for lines in map(split_lines, versions) if wanted else ():
        candidates.setdefault(frozenset(wanted.intersection(lines)), lines)
    candidates.pop(frozenset(), None)
    contested = {index for place, _ in conflicts for index in range(place.start, place.stop + 1)}
    # The newest version that the taker has at a place says the most, so it is tried first.
    moved_on: set[int] = set()
    adopted: dict[int, tuple[int, list[bytes]]] = {}
    for lines in list(candidates.values())[::-1][:_MAX_TRIED]:
        for part in align_hunks(len(base), hunks(base, lines), taken) if contested - moved_on else ():
            place = range(part.base.start, part.base.stop + 1)
            is_open = part.changed and not contested.isdisjoint(place) and moved_on.isdisjoint(place)
            if is_open and holds_change(*map(b"".join, (base[part.base], lines[part.fork], taker[part.upstream]))):
                steps.append(Step("picked", part.upstream.start + 1))
                adopted[part.base.start] = part.base.stop, lines[part.fork]
                moved_on.update(place)
    advanced = list(base)
    for start, (stop, lines) in sorted(adopted.items(), reverse=True):
        advanced[start:stop] = lines
    return advanced
