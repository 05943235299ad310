"""Imports of a module or a name that the other side renamed or moved."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from merge_system.analysis.symbols.lookup import Found, Module, definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.git.repo import decode, encode
from merge_system.plugin import Repair
from merge_system.syntax.imports import ALL, Import
from merge_system.text.spans import Splice, spliced

from ..compatibility import check_import
from ..file_pair import FilePair
from .names import gone_uses
from .renaming import bare_uses, describe_rename, has_unread_use, renames
from .spellings import spellings
from .statements import Statement, imports_just, with_module
from .successors import Successors


class Destination(NamedTuple):
    """An import as it must be now."""

    item: Import
    is_certain: bool


def follow_import(pair: FilePair, successors: Successors, item: Import) -> Repair | None:
    source, imports = pair.source, pair.after.index.imports(pair.source)
    statement = Statement(source, imports, item)
    moves = {}
    for other in statement.items:
        if check_import(pair, other) and (found := destination(pair, successors, other)):
            moves[other] = found
    if item not in moves:
        return None
    new = moves[item].item
    goes_whole = len(moves) == len(statement.items) and all(move.item.module == new.module for move in moves.values())
    if not goes_whole:
        moves = {item: moves[item]}
    uses = _renamed_uses(pair, statement, moves)
    if uses is None:
        # The file goes on using the old name, as an alias. A language without `as` fails the check below.
        moves = {old: move._replace(item=move.item._replace(local=old.local)) for old, move in moves.items()}
        uses = []
    if goes_whole or new.module == item.module:
        splices = _rewritten(statement, moves)
    else:
        splices = _split_off(pair, statement, item, new)
    if splices is None:
        return None
    content = spliced(source.content, [*splices, *uses, *_qualified_uses(pair, moves)])
    wanted = [moves[other].item if other in moves else other for other in imports]
    if not imports_just(source, content, wanted):
        return None
    is_certain = all(move.is_certain for move in moves.values())
    if any(old.local != move.item.local and has_unread_use(source, old.local) for old, move in moves.items()):
        is_certain = False
    return Repair(_describe(item, new), {source.path: content}, is_certain)


def _describe(old: Import, new: Import) -> str:
    if old.module != new.module:
        return f"import from `{decode(new.module)}` in place of `{decode(old.module)}`"
    return describe_rename(old.name or b"", new.name or b"")


def _rewritten(statement: Statement, moves: dict[Import, Destination]) -> list[Splice] | None:
    names = []
    for old, move in moves.items():
        if old.name == move.item.name:
            continue
        span = statement.name_span(old)
        if span is None:
            return None
        name = move.item.name or b""
        needs_alias = old.name == old.local == move.item.local
        names.append(Splice(*span, b"%b as %b" % (name, old.local) if needs_alias else name))
    old, move = next(iter(moves.items()))
    text = with_module(spliced(statement.text, names), old.module, move.item.module)
    return [Splice(statement.start, statement.end, text)]


def _split_off(pair: FilePair, statement: Statement, old: Import, new: Import) -> list[Splice] | None:
    """The item leaves its list, for a list of its new module or else for a statement of its own."""
    rest, entry, alone = statement.without(old), statement.entry(old), statement.with_only(old)
    if rest is None or entry is None or alone is None or old.name != new.name:
        return None
    if joined := joined_to_list(pair, new.module, entry, statement.text):
        return [Splice(statement.start, statement.end, rest), joined]
    return [Splice(statement.start, statement.end, rest + with_module(alone, old.module, new.module))]


def joined_to_list(pair: FilePair, module: bytes, entry: bytes, like: bytes) -> Splice | None:
    """Adds `entry` to a statement that lists names of the module, and begins as the statement `like` does."""
    imports = pair.after.index.imports(pair.source)
    for item in imports:
        if item.module != module or item.name in (None, ALL, b"default"):
            continue
        statement = Statement(pair.source, imports, item)
        # Where a statement can name only one thing, the name follows the module's at once, as in `import a.B`.
        has_list = not re.search(rb"%b\W{1,2}%b" % (re.escape(module), re.escape(item.name or b"")), statement.text)
        if has_list and _opening(statement.text) == _opening(like) and (text := statement.with_entry(entry)):
            return Splice(statement.start, statement.end, text)
    return None


def _opening(statement: bytes) -> bytes:
    """Its indentation and keywords, which tell where it holds and whether it imports only types."""
    found = re.match(rb"\s*(?:(?:import|export|from|pub|use|type)\s+)*", statement)
    return found[0] if found else b""


def _renamed_uses(pair: FilePair, statement: Statement, moves: dict[Import, Destination]) -> list[Splice] | None:
    """None where the file gives either name another meaning, or offers the old one to others."""
    source, imports = pair.source, pair.after.index.imports(pair.source)
    splices = []
    for old, move in moves.items():
        local = move.item.local
        if local == old.local:
            continue
        others = [item for item in imports if item.meaning != old.meaning]
        if _is_bound(source, others, old.local) or _is_bound(source, others, local):
            return None
        if _is_exported(source, statement, old) or bare_uses(source, local, imports):
            return None
        renamed = renames(source, bare_uses(source, old.local, imports), local)
        if renamed is None:
            return None
        splices += renamed
    return splices


def _is_bound(source: Source, imports: list[Import], name: bytes) -> bool:
    """In Java and its like, a bare name means the class's own member before an imported one."""
    if any(item.local == name for item in imports):
        return True
    return any(not found.owner or source.classes.implicit_this for found in source.definitions(name))


