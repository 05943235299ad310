"""The versions that a lock file pins, and whether a merged one keeps those of both sides."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from merge_system.decide.lock_files.formats import read_packages
from merge_system.git.repo import decode

_COMMIT = re.compile(r"\b[0-9a-f]{40}\b")
_HOST = re.compile(r'[\w+]+://[^/"\s]*')
_UNUSED_PATCH = re.compile(r'^\[\[patch\.unused\]\]\r?\nname = "(.*)"', re.M)
_RELEASE = re.compile(r"v?\d{1,20}(?:\.\d{1,20})*")


class Pin(NamedTuple):
    version: str
    source: str = ""

    @property
    def release(self) -> tuple[int, ...]:
        """Empty for a version that has no plain order."""
        return tuple(map(int, self.version.lstrip("v").split("."))) if _RELEASE.fullmatch(self.version) else ()

    @property
    def hosts(self) -> set[str]:
        return set(_HOST.findall(self.source))


Pins = Mapping[str, set[Pin]]
"""By package."""


class Difference(NamedTuple):
    """The result lacks an `absent` package. A pin is `raised` to the other side's, or has `floated` to neither's."""

    kind: Literal["lost", "absent", "raised", "floated"]
    name: str
    said: str


def read_pins(path: str, content: bytes) -> Pins:
    """Empty for a file that cannot be read as a known format."""
    pins = defaultdict(set)
    for name, version, source in read_packages(path, content):
        pins[name].add(Pin(version, source))
    return dict(pins)


def lines_as_pins(content: bytes) -> Pins:
    """Where the format is not known, any line may be a pin."""
    return {"line": {Pin(f"`{line.strip()}`") for line in decode(content).splitlines()}}


def unused_patches(content: bytes) -> set[str]:
    """Cargo only warns when a version that a manifest asks for leaves a `[patch]` out of the build."""
    return set(_UNUSED_PATCH.findall(decode(content)))


def differences(base: Pins, own: Pins, other: Pins, result: Pins, *, is_fork: bool = False) -> Iterator[Difference]:
    """Where `result` departs from the side `own`, other than by a change that only the `other` side made.

    The command runs with the fork's settings, so only upstream's packages have a reason to come from elsewhere.
    """
    for name, pins in sorted(own.items()):
        before, theirs, now = (found.get(name, set()) for found in (base, other, result))
        dropped = before - pins
        is_lost = False
        for pin in sorted(pins - now - (before - theirs)):
            said = f"{name} {pin.version}".strip()
            # What both sides pin suits both manifests, so nothing calls for a newer version.
            may_rise = pin not in theirs and not _is_held_back(pin, pins - before, dropped)
            rivals = {new for new in now - pins if not is_fork or new.hosts == pin.hosts}
            if not now:
                yield Difference("absent", name, said)
            elif may_rise and (newer := _successor(pin, rivals)):
                yield Difference("raised" if newer in theirs else "floated", name, f"{said} (now {newer.version})")
            elif is_fork or not _is_mirrored(pin, before, now):
                is_lost = True
                if any(found.version == pin.version for found in now):
                    said += " from that source"
                yield Difference("lost", name, said)
        if not is_lost:
            # Of several versions of one package, a side may have moved every user of one to another.
            for pin in sorted(dropped & now):
                yield Difference("lost", name, f"removal of {name} {pin.version}")


def _successor(pin: Pin, candidates: set[Pin]) -> Pin | None:
    """A lock may hold several major versions of a package, so the pin's own is looked at first."""
    rivals = [found for found in candidates if found.release[:1] == pin.release[:1]] or candidates
    lowest = min(rivals, key=lambda found: found.release, default=None)
    return lowest if lowest and pin.release and lowest.release > pin.release else None


def _is_held_back(pin: Pin, added: set[Pin], dropped: set[Pin]) -> bool:
    """A side that lowered a version, or took it from another source, does not want a newer one."""
    return any(old.release >= pin.release and all(old.release >= new.release for new in added) for old in dropped)


def _is_mirrored(pin: Pin, before: set[Pin], now: set[Pin]) -> bool:
    """A version that is new to the lock is looked up in the fork's registry, whose address may differ."""
    if any(old.version == pin.version for old in before):
        return False
    commits = _COMMIT.findall(pin.source)
    return any(new.version == pin.version and _COMMIT.findall(new.source) == commits for new in now)
