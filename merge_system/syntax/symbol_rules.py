"""The part of a language's record that says how its files use each other's names. `analysis/symbols` applies it."""

from collections.abc import Callable, Iterable, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from merge_system.git.repo import decode
from merge_system.syntax.imports import Import
from merge_system.syntax.project_files import ProjectFiles, find_by_path

if TYPE_CHECKING:
    from tree_sitter import Node

_CONSTRUCTORS = (b"__init__", b"constructor", b"initialize", b"__construct", b"init")


class Modules(Struct, frozen=True, kw_only=True):
    """How a file reaches the names of another."""

    import_queries: Sequence[Path] = ()
    """They find a file's imports. `docs/plugins.md` explains the captures."""
    import_hints: Sequence[bytes] = ()
    """Patterns of which every import matches one. A file is parsed only as far as the last match."""
    local_name: Callable[[bytes], bytes] = bytes
    """What a file calls a module that it imports whole and without an alias. By default, the module's full name."""
    find: Callable[[ProjectFiles, str, str], Sequence[str]] = find_by_path
    """The files of a module, given the importer's path and the module's name. Empty for one outside the repository."""
    scope: Literal["file", "folder", "package", "global"] = "file"
    """Where a top-level name is seen without an import. A package is what a file's `package` line names."""
    separator: bytes = b""
    """What stands between a module's name and that of a module within it, if the inner can be imported as a name."""
    child_folder: Callable[[str], str] | None = None
    """Where modules form a tree: the folder with a file's child modules, which see even its private imports."""
    paths_in_code: bool = False
    """Code may name a module by its path with no import, and any part of a path may be an imported name."""
    by_namespace: bool = False
    """An import names a `namespace`, which any file may declare."""
    named_by_path: bool = False
    """A file's path is part of the name by which it is imported."""
    explicit_exports: bool = False
    """A module hides what it does not `export`, and importers name its default export after the file."""
    implicit_default: bool = False
    """Every file has a default export."""
    folder_is_unit: bool = False
    """The files of a folder are as a rule built together, and use each other without an import."""
    settings_files: Sequence[str] = ()
    """Patterns for the names of the files that `find` reads, such as `go.mod`."""
    other_names: Callable[[ProjectFiles, str], Iterable[str]] | None = None
    """The names that such files give to the file at a path, or to its package, and that an import may use instead."""
    folder_stems: Sequence[str] = ()
    """A file with such a name, apart from its ending, is imported by the name of its folder."""
    refuses_unused: bool = False
    """An import or a local variable that nothing uses is an error."""
    needed_unnamed: bytes | None = b""
    """A pattern for the imports that a file may need though it never has their names. By default, all."""
    folder_files: Sequence[str] = ()
    """The names of the files that are loaded with their folder, such as `__init__.py`."""
    headers: tuple[str, ...] = ()
    """The endings of files that are pasted into others, so that even their `static` names are seen there."""
    tests: tuple[str, ...] = ()
    """The endings of files that cannot be imported, because they hold tests."""

    def files_of(self, files: ProjectFiles, importer: str, item: Import) -> list[str]:
        """The files that an import loads: those of its module, and of the imported name if that is a module too."""
        if not item.module:
            return []
        found = list(files.once(self.find, importer, decode(item.module)))
        if self.separator and item.name:
            # The name in Python's `from . import a` has its separator already.
            inner = item.module.removesuffix(self.separator) + self.separator + item.name
            found += self.find(files, importer, decode(inner))
        return found


class Classes(Struct, frozen=True, kw_only=True):
    """Where a class gets its members, and how they are reached."""

    constructors: tuple[bytes, ...] = _CONSTRUCTORS
    """The names that a constructor may have, beside that of its class."""
    implicit_this: bool = False
    """A method may name a member of its class without `this`."""
    explicit_self: bool = False
    """A method's first parameter is the object, for which a call passes no argument."""
    receivers: bool = False
    """A method is declared outside its type, anywhere in the package, and gives the object a name of its choice."""
    spread_over_files: bool = False
    """Other files may declare more members of a class."""
    extensions: bool = False
    """A function of the same name elsewhere may serve as a method, by a trait or as an extension."""
    member_hooks: tuple[bytes, ...] = ()
    """Where code can add members while it runs: the words by which a class shows that it does, such as `setattr(`."""
    forwarding_member: bytes = b""
    """A class with this member may get any other from elsewhere, as with Rust's `deref`."""
    universal_members: tuple[bytes, ...] = ()
    """The members that every object has."""
    implicitly_abstract: bool = False
    """A class that leaves an abstract member open is abstract without saying so."""
    implicit_interfaces: bool = False
    """A type implements every interface whose methods it has, without naming it."""
    super_calls: bool = False
    """`super(...)` or `: base(...)` calls the constructor of the base class."""
    arrow_access: bool = False
    """`a->b` is a member of `a`."""


