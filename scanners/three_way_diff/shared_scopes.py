"""Where several files share one scope, two sides can declare a name twice without touching the same file."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, partial
from typing import NamedTuple

from merge_system.git.objects import Entry, Tree
from merge_system.plan.sides import SIDES
from merge_system.plugin import BeyondLimits, FileChange, Finding, Repair, ScanContext, Severity, Unchecked
from merge_system.scan.account.memo import digest, once, once_each
from merge_system.scan.fixes.duplicates import remove_copy
from merge_system.syntax.keys.collisions import collisions
from merge_system.syntax.language import Key
from merge_system.syntax.languages.shared_scopes import SHARED_SCOPES, SharedScope
from merge_system.text.secrets import excerpt


class _Home(NamedTuple):
    path: str
    key: Key


class _Suspects(NamedTuple):
    """The files that may declare one name twice: in the result, and in each side."""

    result: Tree
    parents: Sequence[Tree] = ()


def check_shared_scopes(context: ScanContext) -> Iterator[Finding | Unchecked]:
    """Only changed files are read: a name in any other file is there on both sides too."""
    scopes, entries = {}, {}
    for scope, changes in _contested_scopes(context):
        results = [context.result.get(path) for path in changes]
        key = digest((scope.paths, list(changes), [change.versions for change in changes.values()], results))
        scopes[key], entries[key] = (scope, changes), results
    for key, suspects in once_each(context, "scopes", lambda key: _suspects(context, *scopes[key]), entries).items():
        scope, changes = scopes[key]
        try:
            yield from _check_scope(context, scope, suspects)
        except BeyondLimits as reason:
            path = min(changes.keys() & context.result.keys())
            yield Unchecked(path, f"its {scope.what} was not searched for duplicates: {reason}")


def _contested_scopes(context: ScanContext) -> Iterator[tuple[SharedScope, dict[str, FileChange]]]:
    """Those in which several files changed, by the hands of both sides or of whoever merged."""
    reworked = {file.path: file.change for file in context.reworked}
    members = once(context, "scope members", partial(_members, context.changes))
    if others := reworked.keys() - context.changes.keys():
        members = sorted([*members, *_members(others)])
    groups: dict[tuple[int, Hashable], dict[str, FileChange]] = defaultdict(dict)
    for number, path, name in members:
        if path not in context.undecided:
            groups[number, name][path] = reworked.get(path) or context.changes[path]
    for (number, _), group in groups.items():
        by_both = all(any(change.changed_by(side) for change in group.values()) for side in SIDES)
        if len(group) > 1 and (by_both or not reworked.keys().isdisjoint(group)):
            yield SHARED_SCOPES[number], group


def _members(paths: Iterable[str]) -> list[tuple[int, str, Hashable]]:
    """For each file in a scope: the number of the scope's kind, the file's path, and the scope's name."""
    in_order = sorted(paths)
    members: list[tuple[int, str, Hashable]] = []
    for number, scope in enumerate(SHARED_SCOPES):
        for found in filter(None, map(re.compile(scope.paths).fullmatch, in_order)):
            members.append((number, found.string, found.groups()))
    return members


def _suspects(context: ScanContext, scope: SharedScope, changes: Mapping[str, FileChange]) -> _Suspects:
    @cache
    def hints(entry: Entry) -> Set[Hashable]:
        return scope.hints(context.blobs.content(entry))

    result = {path: context.result[path] for path in changes if path in context.result}
    hinted = _repeated_hints(result, hints)
    if not hinted:
        return _Suspects({})
    parents = []
    for files in _in_parents(context, scope, changes):
        known = _repeated_hints(files, hints)
        hinted = {hint: paths for hint, paths in hinted.items() if len(paths) > len(known.get(hint, ()))}
        if not hinted:
            return _Suspects({})
        parents.append({path: files[path] for paths in known.values() for path in paths})
    return _Suspects({path: result[path] for paths in hinted.values() for path in paths}, parents)


