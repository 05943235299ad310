"""The fork's copies of upstream's files, which upstream's changes do not reach."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from itertools import chain
from pathlib import PurePosixPath

from merge_system.git.versions import file_versions
from merge_system.plugin import Entry, FileChange, Finding, ScanContext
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
    added = [path for path, change in context.changes.items() if _is_forks_new_file(context, change)]
    originals = _changed_by_upstream(context, {PurePosixPath(path).suffix for path in added})
    if not originals:
        return
    best = _likeliest_originals(context, added, originals)
    context.blobs.prefetch(entry for change in best.values() for entry in (change.base, change.upstream))
    for path, change in sorted(best.items()):
        versions = file_versions(context.blobs, change.versions, context.result[path])
        old, new, copy = versions.base.content, versions.upstream.content, versions.result.content
        if _lacks_change(copy, old, new) and _lacks_change(copy, *as_in_copy(old, new, copy)):
            message = f"this is the fork's copy of {change.path}, and it lacks what upstream changed there"
            cause = "Upstream changed files of which the fork keeps copies"
            yield Finding(
                path,
                message,
                "warning",
                key=change.path,
                cause=cause,
                fix=partial(port_change, path, change.path, old, copy, new),
                related=(change.path,),
            )


def _is_forks_new_file(context: ScanContext, change: FileChange) -> bool:
    return change.sub_kind == "added_by_fork" and change.path in context.result and change.path not in context.undecided


def _changed_by_upstream(context: ScanContext, suffixes: Collection[str]) -> dict[Entry, FileChange]:
    """The files with one of `suffixes` whose text upstream changed, by their version in the base."""
    if not suffixes:
        return {}
    found = {}
    for change in context.changes.values():
        if not (change.base and change.upstream) or change.upstream.oid == change.base.oid:
            continue
        if PurePosixPath(change.path).suffix in suffixes:
            found[change.base] = change
    return found


def _lacks_change(copy: bytes, old: bytes, new: bytes) -> bool:
    own, before, after = (set(map(bytes.strip, text.split(b"\n"))) - {b""} for text in (copy, old, new))
    added, removed = after - before, before - after
    return not added <= own or not removed.isdisjoint(own)


def _likeliest_originals(
    context: ScanContext, added: Collection[str], originals: Mapping[Entry, FileChange]
) -> dict[str, FileChange]:
    """For each added file, the original with which it shares most lines, if they share enough.

    Few lines are shared at all, so whole sets are compared first, and only the shared lines are looked at.
    """
    context.blobs.prefetch(context.result[path] for path in added)
    copies = {path: _lines(context.blobs.read(context.result[path])) for path in added}
    in_any_copy = set().union(*copies.values())
    by_oid = {entry.oid: change for entry, change in originals.items()}
    candidates = []
    for oid, content in context.blobs.stream(originals):
        lines = _lines(content)
        common = _long_lines(lines & in_any_copy)
        if len(common) >= _MIN_LINES:
            candidates.append((by_oid[oid], common, len(_long_lines(lines))))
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
