"""Putting the fork's new migrations after upstream's.

No such repair is certain: a database that has run a migration under its old number would run it again.
"""

import re
from collections.abc import Iterable, Mapping, Sequence, Set

from merge_system.git.repo import decode, encode
from merge_system.plugin import Repair, ScanContext
from merge_system.syntax.project_files import folder_of, name_of
from merge_system.text.diff import is_binary, split_lines, word_set
from merge_system.text.regexes import lazy_regex

from .graph import Graph, Migration

# A plain number, and not a date in parts or a version with dots, whose successor is anybody's guess.
_NUMBER = lazy_regex(r"([VvMm]?)(\d+)(?=[_.-]+[^\d_.-])")


def renumber(context: ScanContext, graph: Graph, clashing: Migration) -> Repair | None:
    """For two migrations with one number. The fork's later ones move too, so that they keep their order."""
    sequence = clashing.claims[0].sequence
    members = [item for item in graph.migrations if item.claims and item.claims[0].sequence == sequence]
    first = _number(clashing.path)
    if first is None or not _is_forks_new(context, clashing):
        return None
    moved = [item for item in members if _is_forks_new(context, item) and (_number(item.path) or 0) >= first]
    paths = _new_paths(moved, [item for item in members if item not in moved])
    return _repair(context, paths, {}) if paths else None


def append_to_chain(context: ScanContext, graph: Graph, heads: Sequence[Migration]) -> Repair | None:
    """For two heads, the fork's and upstream's. The fork's first new migration comes to depend on upstream's last."""
    if len(heads) != 2 or not heads[0].path.endswith(".py"):
        return None
    own, theirs = heads
    branch = []
    while _is_forks_new(context, own) and own not in branch:
        if len(own.parents) != 1 or own.parents[0] not in graph.by_id:
            return None
        branch.append(own)
        own = graph.by_id[own.parents[0]]
    if not branch or _is_forks_new(context, theirs):
        return None
    root = branch[-1]
    old, new = (encode(_own_id(migration)) for migration in (own, theirs))
    content = re.sub(rb"(?<![\w.])%b(?![\w.])" % re.escape(old), lambda _: new, _read(context, root.path))
    # Alembic knows a migration by its id alone. Django knows it by its file's name, which starts with a number.
    is_numbered = not root.claims
    others = [item for item in graph.migrations if item.chain == root.chain and item not in branch]
    paths = _new_paths(branch, others) if is_numbered else {}
    if not paths:
        return Repair(f"let {name_of(root.path)} follow `{decode(new)}`", {root.path: content})
    return _repair(context, paths, {root.path: content})


def _own_id(migration: Migration) -> str:
    """As another migration of its app or chain names it."""
    return migration.id if migration.claims else migration.name


def _is_forks_new(context: ScanContext, migration: Migration) -> bool:
    change = context.changes.get(migration.path)
    return change is not None and change.sub_kind == "added_by_fork"


def _read(context: ScanContext, path: str) -> bytes:
    return context.blobs.content(context.result.get(path))


def _numbered_part(path: str) -> tuple[int, re.Match[str]] | None:
    """The file's name, or else its folder's: where that starts in the path, and its number."""
    for place in (path, folder_of(path)):
        if found := _NUMBER.match(name_of(place)):
            return len(place) - len(name_of(place)), found
    return None


def _number(path: str) -> int | None:
    part = _numbered_part(path)
    return int(part[1][2]) if part else None


def _new_paths(moved: Iterable[Migration], staying: Iterable[Migration]) -> dict[str, str]:
    """Each of `moved` gets the next number after all that stay. Files that shared one, as up and down do, still do."""
    last = max((_number(item.path) or 0 for item in staying), default=0)
    own = sorted({_number(item.path) or 0 for item in moved})
    paths = {}
    for item in moved:
        part = _numbered_part(item.path)
        if part is None:
            return {}
        offset, found = part
        number = str(last + 1 + own.index(int(found[2]))).zfill(len(found[2]))
        paths[item.path] = item.path[: offset + found.start(2)] + number + item.path[offset + found.end(2) :]
    return {old: new for old, new in paths.items() if old != new}


def _repair(context: ScanContext, paths: Mapping[str, str], edited: Mapping[str, bytes]) -> Repair | None:
    """Rename the files, and each mention of their names in the fork's text."""
    if any(new in context.result and new not in paths for new in paths.values()):
        return None
    names = {_label(old): _label(new) for old, new in paths.items()}
    mention = re.compile(rb"(?<![0-9A-Za-z])(?:%b)(?!\w)" % b"|".join(map(re.escape, sorted(names, reverse=True))))
    own = [path for path, change in context.changes.items() if change.changed_by("fork") and path in context.result]
    context.blobs.prefetch(context.result[path] for path in own)
    files: dict[str, bytes | None] = dict.fromkeys(paths)
    homes = set(map(folder_of, paths))
    staying = {_label(path) for path in own if path not in paths and _is_apart(path, homes)}
    # Two apps may each have a `0002_own`. Outside its folder, the line must then name this one, as Django's does.
    apps = {encode(name_of(folder_of(home))) for home in homes}

    def follow(path: str, line: bytes) -> bytes:
        may_mean_it = folder_of(path) in homes or not apps.isdisjoint(word_set(line))
        return mention.sub(lambda found: names[found[0]] if may_mean_it or found[0] not in staying else found[0], line)

    for path in own:
        old = new = _read(context, path)
        if path in edited or (not is_binary(old) and mention.search(old)):
            new = b"".join(follow(path, line) for line in split_lines(edited.get(path, old)))
        if path in paths or new != old:
            files[paths.get(path, path)] = new
    first = min(paths)
    return Repair(f"renumber {decode(_label(first))} as {decode(_label(paths[first]))}", files)


def _is_apart(path: str, homes: Set[str]) -> bool:
    """Whether it is a numbered file of the same kind of folder, in another app."""
    folder = folder_of(path)
    return folder not in homes and name_of(folder) in map(name_of, homes) and _numbered_part(path) is not None


def _label(path: str) -> bytes:
    """The number with the name, without any ending."""
    part = _numbered_part(path)
    assert part is not None
    name = part[1].string
    # In `5.up.sql` the number alone would be found anywhere.
    stem = name.partition(".")[0]
    return encode(name if stem == part[1][0] else stem)
