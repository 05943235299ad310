"""Resolving a name, as used in a file, to its definitions in one tree.

`depth` counts the imports and bases that a search has gone through. Beyond `_MAX_DEPTH`, the answer is unknown.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial

from tree_sitter import Node

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.declarations import class_name, declared_by, names_declared
from merge_system.analysis.symbols.declared_names import may_declare
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.library import DeclarationSearch, File, Library
from merge_system.analysis.symbols.lookup import Absent, Found, Module, definitions_in, first_found
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.unread_names import may_make_member, may_make_name
from merge_system.analysis.symbols.uses import name_parts
from merge_system.git.objects import Tree
from merge_system.syntax.imports import ALL, Import
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.languages import family_of
from merge_system.syntax.project_files import ProjectFiles, folder_of
from merge_system.syntax.reads import Reads, Record, Search

# Bases from outside the repository that are known to give a class no members of its own.
_EMPTY_BASES = (b"object", b"ABC", b"Protocol", b"Generic", b"Enum", b"IntEnum", b"Flag", b"IntFlag")
_OWN_TYPE = ((b"Self",), (b"self",), (b"static",), (b"this",))
_MAX_DEPTH = 8
_MAX_FILES = 60


class _InFolder(Search, frozen=True):
    folder: str
    name: bytes

    def may_find(self, path: str, content: Callable[[], bytes]) -> bool:
        return folder_of(path) == self.folder and self.name in content()


class _InFamily(Search, frozen=True):
    family: str
    name: bytes

    def may_find(self, path: str, content: Callable[[], bytes]) -> bool:
        return family_of(path) == self.family and may_declare(content(), self.name)


class Index:
    """It tells `reads` what it looks at in the tree. `tree` itself does not, so a check asks `files` instead.

    `declaring` stands in for a `DeclarationSearch` of the tree, and may give files of other trees too.
    """

    def __init__(
        self,
        tree: Tree,
        library: Library,
        reads: Reads | None = None,
        declaring: Callable[[str, bytes], Iterable[File]] | None = None,
    ) -> None:
        self.tree = tree
        self._library = library
        self.files = ProjectFiles(tree, library.blobs, reads)
        self._reads = self.files.reads
        self._defined: dict[object, tuple[list[Definition], Record]] = {}
        self._members: dict[object, Found] = {}
        self._declaring = declaring or DeclarationSearch(tree, library).files
        self._everywhere: dict[object, tuple[list[Definition], Record]] = {}

    def afresh(self) -> "Index":
        """For work whose reads are recorded. It has none of the members that were found so far.

        Where a search for a member meets a circle or `_MAX_DEPTH`, its answer depends on what was asked before it.
        """
        index = copy(self)
        index._members = {}
        return index

    def source(self, path: str) -> Source | None:
        self._reads.file(path)
        return self._library.source(self.tree, path)

    def imports(self, source: Source) -> list[Import]:
        return source.imports

    def _defined_in(self, paths: Sequence[str], name: bytes, owner: bytes | None = None) -> list[Definition]:
        """With at least those at the top level, or those of the class `owner`."""
        return self._reads.once(self._defined, (*paths, name, owner), partial(self._search, paths, name, owner))

    def _search(self, paths: Sequence[str], name: bytes, owner: bytes | None) -> list[Definition]:
        """Most files of a package only use the name. They are parsed only to make sure that it is missing."""
        self.files.prefetch(paths)
        if len(paths) == 1:
            self._reads.file(paths[0])
        else:
            for folder in set(map(folder_of, paths)):
                self._reads.search(_InFolder(folder, name))
        holding = [path for path in paths if name in self._library.blobs.content(self.tree[path])]
        sources = list(filter(None, map(self.source, holding)))
        likely = [source for source in sources if may_declare(source.content, name)]
        found = _definitions(likely, name)
        if name in KEYWORDS or any(definition.owner == owner for definition in found):
            return found
        return _definitions(sources, name)

    def everywhere(self, user: Source, name: bytes) -> list[Definition]:
        """Every definition of the name in the user's family of languages."""
        family = family_of(user.path) or ""
        return self._reads.once(self._everywhere, (family, name), partial(self._search_family, family, name))

    def _search_family(self, family: str, name: bytes) -> list[Definition]:
        self._reads.search(_InFamily(family, name))
        paths = {path for path, entry in self._declaring(family, name) if self.tree.get(path) == entry}
        sources = list(filter(None, map(self.source, sorted(paths))))
        return _definitions(sources[:_MAX_FILES], name)

    def module(self, source: Source, name: bytes) -> Module | Absent:
        """The module that `source` calls `name`. An empty name is the file itself."""
        if not name:
            return Module([source.path], name, source)
        files = self.files.once(source.modules.find, source.path, name.decode(errors="replace"))
        return Module(files, name, source) if files else Absent.UNKNOWN

    def _followed_module(self, source: Source, name: bytes, depth: int) -> Module | Absent:
        """In Rust, any part of a module's path may be a name that `use` gave to another module or crate."""
        found: Found = self.module(source, name)
        if found is Absent.UNKNOWN and source.modules.paths_in_code and depth <= _MAX_DEPTH:
            parent, _, last = name.rpartition(source.modules.separator)
            aliases = (item for item in self.imports(source) if item.local == last and item.module != last)
            if parent:
                found = self.member(self._followed_module(source, parent, depth), last, depth + 1)
            elif alias := next(aliases, None):
                found = self.imported(source, alias, depth + 1)
        return found if isinstance(found, Module) else Absent.UNKNOWN

    def imported(self, source: Source, item: Import, depth: int = 0) -> Found:
        """What an import of `source` brings."""
        if item.name and source.modules.by_namespace:
            return self._in_namespace(source, item.module, item.name)
        if item.name and not item.module:
            return self.unqualified(source, None, item.name, depth + 1)
        module = self._followed_module(source, item.module, depth)
        if item.name is None or item.name == ALL:
            return module
        if isinstance(module, Absent):
            # A folder without a file of its own can still be a package.
            return self._submodule(Module((), item.module, source), item.name) or module
        return self.member(module, item.name, depth + 1)

    def _in_namespace(self, user: Source, namespace: bytes, name: bytes) -> Found:
        declaration = re.compile(rb"namespace\s+%b\s*[;{]" % re.escape(namespace))
        namesakes = _top_level(self.everywhere(user, name))
        return [found for found in namesakes if declaration.search(found.source.content)] or Absent.MISSING

    def _submodule(self, module: Module, name: bytes) -> Module | None:
        separator = module.importer.modules.separator
        if not separator:
            return None
        # The name in Python's `from . import a` has its separator already.
        prefix = module.name if module.name.endswith(separator) else module.name + separator
        found = self.module(module.importer, prefix + name)
        return found if isinstance(found, Module) else None

    def member(self, scope: Found, name: bytes, depth: int = 0) -> Found:
        """The name within a module or a class."""
        if isinstance(scope, Absent) or depth > _MAX_DEPTH:
            return Absent.UNKNOWN
        key: object
        if isinstance(scope, Module):
            key = (*scope.files, scope.name, scope.holds_importer, name)
            attempts = self._in_module(scope, name, depth)
        elif owners := [found for found in scope if found.is_class]:
            key = (*((owner.source.path, owner.node) for owner in owners), name)
            attempts = (found for owner in owners for found in self._in_class(owner, name, depth))
        else:
            return Absent.UNKNOWN
        if key not in self._members:
            # Bases and imports can lead in a circle. A search that comes back here finds this, and stops.
            self._members[key] = Absent.UNKNOWN
            self._members[key] = first_found(attempts)
        return self._members[key]

    def _in_module(self, module: Module, name: bytes, depth: int) -> Iterator[Found]:
        yield self._submodule(module, name) or ()
        yield [found for found in self._defined_in(module.files, name) if _is_offered(found, module)]
        if len(module.files) != 1:
            return
        source = self.source(module.files[0])
        if source:
            yield from self._passed_on(module, source, name, depth)
        if source is None or may_make_name(source, name):
            yield Absent.UNKNOWN

    def _passed_on(self, module: Module, source: Source, name: bytes, depth: int) -> Iterator[Found]:
        """What the module, whose file is `source`, has under this name from its own imports."""
        for item in self.imports(source):
            if item.local == name and item.shared:
                yield self.imported(source, item, depth)
            elif item.name == ALL and item.shared:
                yield self.member(self.imported(source, item, depth), name, depth + 1)
            elif item.name == ALL and module.holds_importer and item.inherited:
                # Nearly every crate has such an import from outside, which must not make all its names unknown.
                found = self.member(self.imported(source, item, depth), name, depth + 1)
                yield () if isinstance(found, Absent) else found

    def own_members(self, owner: Definition, name: bytes) -> list[Definition]:
        """Those that the class has itself, not from a base."""
        source = owner.source
        if not owner.name or "transparent" in owner.flags:
            return [member for member in owner.members if member.name == name]
        found = _owned_by(owner, source.definitions(name))
        if source.classes.receivers:
            return found or _owned_by(owner, self._defined_in(self._package(source), name, owner.name))
        if not found and source.classes.spread_over_files:
            return _owned_by(owner, self.everywhere(source, name))
        return found

    def _in_class(self, owner: Definition, name: bytes, depth: int) -> Iterator[Found]:
        yield self.own_members(owner, name)
        for base in self.bases(owner, depth + 1):
            yield self.member(base, name, depth + 1)
        forwarding = owner.source.classes.forwarding_member
        if may_make_member(owner, name) or (forwarding and self.own_members(owner, forwarding)):
            yield Absent.UNKNOWN

    def bases(self, owner: Definition, depth: int = 0) -> Iterator[Found]:
        for base in owner.bases:
            if text_of(owner.source.forms.last_name(base)) not in _EMPTY_BASES:
                yield self.named_type(owner.source, base, depth)

    def named_type(self, source: Source, node: Node, depth: int = 0) -> Found:
        """The class that a type, a base or a constructor's name stands for."""
        if written_out := source.forms.of(source.forms.unwrapped(node), "class"):
            return [source.class_from(written_out)]
        parts = name_parts(source.forms, node)
        if parts is None:
            return Absent.UNKNOWN
        if parts in _OWN_TYPE:
            return self.enclosing_class(source, node)
        return self.path(source, None, parts, depth)

    def _package(self, source: Source) -> list[str]:
        """The files of the package that it declares, or else of its folder."""
        if source.modules.scope == "package":
            declared = re.search(rb"(?m)^package\s+([\w.]+)", source.live)
            if declared and isinstance(module := self.module(source, declared[1]), Module):
                return list(module.files)
        siblings = self.files.in_folder(folder_of(source.path))
        return [path for path in siblings if family_of(path) == family_of(source.path)]

    def enclosing_class(self, source: Source, node: Node) -> Found:
        """By its name where it has one, because other files may have more of it."""
        for outer in source.forms.around(node, "class", "function"):
            if outer.kind == "function":
                # C++ defines a method outside its class.
                declared = next((declared_by(source.forms, name) for name in names_declared(source.forms, outer)), None)
                if declared and (owner := declared.part("owner")):
                    return self.named_type(source, owner, 1)
            elif "extension" in outer.flags:
                return self.named_type(source, outer.parts("name")[0], 1)
            elif name := class_name(source.forms, outer):
                return self.unqualified(source, None, name, 1)
            else:
                return [source.class_from(outer)]
        return Absent.UNKNOWN

    def unqualified(self, source: Source, node: Node | None, name: bytes, depth: int = 0) -> Found:
        """A bare name at `node`, or at the top of the file. The caller looks for local variables."""
        if depth > _MAX_DEPTH:
            return Absent.UNKNOWN
        return first_found(self._in_scopes(source, node, name, depth))

    def _in_scopes(self, source: Source, node: Node | None, name: bytes, depth: int) -> Iterator[Found]:
        """From the innermost scope outward."""
        own = source.definitions(name)
        classes = set()
        if node and source.classes.implicit_this:
            classes = {class_name(source.forms, outer) for outer in source.forms.around(node, "class")}
        yield _without_constructors(definition for definition in own if definition.owner in classes)
        for item in self.imports(source):
            if item.local == name and item.module:
                yield self.imported(source, item, depth)
                return
        yield from self._at_top_level(source, name, depth, with_inner_classes=node is None)
        if node and source.classes.implicit_this and (classes or self.enclosing_class(source, node) != Absent.UNKNOWN):
            inherited = self.member(self.enclosing_class(source, node), name, depth + 1)
            yield inherited if isinstance(inherited, Absent) else _without_constructors(definitions_in(inherited))

    def _at_top_level(self, source: Source, name: bytes, depth: int, *, with_inner_classes: bool) -> Iterator[Found]:
        """In the file, in the files that it sees without an import, and in the modules that it imports whole."""
        own = [
            found for found in source.definitions(name) if not found.owner or (found.is_class and with_inner_classes)
        ]
        if source.modules.scope == "global":
            own += [
                found for found in self.everywhere(source, name) if found.source is not source and _is_global(found)
            ]
        yield own
        if source.modules.scope in ("folder", "package"):
            yield _top_level(self._defined_in(self._package(source), name))
        for item in self.imports(source):
            if item.name == ALL:
                yield self.member(self._followed_module(source, item.module, depth), name, depth + 1)

    def path(self, source: Source, node: Node | None, parts: Sequence[bytes], depth: int = 0) -> Found:
        """`a.b.c`, where `a` is a module, a class or any top-level name."""
        found: Found
        if leading := self._leading_module(source, parts):
            found, rest = leading
        else:
            found, rest = self.unqualified(source, node, parts[0], depth), parts[1:]
        if rest and found is Absent.MISSING and source.modules.scope == "global":
            # The first part is a namespace, which has no definition of its own.
            namesakes = filter(_is_global, self.everywhere(source, parts[-1]))
            namespace = b"namespace " + parts[-2]
            return [namesake for namesake in namesakes if namespace in namesake.source.content] or Absent.MISSING
        for part in rest:
            found = self.member(found, part, depth)
        return found

    def _leading_module(self, source: Source, parts: Sequence[bytes]) -> tuple[Module, Sequence[bytes]] | None:
        """The module that the first parts name, as after Python's `import a.b` or in `crate::a::b`, and the rest."""
        for size in range(len(parts) - 1, 0, -1):
            if source.modules.paths_in_code:
                name = source.modules.separator.join(parts[:size])
            else:
                name = b".".join(parts[:size])
                if size == 1 or not any(item.local == name for item in self.imports(source)):
                    continue
            module = self.module(source, name)
            if isinstance(module, Module):
                return module, parts[size:]
        return None


