"""Where several files share one scope, two sides can declare a name twice without touching the same file."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from merge_system.plan.sides import SIDES
from merge_system.plugin import BeyondLimits, FileChange, Finding, Repair, ScanContext, Severity, Unchecked
from merge_system.scan.fixes.duplicates import remove_copy
from merge_system.syntax.keys.collisions import collisions
from merge_system.syntax.language import Key
from merge_system.syntax.languages.shared_scopes import SHARED_SCOPES, SharedScope
from merge_system.text.secrets import excerpt

_Files = Mapping[str, bytes]
"""The contents of a scope's changed files in one version, by path."""


class _Home(NamedTuple):
    path: str
    key: Key


def check_shared_scopes(context: ScanContext) -> Iterator[Finding | Unchecked]:
    """Only changed files are read: a name in any other file is there on both sides too."""
    scopes = list(_contested_scopes(context))
    context.blobs.prefetch(context.result.get(path) for _, changes in scopes for path in changes)
    for scope, changes in scopes:
        result = {path: context.blobs.content(context.result[path]) for path in changes if path in context.result}
        try:
            yield from _check_scope(context, scope, changes, result)
        except BeyondLimits as reason:
            yield Unchecked(min(result), f"its {scope.what} was not searched for duplicates: {reason}")


def _contested_scopes(context: ScanContext) -> Iterator[tuple[SharedScope, dict[str, FileChange]]]:
    """Those in which several files changed, by the hands of both sides or of whoever merged."""
    reworked = {file.path: file.change for file in context.reworked}
    changes = {**context.changes, **reworked}
    paths = sorted(changes.keys() - context.undecided)
    for scope in SHARED_SCOPES:
        groups: dict[Hashable, dict[str, FileChange]] = defaultdict(dict)
        for found in filter(None, map(re.compile(scope.paths).fullmatch, paths)):
            groups[found.groups()][found.string] = changes[found.string]
        for group in groups.values():
            by_both = all(any(change.changed_by(side) for change in group.values()) for side in SIDES)
            if len(group) > 1 and (by_both or not reworked.keys().isdisjoint(group)):
                yield scope, group


def _check_scope(
    context: ScanContext, scope: SharedScope, changes: Mapping[str, FileChange], result: _Files
) -> Iterator[Finding]:
    hinted = _repeated_hints(scope, result)
    if not hinted:
        return
    parents = [(files, _repeated_hints(scope, files)) for files in _in_parents(context, scope, changes)]
    new_hints = []
    for hint, paths in hinted.items():
        if all(len(paths) > len(known.get(hint, ())) for _, known in parents):
            new_hints.append(hint)

    found = _collisions(context, scope, result, {path for hint in new_hints for path in hinted[hint]})
    for files, known in parents:
        if found:
            old = _collisions(context, scope, files, {path for paths in known.values() for path in paths})
            found = {name: homes for name, homes in found.items() if len(homes) > len(old.get(name, ()))}
    yield from _findings(context, scope, list(found.values()), result)


def _in_parents(context: ScanContext, scope: SharedScope, changes: Mapping[str, FileChange]) -> list[_Files]:
    """Without the files that a side has in another scope."""
    context.blobs.prefetch(change.entry(side) for change in changes.values() for side in SIDES)
    parents: list[_Files] = []
    for side in SIDES:
        files = {}
        for path, change in changes.items():
            name = change.name(side)
            if name and _scope_name(scope, name) == _scope_name(scope, path):
                files[name] = context.blobs.content(change.entry(side))
        parents.append(files)
    return parents


def _scope_name(scope: SharedScope, path: str) -> Hashable:
    found = re.fullmatch(scope.paths, path)
    return found.groups() if found else None


def _repeated_hints(scope: SharedScope, files: _Files) -> dict[Hashable, list[str]]:
    """The files that have each hint, where there are several."""
    paths: dict[Hashable, list[str]] = defaultdict(list)
    for path, content in files.items():
        for hint in scope.hints(content):
            paths[hint].append(path)
    return {hint: holders for hint, holders in paths.items() if len(holders) > 1}


@lru_cache(maxsize=64)
def _keys(scope: SharedScope, path: str, content: bytes) -> Sequence[Key]:
    """One for each name. A name that one file has twice is that file's own fault."""
    return list({(key.noun, key.scope, key.name): key for key in scope.keys(path, content)}.values())


def _homes(context: ScanContext, scope: SharedScope, path: str, content: bytes) -> Iterator[_Home]:
    def read(other: str) -> bytes:
        return b"" if other in context.undecided else context.blobs.content(context.result.get(other))

    member = scope.membership(path, read)
    if member is None:
        return
    for key in _keys(scope, path, content):
        yield _Home(path, key._replace(scope=(member.root, key.scope), conditions=key.conditions | member.conditions))


def _collisions(
    context: ScanContext, scope: SharedScope, files: _Files, paths: set[str]
) -> dict[Hashable, list[_Home]]:
    homes = [home for path in sorted(paths) for home in _homes(context, scope, path, files[path])]
    # Two files may have equal keys, down to their offsets.
    by_identity = {id(home.key): home for home in homes}
    found: dict[Hashable, list[_Home]] = {}
    for keys in collisions(home.key for home in homes):
        found[keys[0].noun, keys[0].scope, keys[0].name] = [by_identity[id(key)] for key in keys]
    return found


def _findings(
    context: ScanContext, scope: SharedScope, found: Sequence[Sequence[_Home]], result: _Files
) -> Iterator[Finding]:
    """Several names in one pair of files are one fault."""
    for first, second, *_ in found:
        path, key = second
        texts = {result[home.path][home.key.start : home.key.end] for home in (first, second)}
        severity: Severity = "warning" if key.may_copy and len(texts) == 1 else "veto"
        message = f"{excerpt(key.name)} is now defined here and in {first.path}, in one {scope.what}"
        line = result[path].count(b"\n", 0, key.start) + 1
        fault = f"{path} and {first.path} define the same names"
        fix = partial(_remove_one, context, first, second, result)
        yield Finding(path, message, severity, line, related=(first.path,), fault=fault, fix=fix)


def _remove_one(context: ScanContext, first: _Home, second: _Home, result: _Files) -> Repair | None:
    """The fork's copy goes, so that the fork differs less from upstream."""
    kept, copy = (second, first) if first.key.name not in _in_upstream(context, first.path) else (first, second)
    text = result[kept.path][kept.key.start : kept.key.end]
    # The same text may mean something else in another file, which has other imports.
    return remove_copy(
        copy.path, result[copy.path], copy.key.name, text, (copy.key.start, copy.key.end), is_certain=False
    )


def _in_upstream(context: ScanContext, path: str) -> bytes:
    return context.blobs.content(context.upstream.get(path))
