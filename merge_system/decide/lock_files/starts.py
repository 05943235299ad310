"""Starts for a lock file's command that hold the pins of both sides, and that the tool must resolve anew."""

import re
from collections import defaultdict
from posixpath import basename

from merge_system.decide.lock_files.pins import read_pins
from merge_system.text.draft import Region

_SELF_MERGING = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml")
_TABLE = re.compile(rb"^(?=\[\[package\]\]|\[metadata\]|\[\[patch\.)", re.MULTILINE)
# Where a part begins, in the formats that are a flat list of packages.
_PARTS = dict.fromkeys(("Cargo.lock", "uv.lock", "poetry.lock", "pdm.lock"), _TABLE)
_PARTS["yarn.lock"] = re.compile(rb"^(?=[^\s#])", re.MULTILINE)
_PACKAGE = re.compile(rb"\[\[package\]\]|[^#\n]*@")


def from_both(path: str, base: bytes, fork: bytes, upstream: bytes) -> list[bytes]:
    name = basename(path)
    if name in _SELF_MERGING and base:
        # These tools merge the whole files that they find between conflict markers. npm prefers the first.
        return [Region(base, fork, upstream).marked(), Region(base, upstream, fork).marked()]
    if name not in _PARTS:
        return []
    # Poetry and PDM always resolve. The others must, because the project's own packages are left out.
    settings = (part for part in _PARTS[name].split(fork) if not _PACKAGE.match(part))
    start = b"".join((*settings, *_merged_packages(name, base, fork, upstream)))
    # Yarn 1 lists no own packages, but writes any file anew that has markers.
    return [Region(b"", start, start).marked() if b"# yarn lockfile v1" in fork else start]


def _merged_packages(name: str, base: bytes, fork: bytes, upstream: bytes) -> list[bytes]:
    """Each whole, from the side that changed it. None is removed: the tool drops what nothing needs."""
    before, ours, theirs = (_packages(name, content) for content in (base, fork, upstream))

    def newest(parts: bytes) -> tuple[int, ...]:
        return max(pin.release for pins in read_pins(name, parts).values() for pin in pins)

    for package, parts in theirs.items():
        if ours.get(package) in (None, before.get(package)):
            ours[package] = parts
        elif parts != before.get(package):
            ours[package] = max(ours[package], parts, key=newest)
    return list(ours.values())


def _packages(name: str, content: bytes) -> dict[str, bytes]:
    """The text of all versions of each."""
    found = defaultdict[str, bytes](bytes)
    for part in _PARTS[name].split(content):
        for package in read_pins(name, part):
            found[package] += part.rstrip() + b"\n\n"
    return dict(found)
