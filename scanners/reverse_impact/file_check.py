"""Judging the lines that one side wrote in one file, as far as they have a name that may mean something else now."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.inference import Inference
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use
from merge_system.plan.sides import other
from merge_system.plugin import BeyondLimits, Side
from merge_system.syntax.imports import Import
from merge_system.syntax.project_files import folder_of, name_of
from merge_system.text.diff import word_set

from .compatibility import check_by_name_alone, check_import, check_use
from .exact_types import check_types
from .file_pair import FilePair
from .implicit_uses import check_implicit_uses
from .interfaces import check_implicit
from .literals import check_literals, check_match
from .misfit import Checked, Misfit, as_stale_use
from .overrides import check_override, check_subclass
from .trees import Trees


class _Imported(NamedTuple):
    """What a file calls the changed names that it imports, by whether the import itself still works."""

    fitting: set[bytes]
    stale: set[bytes]


def check_file(trees: Trees, side: Side, path: str, homes: Mapping[bytes, Sequence[str]]) -> Checked | None:
    """`homes` has each name with the files in which it changed. None if a file that is needed cannot be parsed."""
    if trees.result.source(path) is None:
        return None
    pair = pair_of(trees, side, path)
    if pair is None:
        return Checked([], [], [])
    try:
        changed = {name: _changed_definitions(trees, side, pair.own, name, paths) for name, paths in homes.items()}
        elsewhere = {name for name, paths in homes.items() if paths}
        stale = [as_stale_use(path, misfit) for misfit in _misfits(pair, changed, elsewhere)]
        return Checked(stale, sorted(pair.reached), _imported_files(pair) if pair.reached else [])
    except BeyondLimits:
        return None


def pair_of(trees: Trees, side: Side, path: str) -> FilePair | None:
    before, after = trees.of_side(side).afresh(), trees.result.afresh()
    own, source = before.source(trees.own_path(side, path)), after.source(path)
    if own is None or source is None:
        return None
    change = trees.context.changes.get(path)
    theirs = set(trees.context.blobs.content(change.entry(other(side)) if change else None).split(b"\n"))
    rows = {row for row, line in enumerate(source.lines, 1) if line not in theirs}
    return FilePair(Inference(before), Inference(after), own, source, rows)


def _changed_definitions(trees: Trees, side: Side, user: Source, name: bytes, homes: Sequence[str]) -> list[Definition]:
    sources = filter(None, (trees.of_side(side).source(trees.own_path(side, path)) for path in homes))
    return [found for home in sources for found in home.definitions(name) if _may_concern(found, user)]


def _misfits(pair: FilePair, changed: Mapping[bytes, Sequence[Definition]], elsewhere: Set[bytes]) -> list[Misfit]:
    """`changed` has each name with those changed definitions that may concern the file.

    The names `elsewhere` changed in some file. The others can only have been bound anew in this one.
    """
    own, source, names = pair.own, pair.source, set(changed)
    # These are checked even where no changed definition is known, as the file may now bind them differently.
    rebound = names & (source.rebound_since(own) if source.calls.exact_types else source.unbound_since(own))
    # A name that another file passes on from a third has no definition there.
    if source.modules.scope == "file":
        rebound |= {name for name in elsewhere if not changed[name]}
    found, imported = _check_imports(pair, names)
    found += check_implicit_uses(pair)
    # A stale import is the finding, and not each use of its name.
    local_names = ({name for name in names if changed[name]} | rebound | imported.fitting) - imported.stale
    if any(definition.demands for definitions in changed.values() for definition in definitions):
        local_names.add(b"Self")
    import_rows = {row for item in pair.after.index.imports(source) if item.local for row in item.lines}
    code_rows = pair.rows - import_rows
    for name in sorted(local_names):
        definitions = changed.get(name, [])
        is_member_only = name not in rebound and name not in imported.fitting and _are_members(definitions)
        # An import or a variable that is gone does not change what `a.name` means.
        is_bare_only = name in rebound and name not in elsewhere
        for use in source.uses(name, code_rows):
            if not (is_bare_only if use.is_member else is_member_only):
                found += _stale_use(pair, use, definitions)
        if definitions:
            found += _stale_methods(pair, source.definitions(name), pair.rows, definitions)
    return found


def _check_imports(pair: FilePair, names: Set[bytes]) -> tuple[list[Misfit], _Imported]:
    found = []
    imported = _Imported(set(), set())
    for item in pair.after.index.imports(pair.source):
        if names.isdisjoint(word_set(b"%b %b" % (item.module, item.name or b""))):
            continue
        misfit = None if pair.rows.isdisjoint(item.lines) else check_import(pair, item)
        if misfit and _side_had(pair, item):
            found.append(misfit)
            imported.stale.add(item.local)
        elif item.name in names or item.name == b"default":
            imported.fitting.add(item.local)
    return found, imported


def _side_had(pair: FilePair, item: Import) -> bool:
    return any(own.meaning == item.meaning for own in pair.before.index.imports(pair.own))


def _imported_files(pair: FilePair) -> list[str]:
    index, source = pair.after.index, pair.source
    found = set()
    for item in index.imports(source):
        found.update(source.modules.files_of(index.files, source.path, item))
    return sorted(found)


def _may_concern(definition: Definition, user: Source) -> bool:
    """A quick test, where a package is a folder: another package sees only public names, most through its name."""
    folder = folder_of(definition.source.path)
    if user.modules.scope != "folder" or folder == folder_of(user.path):
        return True
    if definition.owner:
        # The class may be private, and still be handed out.
        return definition.name[:1].isupper()
    return definition.is_public and name_of(folder).encode(errors="replace") in user.content


def _are_members(definitions: Sequence[Definition]) -> bool:
    """Whether a bare name can mean none of them."""
    return bool(definitions) and all(found.owner and not found.source.classes.implicit_this for found in definitions)


def _stale_use(pair: FilePair, use: Use, changed: Sequence[Definition]) -> list[Misfit]:
    misfit = check_use(pair, use) or check_by_name_alone(pair, use, changed)
    if misfit and misfit.severity == "veto":
        return [misfit]
    found = [*check_literals(pair, use), *check_subclass(pair, use), *check_match(pair, use)]
    if pair.source.calls.exact_types:
        found += check_types(pair, use)
    # A guess gives way to anything that is more exact.
    return [misfit] if misfit and not found else found


def _stale_methods(
    pair: FilePair, definitions: Iterable[Definition], rows: Set[int], changed: Sequence[Definition]
) -> Iterator[Misfit]:
    for method in definitions:
        if not method.owner or method.parameters is None or method.line not in rows:
            continue
        if pair.source.classes.implicit_interfaces:
            yield from check_implicit(pair, method, changed)
        elif misfit := check_override(pair, method):
            yield misfit