class Calls(Struct, frozen=True, kw_only=True):
    """How parameters are declared, and what a call must fit."""

    typed: bool = False
    """An override must repeat the types of the parameters, and not only their number."""
    type_position: Literal["before", "after"] | None = None
    """Where a variable's type stands, if not behind a colon: `Mail mail`, or `mail Mail`."""
    by_name: bool = False
    """A caller may pass any argument by its parameter's name."""
    bare_parameters: bool = False
    """The grammar gives a plain parameter as a mere identifier."""
    inline_parameters: bool = False
    """The grammar has no node for the list, so the parameters are children of the function."""
    grouped_parameters: bool = False
    """Several parameters may share one type, as in `a, b int`."""
    unnamed_parameters: bool = False
    """A parameter may be a type alone."""
    star_collects: bool = False
    """`*rest` takes the remaining arguments."""
    keywords_after_rest: bool = False
    """The parameters after `*rest` can be passed only by name."""
    trailing_lambda: bool = False
    """A block after the brackets is the last argument."""
    multiple_results: bool = False
    """A function may have several results, of which an assignment must take all."""
    exact_types: bool = False
    """A value must have the very type that is asked for, unless that is an interface."""
    optional_by_use: bool = False
    """A caller may leave out any argument, so a parameter that the body tests first is optional."""
    implicit_calls: bool = False
    """A method is called by its name alone, so a use does not tell it from a field."""
    awaiting: Literal["lenient", "strict", "implicit"] = "lenient"
    """`strict`: to await a plain result is an error. `implicit`: a call waits without any `await`."""


class Declaration(NamedTuple):
    """What may decide whether a declaration is public. `owner` is the class of a member."""

    name: bytes
    owner: bytes | None
    modifiers: Set[bytes]
    """The words before its name."""
    is_exported: bool
    in_class: bool
    in_interface: bool
    """It stands in an interface, a trait or an enum, and is not marked `private`."""
    node: "Node"


def is_not_private(declaration: Declaration) -> bool:
    return declaration.is_exported and declaration.modifiers.isdisjoint((b"private", b"internal"))


def has_no_underscore(declaration: Declaration) -> bool:
    """A special method such as `__eq__` is public too."""
    if declaration.name.endswith(b"__") and declaration.owner is not None:
        return True
    return not declaration.name.startswith(b"_")


def is_outside_private_section(declaration: Declaration) -> bool:
    """Outside a class, `static` keeps a name to its file."""
    if _is_in_private_section(declaration.node):
        return False
    return declaration.in_class or b"static" not in declaration.modifiers


def _is_in_private_section(node: "Node") -> bool:
    """Whether it stands below a `private` line, or at the top of a C++ class."""
    while earlier := node.prev_named_sibling:
        node = earlier
        if node.type in ("access_specifier", "identifier") and node.text in (b"public", b"protected", b"private"):
            return node.text == b"private"
    body = node.parent
    return bool(body and body.parent and body.parent.type == "class_specifier")


def has_modifier(*words: bytes) -> Callable[[Declaration], bool]:
    """For a language in which a name is private unless one of these words stands before it."""
    return lambda declaration: declaration.in_interface or not declaration.modifiers.isdisjoint(words)


class Symbols(Struct, frozen=True):
    """Languages of one `family` can call each other. `is_public` serves the policy's `public_api`.

    `standalone_files` names the files that a tool runs with names of its own, such as `Gemfile`. They are not followed.
    `queries` find what a file declares and refers to. `docs/plugins.md` lists their captures.
    `builtins` are names that need no import, and that a project often defines or imports until it can rely on that.
    """

    family: str
    modules: Modules = Modules()
    classes: Classes = Classes()
    calls: Calls = Calls()
    is_public: Callable[[Declaration], bool] = is_not_private
    standalone_files: tuple[str, ...] = ()
    queries: Sequence[Path] = ()
    builtins: Set[str] = frozenset()

    @property
    def imports_extensions(self) -> bool:
        """Whether an import may bring a function that is called as a member, as in Kotlin."""
        return self.classes.extensions and self.modules.scope == "package"