def callables(found: Sequence[Definition]) -> list[Definition]:
    """The definitions that a call would run: for a class, its constructors."""
    candidates = list(found)
    for owner in found:
        if owner.is_class:
            for name in (*owner.source.classes.constructors, owner.name):
                candidates += _owned_by(owner, owner.source.definitions(name))
    return [definition for definition in candidates if definition.parameters is not None]


def _definitions(sources: Iterable[Source], name: bytes) -> list[Definition]:
    return [definition for source in sources for definition in source.definitions(name)]


def _top_level(definitions: Iterable[Definition]) -> list[Definition]:
    return [definition for definition in definitions if not definition.owner]


def _owned_by(owner: Definition, definitions: Iterable[Definition]) -> list[Definition]:
    return [definition for definition in definitions if definition.owner == owner.name]


def _without_constructors(definitions: Iterable[Definition]) -> list[Definition]:
    """Within a class, its name means the class and not a constructor of that name."""
    return [definition for definition in definitions if definition.name != definition.owner]


def _is_offered(definition: Definition, module: Module) -> bool:
    """A member counts if the module's name ends in its class, as in Java's static imports."""
    if not definition.source.exports(definition) or definition.is_default_export:
        return False
    return not definition.owner or (b"." + module.name).endswith(b"." + definition.owner)


def _is_global(definition: Definition) -> bool:
    if definition.owner and not definition.is_class:
        return False
    in_header = definition.source.path.endswith(definition.source.modules.headers)
    return in_header or not definition.header.startswith(b"static ")