def _is_exported(source: Source, statement: Statement, item: Import) -> bool:
    if item.shared and (source.modules.explicit_exports or statement.text.lstrip().startswith(b"pub ")):
        return True
    return bool(re.search(rb"__all__[^\[(]*[\[(][^\])]*[\"']%b[\"']" % re.escape(item.local), source.live))


def _qualified_uses(pair: FilePair, moves: dict[Import, Destination]) -> Iterator[Splice]:
    """Those such as `lib.send`, in a file that also imports `send`. They have no finding of their own."""
    for old, move in moves.items():
        if not (old.name and move.item.name) or old.module != move.item.module:
            continue
        meant = definitions_in(pair.before.index.imported(pair.own, old))
        for use, definition in gone_uses(pair, old.name):
            if definition in meant:
                yield Splice(*use.node.byte_range, move.item.name)


def destination(pair: FilePair, successors: Successors, item: Import) -> Destination | None:
    """`item` worked in the side's own tree."""
    before = pair.before.index
    old = before.imported(pair.own, item)
    if isinstance(old, Module):
        new_file = successors.new_file(old.files)
        new = import_of_file(pair, successors, item, old, new_file) if new_file else None
        return Destination(new, is_certain=True) if new else None
    definitions = definitions_in(old)
    if not definitions:
        return None
    # The module may have moved as a whole, with what it only passes on.
    module = before.module(pair.own, item.module)
    files = module.files if isinstance(module, Module) else [definitions[0].source.path]
    if len(files) == 1 and (new_file := successors.new_file(files)):
        for text in _module_names(pair.source, successors, item.module, files[0], new_file):
            if definitions_in(pair.after.index.imported(pair.source, item._replace(module=text))):
                return Destination(item._replace(module=text), is_certain=True)
    successor = successors.of(definitions[0], pair.source) if item.name != b"default" else None
    if successor is None:
        return None
    name, home = successor.definition.name, successor.definition.source
    renamed = item._replace(name=name, local=name if item.local == item.name else item.local)
    for text in (
        item.module,
        *_namespaces(home),
        *_module_names(pair.source, successors, item.module, files[0], home.path),
    ):
        if _leads_to(pair.after.index.imported(pair.source, renamed._replace(module=text)), home.path):
            return Destination(renamed._replace(module=text), successor.is_certain)
    return None


def import_of_file(pair: FilePair, successors: Successors, item: Import, old: Module, new_file: str) -> Import | None:
    """An import of a whole module, in the form of `item`. That may be a name in a package, as in `from a import b`."""
    modules = pair.source.modules
    for text in _module_names(pair.source, successors, old.name, old.files[0], new_file):
        if item.name in (None, ALL):
            has_own_name = item.local == modules.local_name(item.module)
            new = item._replace(module=text, local=modules.local_name(text) if has_own_name else item.local)
        else:
            package, separator, name = text.rpartition(modules.separator or b"/")
            # Python's `.a` is `a` in the package `.`.
            package = package if package.strip(b".") else package + separator
            new = item._replace(module=package, name=name, local=name if item.local == item.name else item.local)
        if _leads_to(pair.after.index.imported(pair.source, new), new_file):
            return new
    return None


def _leads_to(found: Found, path: str) -> bool:
    if isinstance(found, Module):
        return path in found.files
    return any(definition.source.path == path for definition in definitions_in(found))


def _module_names(user: Source, successors: Successors, module: bytes, old: str, new: str) -> Iterator[bytes]:
    separator = decode(user.modules.separator) or ("." if user.modules.scope == "package" else "/")
    own = [encode(text) for text in spellings(decode(module), separator, user.path, old, new) if text]
    yield from (text for text in own if text.startswith(b".") == module.startswith(b"."))
    # Where the file has left the folder that an alias stands for, the other side shows which alias to use.
    yield from successors.spellings(new)
    yield from own


def _namespaces(home: Source) -> list[bytes]:
    if not home.modules.by_namespace:
        return []
    return re.findall(rb"(?m)^\s*namespace\s+([\w.\\]+)", home.live)
