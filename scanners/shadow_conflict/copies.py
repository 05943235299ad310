"""The fork's copies of upstream's files, which upstream's changes do not reach."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from itertools import chain

from merge_system.git.objects import Blobs, Tree
from merge_system.plugin import Entry, FileChange, Finding, Repair, ScanContext
from merge_system.scan.account.memo import digest, once
from merge_system.scan.fixes.ports import as_in_copy, port_change
from merge_system.text.diff import is_binary

_MIN_LINES = 5
_MIN_SHARE = 0.6
# A line that many of the fork's files have, such as a licence's, points to none of them.
_MAX_HOLDERS = 8


def _lines(content: bytes | None) -> set[bytes]:
    return set() if content is None or is_binary(content) else set(map(bytes.strip, content.split(b"\n")))


def _long_lines(lines: set[bytes]) -> set[bytes]:
    return {line for line in lines if len(line) > 8}


def stale_copies(context: ScanContext) -> Iterator[Finding]:
    added = {}
    for path in once(context, "added by the fork", partial(_added_by_fork, context)):
        if path in context.result and path not in context.undecided:
            added[path] = context.result[path]
    for path, original in once(context, "stale copies", partial(_find_stale, context, added), digest(added)):
        yield Finding(
            path,
            f"this is the fork's copy of {original}, and it lacks what upstream changed there",
            "warning",
            key=original,
            cause="Upstream changed files of which the fork keeps copies",
            fix=partial(_port, context.blobs, path, added[path], context.changes[original]),
            related=(original,),
        )


def _added_by_fork(context: ScanContext) -> list[str]:
    return [path for path, change in context.changes.items() if change.sub_kind == "added_by_fork"]


def _find_stale(context: ScanContext, added: Tree) -> list[tuple[str, str]]:
    """The paths of each such copy and its original."""
    originals = _changed_by_upstream(context, set(map(_suffix, added)))
    if not originals:
        return []
    best = _likeliest_originals(context, added, originals)
    context.blobs.prefetch(entry for change in best.values() for entry in (change.base, change.upstream))
    stale = []
    for path, change in sorted(best.items()):
        old, new, copy = map(context.blobs.content, (change.base, change.upstream, added[path]))
        if _lacks_change(copy, old, new) and _lacks_change(copy, *as_in_copy(old, new, copy)):
            stale.append((path, change.path))
    return stale


def _port(blobs: Blobs, path: str, copy: Entry, original: FileChange) -> Repair | None:
    return port_change(path, original.path, *map(blobs.content, (original.base, copy, original.upstream)))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]


def _changed_by_upstream(context: ScanContext, suffixes: Collection[str]) -> dict[Entry, FileChange]:
    """The files with one of `suffixes` whose text upstream changed, by their version in the base."""
    if not suffixes:
        return {}
    found = {}
    for change in context.changes.values():
        if not (change.base and change.upstream) or change.upstream.oid == change.base.oid:
            continue
        if _suffix(change.path) in suffixes:
            found[change.base] = change
    return found


def _lacks_change(copy: bytes, old: bytes, new: bytes) -> bool:
    own, before, after = (set(map(bytes.strip, text.split(b"\n"))) - {b""} for text in (copy, old, new))
    added, removed = after - before, before - after
    return not added <= own or not removed.isdisjoint(own)


def _likeliest_originals(
    context: ScanContext, added: Tree, originals: Mapping[Entry, FileChange]
) -> dict[str, FileChange]:
    """For each added file, the original with which it shares most lines, if they share enough.

    Few lines are shared at all, so whole sets are compared first, and only the shared lines are looked at.
    """
    context.blobs.prefetch(added.values())
    copies = {path: _lines(context.blobs.read(entry)) for path, entry in added.items()}
    in_any_copy = set().union(*copies.values())
    by_oid = {entry.oid: change for entry, change in originals.items()}
    candidates = []
    for oid, content in context.blobs.stream(originals):
        lines = _lines(content)
        common = _long_lines(lines & in_any_copy)
        if len(common) < _MIN_LINES:
            continue
        size = len(_long_lines(lines))
        if len(common) / size >= _MIN_SHARE:
            candidates.append((by_oid[oid], common, size))
    wanted = set().union(*(common for _, common, _ in candidates))
    holders = defaultdict(list)
    for path, lines in copies.items():
        for line in lines & wanted:
            holders[line].append(path)
    size_of = cache(lambda path: len(_long_lines(copies[path])))
    best: dict[str, tuple[float, FileChange]] = {}
    for change, common, size in candidates:
        rare = (holders[line] for line in common if len(holders[line]) <= _MAX_HOLDERS)
        for path, shared in Counter(chain.from_iterable(rare)).items():
            if shared >= _MIN_LINES:
                share = len(common & copies[path]) / max(size, size_of(path) * 0.75)
                if share >= _MIN_SHARE and share > best.get(path, (0,))[0]:
                    best[path] = share, change
    return {path: change for path, (_, change) in best.items()}
