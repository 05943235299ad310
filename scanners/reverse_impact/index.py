"""Resolving a name, as used in a file, to its definitions in one tree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.imports import ALL, READERS, Import
from merge_system.analysis.symbols.modules import Modules, folder_of, rust_folder
from merge_system.analysis.symbols.nodes import ancestors, binds, class_name, is_class, is_function
from merge_system.analysis.symbols.source import Definition, Source, Use
from merge_system.git.objects import Blobs, Tree
from merge_system.plugin import Entry
from merge_system.scan.changed_names import CONSTRUCTORS, family_of, may_declare
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.languages import language_of
from merge_system.text.search import WordSearch

# In these, a top-level name is visible in every file.
_GLOBAL = ("c", "cpp", "c_sharp", "ruby", "php", "swift", "bash")
# In these, a class's members may be spread over files.
_OPEN_CLASSES = ("cpp", "c_sharp", "ruby", "swift", "rust")
_IMPLICIT_THIS = ("java", "kotlin", "c_sharp", "cpp", "ruby", "swift")
# Bases from outside the repository that are known to give a class no members of its own.
_EMPTY_BASES = (b"object", b"ABC", b"Protocol", b"Generic", b"Enum", b"IntEnum", b"Flag", b"IntFlag")
_OF_EVERY_JAVA_OBJECT = (b"clone", b"equals", b"finalize", b"hashCode", b"toString")
_MAX_DEPTH = 8
_MAX_FILES = 60

_File = tuple[str, Entry]


class Absent(Enum):
    MISSING = "it is known to be absent"
    UNKNOWN = "it may come from outside the repository, or from a place that is not followed"


class Module(NamedTuple):
    """`name` is as `importer` wrote it."""

    files: Sequence[str]
    name: bytes
    importer: Source

    @property
    def holds_importer(self) -> bool:
        """In Rust, a module's descendants see all that it imports, even privately."""
        return self.importer.language == "rust" and self.importer.path.startswith(
            tuple(f"{rust_folder(path)}/".lstrip("/") for path in self.files)
        )


Found = Sequence[Definition] | Module | Absent


def definitions_in(found: Found) -> Sequence[Definition]:
    return () if isinstance(found, Absent | Module) else found


def _first(attempts: Iterable[Found]) -> Found:
    """The first that finds something. Missing only if every place is known to lack it."""
    outcome = Absent.MISSING
    for found in attempts:
        if found and not isinstance(found, Absent):
            return found
        outcome = Absent.UNKNOWN if found is Absent.UNKNOWN else outcome
    return outcome


class Library:
    """Parsed files and their words, shared by the indexes of all trees."""

    def __init__(self, blobs: Blobs) -> None:
        self.blobs = blobs
        self._sources: dict[tuple[str, str], Source | None] = {}
        self._imports: dict[Source, list[Import]] = {}
        self._searched: set[_File] = set()
        self._searches: dict[str, list[Callable[[bytes], list[_File]]]] = defaultdict(list)

    def add_to_search(self, family: str, files: Iterable[_File]) -> None:
        """The trees of a merge share most of their files, and each is searched only once for a name."""
        new = [file for file in files if file not in self._searched]
        if not new:
            return
        self._searched.update(new)
        self.blobs.prefetch(entry for _, entry in new)
        search = WordSearch(((path, entry), self.blobs.read(entry) or b"") for path, entry in new)
        self._searches[family].append(cache(search.holding))

    def holding(self, family: str, name: bytes) -> Iterator[_File]:
        """The files of any tree that may have the name."""
        for search in self._searches[family]:
            yield from search(name)

    def source(self, tree: Tree, path: str) -> Source | None:
        entry = tree.get(path)
        if entry is None:
            return None
        if (path, entry.oid) not in self._sources:
            language, content = language_of(path), self.blobs.read(entry)
            readable = language and content is not None and family_of(path) and not why_unparsed(language, content)
            self._sources[path, entry.oid] = Source(path, content or b"", language) if readable and language else None
        return self._sources[path, entry.oid]

    def imports(self, source: Source) -> list[Import]:
        if source not in self._imports:
            reader = READERS.get(source.language)
            self._imports[source] = list(reader(source.live)) if reader else []
        return self._imports[source]


