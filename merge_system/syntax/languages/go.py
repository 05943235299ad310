"""Go."""

import re

from merge_system.syntax.comment_styles import SLASH_STAR, SLASHES, STRING, CommentStyle
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles, folder_of
from merge_system.syntax.symbol_rules import Calls, Classes, Declaration, Modules, Symbols

_BUILTINS = frozenset("any clear comparable max min".split())
_TESTS = ("_test.go",)


def _package_name(path: bytes) -> bytes:
    """As `goimports` guesses it: `yaml` for `yaml.v3`, `yaml/v3` and `go-yaml`."""
    last = re.sub(rb"/v\d+$", b"", path).rpartition(b"/")[2]
    return re.split(rb"[.-]", last.removeprefix(b"go-"))[0]


def _module_folders(files: ProjectFiles) -> list[tuple[str, str]]:
    """The name and the folder of each `go.mod`, the longest name first."""
    modules = []
    for manifest in files.named("go.mod"):
        if found := re.search(r'(?m)^module\s+"?([^\s"]+)', files.read(manifest)):
            modules.append((found[1], folder_of(manifest)))
    return sorted(modules, key=lambda module: -len(module[0]))


def _find_package(files: ProjectFiles, _importer: str, package: str) -> list[str]:
    for name, root in files.once(_module_folders):
        if f"{package}/".startswith(f"{name}/"):
            folder = f"{root}{package.removeprefix(name)}".strip("/")
            paths = files.in_folder(folder)
            return [path for path in paths if path.endswith(".go") and not path.endswith(_TESTS)]
    return []


def _module_names(files: ProjectFiles, path: str) -> list[str]:
    """The package beside a `go.mod` is imported by the module's name, whatever its folder is called."""
    return [name for name, root in files.once(_module_folders) if root == folder_of(path)]


def _is_capitalised(declaration: Declaration) -> bool:
    return all(name[:1].isupper() for name in (declaration.name, declaration.owner) if name)


GO = Language(
    "go",
    ["*.go"],
    "tree_sitter_go:language",
    built_in_queries("go"),
    inlined=["statement_list"],
    file_type="source",
    aligned=("field_declaration", "keyed_element", "const_spec", "var_spec"),
    comments=CommentStyle((SLASHES, SLASH_STAR), STRING + rb"|`[^`]*+`"),
    traits=Traits(declarations_only=True, strict_imports=True),
    symbols=Symbols(
        "go",
        Modules(
            import_queries=built_in_queries("imports/go"),
            import_hints=(rb"\nimport\b",),
            local_name=_package_name,
            find=_find_package,
            scope="folder",
            folder_is_unit=True,
            settings_files=("go.mod",),
            other_names=_module_names,
            refuses_unused=True,
            tests=_TESTS,
        ),
        Classes(receivers=True, implicit_interfaces=True),
        Calls(typed=True, type_position="after", grouped_parameters=True, multiple_results=True, exact_types=True),
        is_public=_is_capitalised,
        queries=built_in_queries("symbols/go"),
        builtins=_BUILTINS,
    ),
)
