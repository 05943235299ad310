"""Rust."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from merge_system.syntax.comment_styles import C_STYLE
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles, closest, folder_of, joined, outward
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, has_modifier

_BUILTINS = frozenset("FromIterator Future IntoFuture TryFrom TryInto align_of size_of size_of_val".split())
_DEPENDENCY_TABLES = (("dependencies",), ("dev-dependencies",), ("build-dependencies",), ("workspace", "dependencies"))
_MODULE_ENDINGS = (".rs", "/mod.rs", "/lib.rs", "/main.rs")


def _child_folder(path: str) -> str:
    return re.sub(r"(?:(?:^|/)(?:mod|lib|main))?\.rs$", "", path)


def _find_module(files: ProjectFiles, importer: str, module: str) -> list[str]:
    first, *rest = module.split("::")
    own = _child_folder(importer)
    if first == "crate":
        roots = (joined(folder, name) for folder in outward(importer) for name in ("lib.rs", "main.rs"))
        starts = [folder_of(root) for root in files.first_present(roots)]
    elif first == "self":
        starts = [own]
    elif first == "super":
        starts = [folder_of(own)]
    elif joined(own, f"{first}.rs") in files or joined(own, first, "mod.rs") in files:
        starts = [joined(own, first)]
    else:
        crates = files.once(_crate_roots, importer, first)
        if not rest and (root := files.first_present(crates)):
            return root
        starts = [folder_of(path) for path in crates]
    steps = [".." if part == "super" else part for part in rest]
    stems = [joined(folder or ".", *steps) for folder in starts]
    return files.first_present(joined(stem + ending) for stem in stems for ending in _MODULE_ENDINGS)


def _crate_roots(files: ProjectFiles, importer: str, name: str) -> list[str]:
    """A dependency may rename a crate, and its `path` tells two crates of one name apart."""
    namesakes = files.once(_manifests_by_crate).get(name, [])
    manifests = files.first_present(_manifests_by_path(files, importer, name)) or closest(namesakes, importer)
    return [_library_root(files, manifest) for manifest in manifests]


def _manifests_by_path(files: ProjectFiles, importer: str, name: str) -> Iterator[str]:
    """Where the manifests around the importer say that the dependency `name` is."""
    for folder in outward(importer):
        manifest = files.once(_manifest, joined(folder, "Cargo.toml"))
        for keys in _DEPENDENCY_TABLES:
            for spelling in (name, name.replace("_", "-")):
                dependency = _table(manifest, *keys, spelling)
                if "path" in dependency:
                    yield joined(folder, str(dependency["path"]), "Cargo.toml")


def _manifests_by_crate(files: ProjectFiles) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in files.named("Cargo.toml"):
        found[_crate_name(files, path)].append(path)
    return found


def _crate_names(files: ProjectFiles, path: str) -> list[str]:
    """The name of the crate whose root the file is."""
    names = []
    for manifest in files.first_present(joined(folder, "Cargo.toml") for folder in outward(path)):
        if _library_root(files, manifest) == path:
            names.append(_crate_name(files, manifest))
    return names


def _crate_name(files: ProjectFiles, path: str) -> str:
    manifest = files.once(_manifest, path)
    name = _table(manifest, "lib").get("name") or _table(manifest, "package").get("name", "")
    return str(name).replace("-", "_")


def _library_root(files: ProjectFiles, manifest: str) -> str:
    library = _table(files.once(_manifest, manifest), "lib")
    return joined(folder_of(manifest), str(library.get("path", "src/lib.rs")))


def _manifest(files: ProjectFiles, path: str) -> dict[str, Any]:
    import tomllib  # slow to import

    try:
        return tomllib.loads(files.read(path))
    except (ValueError, RecursionError):
        return {}


def _table(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one."""
    for key in keys:
        inner = table.get(key)
        if not isinstance(inner, dict):
            return {}
        table = inner
    return table


RUST = Language(
    "rust",
    ["*.rs"],
    "tree_sitter_rust:language",
    built_in_queries("rust"),
    notes=["attribute_item"],
    file_type="source",
    comments=C_STYLE,
    traits=Traits(declarations_only=True, strict_imports=True, moves_values=True),
    symbols=Symbols(
        "rust",
        Modules(
            import_queries=built_in_queries("imports/rust"),
            import_hints=(rb"use\s",),
            find=_find_module,
            separator=b"::",
            child_folder=_child_folder,
            paths_in_code=True,
            settings_files=("Cargo.toml",),
            other_names=_crate_names,
            folder_stems=("mod", "lib", "main"),
            named_by_path=True,
        ),
        Classes(spread_over_files=True, extensions=True, forwarding_member=b"deref"),
        Calls(typed=True, awaiting="strict"),
        is_public=has_modifier(b"pub"),
        queries=built_in_queries("symbols/rust"),
        builtins=_BUILTINS,
    ),
)
