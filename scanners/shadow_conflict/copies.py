"""The fork's copies of upstream's files, which upstream's changes do not reach."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from itertools import chain
from pathlib import PurePosixPath

from merge_system.plugin import Entry, FileChange, Finding, ScanContext
from merge_system.text.diff import is_binary
from merge_system.text.draft import merge_lines

_MIN_LINES = 5
# A line that many of the fork's files have, such as a licence's, points to none of them.
_MAX_HOLDERS = 8


def _lines(content: bytes | None) -> set[bytes]:
    return set() if content is None or is_binary(content) else set(map(bytes.strip, content.split(b"\n")))


def _telling(lines: set[bytes]) -> set[bytes]:
    return {line for line in lines if len(line) > 8}


def stale_copies(context: ScanContext) -> Iterator[Finding]:
    changes = context.changes.values()
    added = {
        c.path: c
        for c in changes
        if c.sub_kind == "added_by_fork" and c.path in context.result and c.path not in context.undecided
    }
    suffixes = {PurePosixPath(path).suffix for path in added}
    originals = {
        c.base: c
        for c in changes
        if c.base and c.upstream and c.upstream.oid != c.base.oid and added and PurePosixPath(c.path).suffix in suffixes
    }
    if not originals:
        return
    best = _likeliest_originals(context, added, originals)
    context.blobs.prefetch(entry for change in best.values() for entry in (change.base, change.upstream))
    for path, change in sorted(best.items()):
        old, new, copy = (context.blobs.read(e) or b"" for e in (change.base, change.upstream, context.result[path]))
        before, after, own = (set(filter(None, map(bytes.strip, text.split(b"\n")))) for text in (old, new, copy))
        if after - before - own or (before - after) & own:
            message = f"this is the fork's copy of {change.path}, and it lacks what upstream changed there"
            cause = "Upstream changed files of which the fork keeps copies"
            yield Finding(
                path,
                message,
                "warning",
                key=change.path,
                cause=cause,
                fix=partial(_patched, old, copy, new),
                related=(change.path,),
            )


def _likeliest_originals(
    context: ScanContext, added: Collection[str], originals: Mapping[Entry, FileChange]
) -> dict[str, FileChange]:
    """Few lines are shared at all, so whole sets are compared first, and only the shared lines are looked at."""
    context.blobs.prefetch(context.result[path] for path in added)
    copies = {path: _lines(context.blobs.read(context.result[path])) for path in added}
    in_any_copy = set().union(*copies.values())
    by_oid = {entry.oid: change for entry, change in originals.items()}
    candidates = []
    for oid, content in context.blobs.stream(originals):
        if len(common := _telling((lines := _lines(content)) & in_any_copy)) >= _MIN_LINES:
            candidates.append((by_oid[oid], common, len(_telling(lines))))
    wanted = set().union(*(common for _, common, _ in candidates))
    holders = defaultdict(list)
    for path, lines in copies.items():
        for line in lines & wanted:
            holders[line].append(path)
    size_of = cache(lambda path: len(_telling(copies[path])))
    best: dict[str, tuple[float, FileChange]] = {}
    for change, common, size in candidates:
        rare = (paths for line in common if len(paths := holders[line]) <= _MAX_HOLDERS)
        for path, shared in Counter(chain.from_iterable(rare)).items():
            if shared >= _MIN_LINES:
                share = len(common & copies[path]) / max(size, size_of(path) * 0.75)
                if share >= 0.6 and share > best.get(path, (0,))[0]:
                    best[path] = share, change
    return {path: change for path, (_, change) in best.items()}


def _patched(old: bytes, copy: bytes, new: bytes) -> bytes:
    """Where the copy has gone its own way, this has conflict markers, and so no patch is offered."""
    return merge_lines(old, copy, new).render()
