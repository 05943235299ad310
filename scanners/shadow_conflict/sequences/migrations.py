"""Faults in the graph of migration files that neither parent has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

from merge_system.git.objects import Tree
from merge_system.plugin import Entry, Finding, ScanContext
from merge_system.scan.account.memo import digest, once
from merge_system.syntax.project_files import folder_of
from merge_system.system.memo import kept
from merge_system.text.regexes import lazy_regex

from .graph import Claim, Graph, Migration
from .linked import LINKED_FILES, LINKED_READERS
from .numbered import MIGRATION_FOLDER, read_numbered
from .renumbering import append_to_chain, renumber

_ALEMBIC_FOLDER = lazy_regex(r"(?:^|/)(?:versions|revisions)(?:/|$)")
_NUMBERED_NAME = lazy_regex(r"(?:^|/)[VvMm]?\d")


def check_migrations(context: ScanContext) -> Iterator[Finding]:
    in_sides = once(context, "migration files", partial(_changed_by_sides, context))
    changed = sorted({*in_sides, *filter(_may_be_migration, (file.path for file in context.reworked))})
    for parent in (context.fork, context.upstream):
        if all(parent.get(path) == context.result.get(path) for path in changed):
            return
    # A finding's fix holds the whole graph, so all that is kept is which results had no fault.
    waiting = sorted(filter(_bears_on_migrations, context.undecided))
    key = digest(([(path, context.result.get(path)) for path in changed], waiting))
    faultless = kept(context.memo, "faultless migrations")
    if key in faultless:
        return
    findings = list(_faults(context, changed))
    if not findings:
        faultless[key] = True
    yield from findings


def _changed_by_sides(context: ScanContext) -> list[str]:
    return [name for change in context.changes.values() for name in change.names if _may_be_migration(name)]


def _bears_on_migrations(path: str) -> bool:
    """Whether it may be one, or may be in a folder with a chain of them."""
    return _may_be_migration(path) or _is_linked_folder(folder_of(path))


def _faults(context: ScanContext, changed: Collection[str]) -> Iterator[Finding]:
    reader = _Reader(context, changed)
    result, fork, upstream = map(reader.graph, (context.result, context.fork, context.upstream))
    gone = list(_gone_parents(context, result, (fork, upstream)))
    yield from gone
    yield from _repeated_claims(context, result, fork, upstream)
    # Where a link is broken, the heads are not yet known.
    unknown = {folder_of(path) for path in (*context.undecided, *(finding.path for finding in gone))}
    yield from _new_heads(context, result, fork, upstream, unknown)


def _may_be_linked(path: str) -> bool:
    return path.endswith(LINKED_FILES) and _is_linked_folder(folder_of(path))


def _is_linked_folder(folder: str) -> bool:
    return bool(MIGRATION_FOLDER.search(folder) or _ALEMBIC_FOLDER.search(folder))


def _may_be_migration(path: str) -> bool:
    return _may_be_linked(path) or bool(_NUMBERED_NAME.search(path) and read_numbered(path))


class _Reader:
    """Reads the migrations that can bear on the `changed` ones."""

    def __init__(self, context: ScanContext, changed: Collection[str]) -> None:
        self._context = context
        self._linked_roots = tuple({_root(path) for path in changed if _may_be_linked(path)})
        self._known: dict[tuple[tuple[str, Entry], ...], list[Migration]] = context.memo.setdefault(_Reader, {})
        self._numbered: dict[str, Migration | None] = context.memo.setdefault(read_numbered, {})

    def graph(self, tree: Tree) -> Graph:
        folders = defaultdict(list)
        for path in tree:
            if path.startswith(self._linked_roots) and _may_be_linked(path):
                folders[folder_of(path)].append((path, tree[path]))
        by_path = {}
        for folder, files in sorted(folders.items()):
            for migration in self._linked(folder, tuple(sorted(files))):
                by_path[migration.path] = migration
        for path in sorted(filter(_NUMBERED_NAME.search, tree.keys() - by_path.keys())):
            if path not in self._numbered:
                self._numbered[path] = read_numbered(path)
            if numbered := self._numbered[path]:
                by_path[path] = numbered
        return Graph(by_path.values())

    def _linked(self, folder: str, files: tuple[tuple[str, Entry], ...]) -> list[Migration]:
        if files not in self._known:
            blobs = self._context.blobs
            blobs.prefetch(entry for _, entry in files)
            unread = {path: blobs.content(entry) for path, entry in files}
            self._known[files] = []
            for read in LINKED_READERS:
                for migration in list(read(folder, unread)):
                    self._known[files].append(migration)
                    del unread[migration.path]
        return self._known[files]


def _root(path: str) -> str:
    """Alembic's revisions may be spread over subfolders."""
    found = _ALEMBIC_FOLDER.search(path)
    return path[: found.end()] if found else folder_of(path) + "/"


