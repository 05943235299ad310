"""The fork's copies of upstream's files, which upstream's changes do not reach."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from merge_system.plugin import FileChange, Finding, ScanContext, is_binary, merge_lines

_MIN_LINES = 5
# A line that many of the fork's files have, such as a licence's, points to none of them.
_MAX_HOLDERS = 8


def _telling(content: bytes | None) -> set[bytes]:
    lines = [] if content is None or is_binary(content) else content.split(b"\n")
    return {line for line in map(bytes.strip, lines) if len(line) > 8}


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
    context.blobs.prefetch(context.result[path] for path in added)
    copies = {path: _telling(context.blobs.read(context.result[path])) for path in added}
    holders = defaultdict(list)
    for path, lines in copies.items():
        for line in lines:
            holders[line].append(path)
    telling = {line for line, paths in holders.items() if len(paths) <= _MAX_HOLDERS}
    by_oid = {entry.oid: change for entry, change in originals.items()}
    best: dict[str, tuple[float, FileChange]] = {}
    for oid, content in context.blobs.stream(originals):
        if len(common := telling.intersection(map(bytes.strip, (content or b"").split(b"\n")))) < _MIN_LINES:
            continue
        lines = _telling(content)
        for path, shared in Counter(path for line in common for path in holders[line]).items():
            share = len(lines & copies[path]) / max(len(lines), len(copies[path]) * 0.75)
            if shared >= _MIN_LINES and share >= 0.6 and share > best.get(path, (0,))[0]:
                best[path] = share, by_oid[oid]
    context.blobs.prefetch(entry for _, change in best.values() for entry in (change.base, change.upstream))
    for path, (_, change) in sorted(best.items()):
        old, new, copy = (context.blobs.read(e) or b"" for e in (change.base, change.upstream, context.result[path]))
        before, after, own = (set(filter(None, map(bytes.strip, text.split(b"\n")))) for text in (old, new, copy))
        if after - before - own or (before - after) & own:
            message = f"this is the fork's copy of {change.path}, and it lacks what upstream changed there"
            cause = "Upstream changed files of which the fork keeps copies"
            yield Finding(
                path, message, "warning", key=change.path, cause=cause, mend=partial(_patched, old, copy, new)
            )


def _patched(old: bytes, copy: bytes, new: bytes) -> bytes:
    """Where the copy has gone its own way, the patch shows both texts between conflict markers."""
    return merge_lines(old, copy, new).render()
