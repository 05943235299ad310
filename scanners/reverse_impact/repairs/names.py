"""Uses and overrides of a name that the other side renamed."""

from collections.abc import Iterator

from tree_sitter import Node

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.lookup import Absent, definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use
from merge_system.plugin import Repair
from merge_system.syntax.project_files import folder_of
from merge_system.text.spans import spliced

from ..file_pair import FilePair
from ..misfit import StaleUse
from ..overrides import check_override
from .renaming import describe_rename, has_unread_use, renames
from .successors import Successors


def follow_name(pair: FilePair, successors: Successors, stale: StaleUse) -> Repair | None:
    source = pair.source
    uses = list(gone_uses(pair, stale.name))
    gone = [(use.node, definition) for use, definition in uses]
    gone += _gone_overrides(pair, stale.name)
    old = next((definition for node, definition in gone if node.start_point.row + 1 == stale.line), None)
    successor = successors.renamed(old) if old else None
    if old is None or successor is None:
        return None
    new = successor.definition.name
    nodes = [node for node, definition in gone if (definition.source, definition.owner) == (old.source, old.owner)]
    splices = renames(source, nodes, new)
    if splices is None:
        return None
    repaired = Source(source.path, spliced(source.content, splices), source.language)
    for use, _ in uses:
        shift = (len(new) - len(stale.name)) * len({item for item in splices if item.start < use.node.start_byte})
        if use.node in nodes and not _reaches(pair, repaired, use.node.start_byte + shift, successor.definition):
            return None
    is_certain = successor.is_certain and not has_unread_use(source, stale.name)
    return Repair(describe_rename(stale.name, new), {source.path: repaired.content}, is_certain)


def _reaches(pair: FilePair, source: Source, offset: int, successor: Definition) -> bool:
    """Whether the name at `offset` means `successor`, and not a subclass's or the file's own thing of that name."""
    home, name = successor.source.path, source.token_at(offset)
    if source.modules.scope == "folder" and folder_of(home) != folder_of(source.path) and not successor.is_public:
        return False
    uses = source.uses_at(name) if name else ()
    found = [other for use in uses for other in definitions_in(pair.after.resolve(source, use))]
    return all((other.source.path, other.owner) == (home, successor.owner) for other in found)


def gone_uses(pair: FilePair, name: bytes) -> Iterator[tuple[Use, Definition]]:
    """Each with what it meant on its own side. A name that an import brings follows that import."""
    is_imported = any(item.local == name for item in pair.before.index.imports(pair.own))
    for use in pair.source.uses(name, pair.rows):
        own_use = pair.own_use(use)
        if own_use is None or (is_imported and not use.is_member):
            continue
        old = definitions_in(pair.before.resolve(pair.own, own_use))
        if old and pair.after.resolve(pair.source, use) is Absent.MISSING:
            yield use, old[0]


def _gone_overrides(pair: FilePair, name: bytes) -> Iterator[tuple[Node, Definition]]:
    """The name of each method that overrode one that is gone, and this file's calls of that method."""
    for method in pair.source.definitions(name):
        is_own_method = method.owner and method.parameters is not None and method.line in pair.rows
        misfit = check_override(pair, method) if is_own_method else None
        if misfit is None or misfit.old is None or misfit.new is not None:
            continue
        yield method.declared.name, misfit.old
        for use in pair.source.uses(name, pair.rows):
            if method in definitions_in(pair.after.resolve(pair.source, use)):
                yield use.node, misfit.old
