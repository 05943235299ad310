"""From a module's name to its files, by each ecosystem's rules."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from merge_system.git.objects import Blobs, Tree
from merge_system.syntax.comments import split_comments

_SCRIPT_ENDINGS = ("", ".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".json")
_CARGO_DEPENDENCIES = (("dependencies",), ("dev-dependencies",), ("build-dependencies",), ("workspace", "dependencies"))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def rust_folder(path: str) -> str:
    """Where the child modules of a Rust file are."""
    return re.sub(r"(?:(?:^|/)(?:mod|lib|main))?\.rs$", "", path)


def _table(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        table = found if isinstance(found := table.get(key), dict) else {}
    return table


def _joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts)).removeprefix("./").removesuffix("/.")


def outward(path: str) -> Iterator[str]:
    while path:
        yield (path := folder_of(path))


def _closest(candidates: Iterable[str], path: str) -> list[str]:
    return sorted(candidates, key=lambda found: (-len(posixpath.commonprefix([found, path])), len(found), found))[:1]


class Modules:
    def __init__(self, tree: Tree, blobs: Blobs) -> None:
        self._tree, self._blobs = tree, blobs
        self._jvm = cache(self._find_jvm)
        self._aliases: dict[str, list[tuple[str, str]]] = {}
        self._manifests: dict[str, dict[str, Any]] = {}

    def _read(self, path: str) -> str:
        return (self._blobs.read(self._tree.get(path)) or b"").decode("utf-8-sig", "replace")

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tree:
            found[key(path)].append(path)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped(lambda path: path.rpartition("/")[2])

    @cached_property
    def _by_last_two(self) -> dict[str, list[str]]:
        return self._grouped(lambda path: path[path.rfind("/", 0, max(0, path.rfind("/"))) + 1 :])

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        return self._grouped(folder_of)

    def _ending_in(self, tail: str) -> list[str]:
        """A name such as `__init__.py` is everywhere, so its folder narrows the search."""
        parts = tail.split("/")
        namesakes = self._by_name.get(tail) if len(parts) == 1 else self._by_last_two.get("/".join(parts[-2:]))
        return [path for path in namesakes or () if f"/{path}".endswith(f"/{tail}")]

    def _present(self, candidates: Iterable[str]) -> list[str]:
        return next(([path] for path in candidates if path in self._tree), [])

    def locate(self, language: str, importer: str, module: str) -> list[str]:
        """Nothing for a module outside the repository."""
        if language == "python":
            return self._python(importer, module)
        if language in ("javascript", "typescript"):
            return self._script(importer, module.partition("?")[0])
        if language == "go":
            return self._go(module)
        if language == "rust":
            return self._rust(importer, module.split("::"))
        if language in ("java", "kotlin"):
            return self._jvm(module.replace(".", "/"))
        nearby = _joined(folder_of(importer), module)
        return self._present((nearby, f"{nearby}.rb")) or _closest(self._ending_in(module), importer)

    def _python(self, importer: str, module: str) -> list[str]:
        name = module.lstrip(".").replace(".", "/")
        tails = [f"{name}/__init__.py".lstrip("/"), f"{name}.py", f"{name}.pyi"]
        if dots := len(module) - len(module.lstrip(".")):
            return self._present(_joined(folder_of(importer), *[".."] * (dots - 1), tail) for tail in tails)
        # A folder is on the import path only if it is no package itself.
        found = [
            path
            for tail in tails
            for path in self._ending_in(tail)
            if f"{path.removesuffix(tail)}__init__.py" not in self._tree
            and (
                path.removesuffix(tail) in ("", "src/", "lib/")
                or "/" in tail
                or importer.startswith(path.removesuffix(tail))
            )
        ]
        return _closest(found, importer)

    def _script(self, importer: str, module: str) -> list[str]:
        if module.startswith("."):
            targets = [_joined(folder_of(importer), module)]
        else:
            configs = (
                _joined(folder, name) for folder in outward(importer) for name in ("tsconfig.json", "jsconfig.json")
            )
            targets = [
                _joined(target.replace("*", matched[1] if "*" in alias else ""))
                for config in self._present(configs)
                for alias, target in self._path_aliases(config)
                if (matched := re.fullmatch(re.escape(alias).replace(r"\*", "(.*)"), module))
            ]
        stems = [
            stem for target in targets for stem in (target, re.sub(r"\.[mc]?jsx?$", "", target), f"{target}/index")
        ]
        return self._present(stem + ending for stem in stems for ending in _SCRIPT_ENDINGS)

    def _path_aliases(self, config: str) -> list[tuple[str, str]]:
        """`paths` and `baseUrl` of a tsconfig, and of those that it extends."""
        if config not in self._aliases:
            aliases = self._aliases[config] = []
            with suppress(ValueError, AttributeError, TypeError):
                live = split_comments(config, self._read(config).encode())[0]
                settings = json.loads(re.sub(rb",(?=\s*[\]}])", b"", live))
                options, folder = settings.get("compilerOptions", {}), folder_of(config)
                root = _joined(folder, options.get("baseUrl", "."))
                aliases += [
                    (alias, _joined(root, path)) for alias, paths in options.get("paths", {}).items() for path in paths
                ]
                aliases += [("*", _joined(root, "*"))] * ("baseUrl" in options)
                parent = _joined(folder, settings.get("extends", ""))
                aliases += [
                    alias for path in self._present((parent, f"{parent}.json")) for alias in self._path_aliases(path)
                ]
        return self._aliases[config]

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        paths = self._by_name.get("go.mod", [])
        self._blobs.prefetch(self._tree[path] for path in paths)
        pattern = re.compile(r"^module\s+\"?([^\s\"]+)", re.MULTILINE)
        return {path: found[1] for path in paths if (found := pattern.search(self._read(path)))}

    def _go(self, module: str) -> list[str]:
        for manifest, name in sorted(self._go_modules.items(), key=lambda item: -len(item[1])):
            if f"{module}/".startswith(f"{name}/"):
                folder = f"{folder_of(manifest)}{module.removeprefix(name)}".strip("/")
                return [
                    path
                    for path in self.by_folder.get(folder, ())
                    if path.endswith(".go") and not path.endswith("_test.go")
                ]
        return []

    def _manifest(self, path: str) -> dict[str, Any]:
        import tomllib  # slow to import, and only Rust needs it

        if path not in self._manifests:
            self._manifests[path] = {}
            with suppress(ValueError, RecursionError):
                self._manifests[path] = tomllib.loads(self._read(path))
        return self._manifests[path]

    @cached_property
    def _crates(self) -> dict[str, list[str]]:
        """The manifests by the name of their library."""
        paths = self._by_name.get("Cargo.toml", [])
        self._blobs.prefetch(self._tree[path] for path in paths)
        found = defaultdict(list)
        for path in paths:
            manifest = self._manifest(path)
            name = _table(manifest, "lib").get("name") or _table(manifest, "package").get("name", "")
            found[str(name).replace("-", "_")].append(path)
        return found

    def _crate_roots(self, importer: str, name: str) -> list[str]:
        """A dependency may rename a crate, and its `path` tells two crates of one name apart."""
        namesakes = self._crates.get(name, [])
        by_path = (
            _joined(folder, str(dependency["path"]), "Cargo.toml")
            for folder in outward(importer)
            for keys in _CARGO_DEPENDENCIES
            if (listed := _table(self._manifest(_joined(folder, "Cargo.toml")), *keys))
            for spelling in (name, name.replace("_", "-"))
            if "path" in (dependency := _table(listed, spelling))
        )
        return [
            _joined(folder_of(path), str(_table(self._manifest(path), "lib").get("path", "src/lib.rs")))
            for path in self._present(by_path) or _closest(namesakes, importer)
        ]

    def _rust(self, importer: str, parts: list[str]) -> list[str]:
        first, *rest = parts
        own = rust_folder(importer)
        if first == "crate":
            roots = (_joined(folder, name) for folder in outward(importer) for name in ("lib.rs", "main.rs"))
            start = [folder_of(root) for root in self._present(roots)]
        elif first in ("self", "super"):
            start = [own if first == "self" else folder_of(own)]
        elif self._present((_joined(own, f"{first}.rs"), _joined(own, first, "mod.rs"))):
            start = [_joined(own, first)]
        else:
            crates = self._crate_roots(importer, first)
            if not rest and (root := self._present(crates)):
                return root
            start = [folder_of(path) for path in crates]
        stems = [_joined(folder or ".", *(".." if part == "super" else part for part in rest)) for folder in start]
        return self._present(_joined(stem + end) for stem in stems for end in (".rs", "/mod.rs", "/lib.rs", "/main.rs"))

    def _find_jvm(self, package: str) -> list[str]:
        """A package's files in every source set, or the file of a class whose member is imported."""
        folders = (folder for folder in self.by_folder if f"/{folder}".endswith(f"/{package}"))
        files = [path for folder in folders for path in self.by_folder[folder] if path.endswith((".java", ".kt"))]
        return files or [*self._ending_in(f"{package}.java"), *self._ending_in(f"{package}.kt")]