def _check_scope(context: ScanContext, scope: SharedScope, suspects: _Suspects) -> Iterator[Finding]:
    found = _collisions(context, scope, suspects.result)
    for files in suspects.parents:
        if found:
            old = _collisions(context, scope, files)
            found = {name: homes for name, homes in found.items() if len(homes) > len(old.get(name, ()))}
    yield from _findings(context, scope, list(found.values()))


def _in_parents(context: ScanContext, scope: SharedScope, changes: Mapping[str, FileChange]) -> Iterator[Tree]:
    """Without the files that a side has in another scope."""
    for side in SIDES:
        files = {}
        for path, change in changes.items():
            name, entry = change.name(side), change.entry(side)
            if name and entry and _scope_name(scope, name) == _scope_name(scope, path):
                files[name] = entry
        context.blobs.prefetch(files.values())
        yield files


def _scope_name(scope: SharedScope, path: str) -> Hashable:
    found = re.fullmatch(scope.paths, path)
    return found.groups() if found else None


def _repeated_hints(files: Tree, hints: Callable[[Entry], Set[Hashable]]) -> dict[Hashable, list[str]]:
    """The files that have each hint, where there are several."""
    paths: dict[Hashable, list[str]] = defaultdict(list)
    for path, entry in files.items():
        for hint in hints(entry):
            paths[hint].append(path)
    return {hint: holders for hint, holders in paths.items() if len(holders) > 1}


def _keys(context: ScanContext, scope: SharedScope, path: str, entry: Entry) -> Sequence[Key]:
    """One for each name. A name that one file has twice is that file's own fault."""
    keys = scope.keys(path, context.blobs.content(entry))
    return list({(key.noun, key.scope, key.name): key for key in keys}.values())


def _homes(context: ScanContext, scope: SharedScope, path: str, entry: Entry) -> Iterator[_Home]:
    def read(other: str) -> bytes:
        return b"" if other in context.undecided else context.blobs.content(context.result.get(other))

    member = scope.membership(path, read)
    if member is None:
        return
    for key in once(context, "shared names", partial(_keys, context, scope, path, entry), (scope.paths, path, entry)):
        yield _Home(path, key._replace(scope=(member.root, key.scope), conditions=key.conditions | member.conditions))


def _collisions(context: ScanContext, scope: SharedScope, files: Tree) -> dict[Hashable, list[_Home]]:
    homes = [home for path in sorted(files) for home in _homes(context, scope, path, files[path])]
    # Two files may have equal keys, down to their offsets.
    by_identity = {id(home.key): home for home in homes}
    found: dict[Hashable, list[_Home]] = {}
    for keys in collisions(home.key for home in homes):
        found[keys[0].noun, keys[0].scope, keys[0].name] = [by_identity[id(key)] for key in keys]
    return found


def _findings(context: ScanContext, scope: SharedScope, found: Sequence[Sequence[_Home]]) -> Iterator[Finding]:
    """Several names in one pair of files are one fault."""
    for first, second, *_ in found:
        path, key = second
        result = {home.path: context.blobs.content(context.result[home.path]) for home in (first, second)}
        texts = {result[home.path][home.key.start : home.key.end] for home in (first, second)}
        severity: Severity = "warning" if key.may_copy and len(texts) == 1 else "veto"
        message = f"{excerpt(key.name)} is now defined here and in {first.path}, in one {scope.what}"
        line = result[path].count(b"\n", 0, key.start) + 1
        fault = f"{path} and {first.path} define the same names"
        fix = partial(_remove_one, context, first, second, result)
        yield Finding(path, message, severity, line, related=(first.path,), fault=fault, fix=fix)


def _remove_one(context: ScanContext, first: _Home, second: _Home, result: Mapping[str, bytes]) -> Repair | None:
    """The fork's copy goes, so that the fork differs less from upstream."""
    kept, copy = (second, first) if first.key.name not in _in_upstream(context, first.path) else (first, second)
    text = result[kept.path][kept.key.start : kept.key.end]
    # The same text may mean something else in another file, which has other imports.
    return remove_copy(
        copy.path, result[copy.path], copy.key.name, text, (copy.key.start, copy.key.end), is_certain=False
    )


def _in_upstream(context: ScanContext, path: str) -> bytes:
    return context.blobs.content(context.upstream.get(path))