def _gone_parents(context: ScanContext, result: Graph, parents: Sequence[Graph]) -> Iterator[Finding]:
    """One side built on a migration that the other has removed, renamed or squashed, or a repair names a wrong one."""
    missing_before = {identifier for parent in parents for identifier in parent.missing()}
    for identifier, users in result.missing().items():
        first, *others = users
        homes = [parent.by_id[identifier].path for parent in parents if identifier in parent.by_id][:1]
        if identifier in missing_before or not context.undecided.isdisjoint((first.path, *homes)):
            continue
        if not homes and identifier not in first.parents:
            continue  # It may be in a library, or in an app that was not read.
        fate = f"was in {homes[0]} and is gone" if homes else "does not exist"
        message = f"this migration depends on `{identifier}`, which {fate}"
        if others:
            message += f"; so does {_listed(others)}"
        yield Finding(first.path, message, key=f"needs {identifier}", related=(*homes, *(user.path for user in others)))


def _repeated_claims(context: ScanContext, result: Graph, fork: Graph, upstream: Graph) -> Iterator[Finding]:
    own, theirs = fork.claimants(), upstream.claimants()
    lenient = _lenient_sequences(theirs)
    # By name alone, since one side may have moved the folder.
    earlier = {(claim.what, *sorted(by_name)) for claims in (own, theirs) for claim, by_name in claims.items()}
    forks_paths = {migration.path for migration in fork.migrations} - context.upstream.keys()
    reported = set()
    for claim, by_name in result.claimants().items():
        if len(by_name) < 2 or _kind(claim) in lenient or (claim.what, *sorted(by_name)) in earlier:
            continue
        first, *others = sorted(by_name.values(), key=lambda migration: migration.path not in forks_paths)
        paths = frozenset(migration.path for migration in by_name.values())
        if paths in reported or not context.undecided.isdisjoint(paths):
            continue
        reported.add(paths)
        related = tuple(migration.path for migration in others)
        message = f"{first.path} and {_listed(others)} share the migration {claim.what}"
        fix = partial(renumber, context, result, first) if claim.what.startswith("number") else None
        yield Finding(first.path, message, claim.severity, key=related[0], related=related, fix=fix)


def _kind(claim: Claim) -> tuple[str, str]:
    return claim.sequence, claim.what.partition(" ")[0]


def _lenient_sequences(claimants: Mapping[Claim, Collection[str]]) -> set[tuple[str, str]]:
    """Where upstream itself repeats a number, whatever runs these files does not mind."""
    return {_kind(claim) for claim, names in claimants.items() if len(names) > 1}


def _new_heads(
    context: ScanContext, result: Graph, fork: Graph, upstream: Graph, unknown: Collection[str]
) -> Iterator[Finding]:
    own, theirs = fork.heads(), upstream.heads()
    for branch, heads in result.heads().items():
        if len(heads) <= max(1, len(own.get(branch, ())), len(theirs.get(branch, ()))):
            continue
        if any(folder_of(head.path) in unknown for head in heads):
            continue
        first, *others = sorted(heads, key=lambda head: head.id in upstream.by_id)
        message = (
            f"the migrations now have {len(heads)} heads, {first.path} and {_listed(others)}; "
            f"{first.remedy}, or let one depend on the other"
        )
        related = tuple(head.path for head in others)
        fix = partial(append_to_chain, context, result, [first, *others])
        yield Finding(first.path, message, key=related[0], related=related, fix=fix)


def _listed(migrations: Iterable[Migration]) -> str:
    return ", ".join(migration.path for migration in migrations)