class Index:
    def __init__(self, tree: Tree, library: Library) -> None:
        self.tree, self._library = tree, library
        self._modules = Modules(tree, library.blobs)
        self._members: dict[object, Found] = {}
        self._families: dict[str, dict[_File, int]] = {}
        self._everywhere: dict[tuple[str, bytes], list[Definition]] = {}

    def source(self, path: str) -> Source | None:
        return self._library.source(self.tree, path)

    def imports(self, source: Source) -> list[Import]:
        return self._library.imports(source)

    def _holding(self, family: str, name: bytes) -> Iterator[Source]:
        """In the order of the tree."""
        if family not in self._families:
            files = [(path, entry) for path, entry in self.tree.items() if family_of(path) == family]
            self._families[family] = {file: position for position, file in enumerate(files)}
            self._library.add_to_search(family, files)
        positions = self._families[family]
        found = [file for file in self._library.holding(family, name) if file in positions]
        found.sort(key=positions.__getitem__)
        return filter(None, (self.source(path) for path, _ in found))

    def _defined_in(self, paths: Sequence[str], name: bytes) -> list[Definition]:
        blobs = self._library.blobs
        blobs.prefetch(self.tree[path] for path in paths)
        holding = [path for path in paths if name in (blobs.read(self.tree[path]) or b"")]
        sources = filter(None, map(self.source, holding))
        return [definition for source in sources for definition in source.definitions(name)]

    def everywhere(self, user: Source, name: bytes) -> list[Definition]:
        """Every definition of the name in the user's family of languages."""
        family = family_of(user.path) or ""
        if (family, name) not in self._everywhere:
            holding = [source for source in self._holding(family, name) if may_declare(source.content, name)]
            self._everywhere[family, name] = [
                found for source in holding[:_MAX_FILES] for found in source.definitions(name)
            ]
        return self._everywhere[family, name]

    def module(self, source: Source, name: bytes) -> Module | Absent:
        files = (
            self._modules.locate(source.language, source.path, name.decode(errors="replace")) if name else [source.path]
        )
        return Module(files, name, source) if files else Absent.UNKNOWN

    def _followed_module(self, source: Source, name: bytes, depth: int) -> Module | Absent:
        """In Rust, any part of a module's path may be a name that `use` gave to another module or crate."""
        found: Found = self.module(source, name)
        if found is Absent.UNKNOWN and source.language == "rust" and depth <= _MAX_DEPTH:
            parent, _, last = name.rpartition(b"::")
            if parent:
                found = self.member(self._followed_module(source, parent, depth), last, depth + 1)
            elif item := next((i for i in self.imports(source) if i.local == last != i.module), None):
                found = self.imported(source, item, depth + 1)
        return found if isinstance(found, Module) else Absent.UNKNOWN

    def imported(self, source: Source, item: Import, depth: int = 0) -> Found:
        if source.language == "php" and item.name:
            declared = re.compile(rb"namespace\s+%b\s*[;{]" % re.escape(item.module))
            found = [d for d in self.everywhere(source, item.name) if not d.owner and declared.search(d.source.content)]
            return found or Absent.MISSING
        if not item.module and item.name:
            return self.unqualified(source, None, item.name, depth + 1)
        module = self._followed_module(source, item.module, depth)
        if item.name is None or item.name == ALL:
            return module
        if isinstance(module, Absent):
            # A folder without a file of its own can still be a package.
            return self._submodule(Module((), item.module, source), item.name) or module
        return self.member(module, item.name, depth + 1)

    def _submodule(self, module: Module, name: bytes) -> Module | None:
        separator = {"python": b"" if module.name.endswith(b".") else b".", "rust": b"::"}.get(module.importer.language)
        found = None if separator is None else self.module(module.importer, module.name + separator + name)
        return found if isinstance(found, Module) else None

    def member(self, scope: Found, name: bytes, depth: int = 0) -> Found:
        if isinstance(scope, Absent) or depth > _MAX_DEPTH:
            return Absent.UNKNOWN
        owner = None if isinstance(scope, Module) else next((found for found in scope if found.is_class), None)
        if isinstance(scope, Module):
            key: object = (*scope.files, scope.name, scope.holds_importer, name)
            attempts = self._in_module(scope, name, depth)
        elif owner:
            key, attempts = (owner.source.path, b"%d" % owner.node.start_byte, name), self._in_class(owner, name, depth)
        else:
            return Absent.UNKNOWN
        if key not in self._members:
            # Bases and imports can lead in a circle, and a question that meets itself has no answer.
            self._members[key] = Absent.UNKNOWN
            self._members[key] = _first(attempts)
        return self._members[key]

    def _in_module(self, module: Module, name: bytes, depth: int) -> Iterator[Found]:
        yield self._submodule(module, name) or ()
        yield [
            d
            for d in self._defined_in(module.files, name)
            if d.source.exports(d) and (not d.owner or (b"." + module.name).endswith(b"." + d.owner))
        ]
        source = self.source(module.files[0]) if len(module.files) == 1 else None
        for item in self.imports(source) if source else ():
            listed = source and re.search(rb"export\s*(?:type\s*)?\{[^}]*\b%b\b" % re.escape(name), source.live)
            if source and item.local == name and (item.shared or listed):
                yield self.imported(source, item, depth)
            elif source and item.name == ALL and item.shared:
                yield self.member(self.imported(source, item, depth), name, depth + 1)
            elif source and item.name == ALL and module.holds_importer and source.live.startswith(b"use", item.start):
                # Nearly every crate has such an import from outside, which must not make all its names unknown.
                found = self.member(self.imported(source, item, depth), name, depth + 1)
                yield () if isinstance(found, Absent) else found
        # A module can also make its names as it loads.
        if len(module.files) == 1 and (source is None or _makes_names(source, name)):
            yield Absent.UNKNOWN

    def members(self, owner: Definition, name: bytes) -> list[Definition]:
        """Those that the class has itself, not from a base."""
        source = owner.source
        found = [definition for definition in source.definitions(name) if definition.owner == owner.name]
        if source.language == "go":
            found = self._defined_in(self._package(source), name)
        elif not found and source.language in _OPEN_CLASSES:
            found = self.everywhere(source, name)
        return [definition for definition in found if definition.owner == owner.name]

    def _in_class(self, owner: Definition, name: bytes, depth: int) -> Iterator[Found]:
        yield self.members(owner, name)
        for base in owner.bases:
            if base[-1] not in _EMPTY_BASES:
                yield self.member(self.path(owner.source, None, base, depth + 1), name, depth + 1)
        # In Rust a trait or `Deref` may supply it, and in Kotlin an extension.
        if _makes_member(owner, name) or (
            owner.source.language in ("rust", "kotlin", "c_sharp", "ruby") and self.everywhere(owner.source, name)
        ):
            yield Absent.UNKNOWN

    def _package(self, source: Source) -> list[str]:
        declared = re.search(rb"(?m)^package\s+([\w.]+)", source.live) if source.language != "go" else None
        if declared and isinstance(module := self.module(source, declared[1]), Module):
            return list(module.files)
        siblings = self._modules.by_folder.get(folder_of(source.path), ())
        return [path for path in siblings if family_of(path) == family_of(source.path)]

    def enclosing_class(self, source: Source, node: Node) -> Found:
        for outer in ancestors(node):
            if is_class(outer):
                return self.unqualified(source, None, class_name(outer), 1)
        return Absent.UNKNOWN

    def unqualified(self, source: Source, node: Node | None, name: bytes, depth: int = 0) -> Found:
        """Apart from local variables, which the caller looks for."""
        return _first(self._in_scopes(source, node, name, depth)) if depth <= _MAX_DEPTH else Absent.UNKNOWN

    def _in_scopes(self, source: Source, node: Node | None, name: bytes, depth: int) -> Iterator[Found]:
        own = source.definitions(name)
        if node and source.language in _IMPLICIT_THIS:
            around = {class_name(outer) for outer in ancestors(node) if is_class(outer)}
            yield [
                definition for definition in own if definition.owner in around and definition.name != definition.owner
            ]
        imports = self.imports(source)
        for item in imports:
            if item.local == name and item.module:
                yield self.imported(source, item, depth)
                return
        in_reach = [definition for definition in own if not definition.owner or (definition.is_class and node is None)]
        if source.language in _GLOBAL:
            in_reach += [d for d in self.everywhere(source, name) if d.source is not source and _is_global(d)]
        yield in_reach
        if source.language in ("go", "java", "kotlin"):
            yield [definition for definition in self._defined_in(self._package(source), name) if not definition.owner]
        for item in imports:
            if item.name == ALL:
                yield self.member(self._followed_module(source, item.module, depth), name, depth + 1)
        if node and source.language in _IMPLICIT_THIS and any(map(is_class, ancestors(node))):
            inherited = self.member(self.enclosing_class(source, node), name, depth + 1)
            methods = [definition for definition in definitions_in(inherited) if definition.name != definition.owner]
            yield inherited if isinstance(inherited, Absent) else methods

    def path(self, source: Source, node: Node | None, parts: Sequence[bytes], depth: int = 0) -> Found:
        """`a.b.c`, where `a` is a module, a class or any top-level name."""
        found: Found = Absent.UNKNOWN
        rest = parts[1:]
        # Python's `import a.b` and Rust's `crate::a::b` name a module with several parts.
        for size in range(len(parts) - 1, 0, -1):
            if source.language == "rust":
                found = self.module(source, b"::".join(parts[:size]))
            elif size > 1 and any(item.local == b".".join(parts[:size]) for item in self.imports(source)):
                found = self.module(source, b".".join(parts[:size]))
            if isinstance(found, Module):
                rest = parts[size:]
                break
        else:
            found = self.unqualified(source, node, parts[0], depth)
        if rest and found is Absent.MISSING and source.language in _GLOBAL:
            # The first part is a namespace, which has no definition of its own.
            namesakes = filter(_is_global, self.everywhere(source, parts[-1]))
            return [d for d in namesakes if b"namespace " + parts[-2] in d.source.content] or Absent.MISSING
        for part in rest:
            found = self.member(found, part, depth)
        return found

    def resolve(self, source: Source, use: Use, node: Node | None) -> Found:
        """`node` is the use itself, or a place like it in this tree's version of the file."""
        if use.qualifier is None:
            return Absent.UNKNOWN
        if not use.qualifier:
            return self.unqualified(source, node, use.name)
        first = use.qualifier[0]
        if len(use.qualifier) == 1 and node and first in (b"self", b"this", b"cls", b"Self", b"static"):
            return self.member(self.enclosing_class(source, node), use.name)
        if len(use.qualifier) == 1 and node and first in (b"super", b"super()", b"parent", b"base"):
            bases = [base for owner in definitions_in(self.enclosing_class(source, node)) for base in owner.bases]
            inherited = [self.member(self.path(source, None, base), use.name) for base in bases]
            return _first(inherited) if bases else Absent.UNKNOWN
        if not (node and source.local_binding(node, first)):
            found = self.path(source, node, [*use.qualifier, use.name])
            if not isinstance(found, Absent) or (
                found is Absent.MISSING and not isinstance(self.path(source, node, use.qualifier), Absent)
            ):
                return found
            if found is Absent.MISSING and source.language in _GLOBAL and not self._type_of(source, use, node):
                return found
        owner = self._type_of(source, use, node)
        return self.member(owner, use.name) if owner else Absent.UNKNOWN

    def _type_of(self, source: Source, use: Use, node: Node | None) -> Sequence[Definition]:
        """The class of the receiver, from the nearest declaration that names one."""
        qualifier = use.qualifier or ()
        if len(qualifier) > 2 or (
            len(qualifier) == 2 and qualifier[0] not in (b"self", b"this") and source.language != "go"
        ):
            return ()
        variable = qualifier[-1]
        if variable.endswith(b"()"):
            return self._class_of(self.path(source, None, [variable[:-2]]))
        local = source.local_binding(node, variable) if node and len(qualifier) == 1 else None
        for place in [local] if local else source.occurrences(variable)[:_MAX_FILES]:
            for name in source.stated_types(place):
                if owner := self._class_of(self.path(source, None, name)):
                    return owner
        return ()

    def _class_of(self, found: Found) -> Sequence[Definition]:
        """A class itself, or the one that a function returns."""
        for definition in definitions_in(found):
            if definition.is_class:
                return [definition]
            if returned := re.match(rb"[(*&\s\"]*([\w.]+)(?![\w<\[])", definition.returns):
                name = [definition.owner] if returned[1] == b"Self" and definition.owner else returned[1].split(b".")
                return [d for d in definitions_in(self.path(definition.source, None, name)) if d.is_class]
        return ()

    def callable(self, found: Sequence[Definition]) -> Sequence[Definition]:
        """The definitions that a call would run: for a class, its constructors."""
        callables = [definition for definition in found if definition.parameters is not None]
        for owner in (definition for definition in found if definition.is_class):
            for name in (*CONSTRUCTORS, owner.name):
                callables += [
                    d for d in owner.source.definitions(name) if d.owner == owner.name and d.parameters is not None
                ]
        return callables


def _is_global(definition: Definition) -> bool:
    in_header = definition.source.path.endswith((".h", ".hpp", ".hh", ".cuh"))
    private = definition.header.startswith(b"static ") and not in_header
    return (not definition.owner or definition.is_class) and not private


def _makes_member(owner: Definition, name: bytes) -> bool:
    """Whether the class may have the member in a way that is not read, as by an assignment or a hook."""
    source, (start, end) = owner.source, owner.node.byte_range
    as_data = re.compile(rb"\b%b\b(?!\s*[(\w])" % re.escape(name))
    if source.language == "java":
        # No method can add a member, so its variables and comments say nothing. A record's header can.
        return name in _OF_EVERY_JAVA_OBJECT or any(
            as_data.match(source.content, node.start_byte) and not any(map(is_function, ancestors(node)))
            for node in source.occurrences(name)
            if start <= node.start_byte < end
        )
    body = source.content[start:end]
    dynamic = any(hook in body for hook in (b"__getattr__", b"method_missing", b"__call("))
    return dynamic or bool(name in body and as_data.search(body))


def _makes_names(source: Source, name: bytes) -> bool:
    """Whether the file may define the name in a way that is not read, as by a macro or a destructuring."""
    if re.search(rb"(?m)^def __getattr__|^\s*export\s*=|globals\(\)", source.live):
        return True
    if name == b"default":
        return b"default" in source.live or b"module.exports" in source.live or source.path.endswith(".vue")
    assigned = re.search(rb"exports\b[^;]*?\b%b\b" % re.escape(name), source.live)
    opaque = (node for node in source.occurrences(name) if not any(map(is_function, ancestors(node))))
    return bool(assigned) or any(
        (node.parent and node.parent.type == "token_tree") or (binds(node) and not source.definitions(name))
        for node in opaque
    )
