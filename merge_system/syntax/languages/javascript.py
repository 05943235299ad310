"""JavaScript, TypeScript and Vue."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from merge_system.syntax.comment_styles import C_STYLE, COMPONENT_STYLE, SLASH_STAR, SLASHES, STRING, CommentStyle
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles, folder_of, joined, outward
from merge_system.syntax.readers import class_lists
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols

_BUILTINS = frozenset(
    "AbortController Blob Buffer FormData Headers Promise Request Response TextDecoder TextEncoder URL "
    "URLSearchParams WebSocket crypto fetch performance process setTimeout structuredClone".split()
)

# Each starts with a fixed word, which is searched for many times faster than a choice of words.
_IMPORT_HINTS = (
    rb"import(?:Actual)?\b",
    rb"require(?:Actual|\.resolve)?\s*\(",
    rb"export\s*(?:type\s*)?(?:[{*]|default\b)",
    rb"\.(?:mock|doMock)\(",
)
_CONFIGS = ("tsconfig.json", "jsconfig.json")
_ENDINGS = ("", ".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".json")


def _find_module(files: ProjectFiles, importer: str, module: str) -> list[str]:
    module = module.partition("?")[0]
    targets = [joined(folder_of(importer), module)] if module.startswith(".") else _by_alias(files, importer, module)
    stems = []
    for target in targets:
        # TypeScript imports `a.ts` as `a.js`.
        stems += [target, re.sub(r"\.[mc]?jsx?$", "", target), f"{target}/index"]
    return files.first_present(stem + ending for stem in stems for ending in _ENDINGS)


def _by_alias(files: ProjectFiles, importer: str, module: str) -> list[str]:
    """The paths that the nearest tsconfig gives for a module's name."""
    configs = (joined(folder, name) for folder in outward(importer) for name in _CONFIGS)
    nearest = files.first_present(configs)
    # A project that is moving to TypeScript may still have its aliases in the jsconfig beside it.
    beside = [joined(folder_of(config), name) for config in nearest for name in _CONFIGS]
    targets = []
    for config in filter(files.__contains__, beside):
        for alias, target in files.once(_path_aliases, config):
            if matched := re.fullmatch(re.escape(alias).replace(r"\*", "(.*)"), module):
                targets.append(joined(target.replace("*", matched[1] if "*" in alias else "")))
    return targets


def _path_aliases(files: ProjectFiles, config: str) -> list[tuple[str, str]]:
    """`paths` and `baseUrl` of a tsconfig, and of those that it extends, as far as they can be read."""
    aliases: list[tuple[str, str]] = []
    pending = [config]
    seen = set()
    with suppress(ValueError, AttributeError, TypeError):
        while pending and pending[0] not in seen:
            [config] = pending
            seen.add(config)
            live, _ = C_STYLE.split(files.read(config).encode())
            settings = json.loads(re.sub(rb",(?=\s*[\]}])", b"", live))
            options = settings.get("compilerOptions", {})
            root = joined(folder_of(config), options.get("baseUrl", "."))
            aliases += [
                (alias, joined(root, path)) for alias, paths in options.get("paths", {}).items() for path in paths
            ]
            if "baseUrl" in options:
                aliases.append(("*", joined(root, "*")))
            parent = joined(folder_of(config), settings.get("extends", ""))
            pending = files.first_present((parent, f"{parent}.json"))
    return aliases


def _other_names(files: ProjectFiles, path: str) -> Iterator[str]:
    """The name of its package, by which others in a workspace import it, and the aliases that stand for it alone."""
    for manifest in files.first_present(joined(folder, "package.json") for folder in outward(path)):
        yield files.once(_package_name, manifest)
    yield from files.once(_aliases_by_file).get(path, ())


def _package_name(files: ProjectFiles, manifest: str) -> str:
    try:
        return str(json.loads(files.read(manifest))["name"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _aliases_by_file(files: ProjectFiles) -> dict[str, list[str]]:
    found = defaultdict(list)
    for config in files.named(*_CONFIGS):
        for alias, _ in files.once(_path_aliases, config):
            for path in _find_module(files, config, alias):
                found[path].append(alias)
    return found


_COMMENTS = CommentStyle((SLASHES, SLASH_STAR), STRING + rb"|`(?<!\\`)(?:[^`\\]|\\.)*+`")
_TRAITS = Traits(strict_imports=True, optional_key_quotes=True, either_quotes=True)
_STATEMENTS = (
    *(f"{kind}_statement" for kind in "break continue expression import return throw".split()),
    *(f"{kind}_declaration" for kind in "lexical type_alias variable".split()),
)
_MODULES = Modules(
    import_queries=built_in_queries("imports/ecmascript", "imports/typescript"),
    import_hints=_IMPORT_HINTS,
    needed_unnamed=rb"^\s*(?:import\s*['\"]|require\()",
    find=_find_module,
    named_by_path=True,
    explicit_exports=True,
    settings_files=("tsconfig*.json", "jsconfig*.json"),
    other_names=_other_names,
    folder_stems=("index",),
)
_SYMBOLS = Symbols(
    "typescript",
    _MODULES,
    Classes(super_calls=True, member_hooks=(b"assign(this", b"Property(this", b"this[")),
    queries=built_in_queries("symbols/ecmascript", "symbols/typescript"),
    builtins=_BUILTINS,
)

JAVASCRIPT = Language(
    "javascript",
    ["*.js", "*.jsx", "*.mjs", "*.cjs"],
    "tree_sitter_javascript:language",
    built_in_queries("ecmascript", "javascript", "jsx"),
    file_type="source",
    comments=_COMMENTS,
    traits=_TRAITS,
    optional_semicolons=_STATEMENTS,
    symbols=replace(
        _SYMBOLS,
        modules=replace(_MODULES, import_queries=built_in_queries("imports/ecmascript")),
        calls=Calls(bare_parameters=True, optional_by_use=True),
        queries=built_in_queries("symbols/ecmascript", "symbols/javascript", "symbols/jsx"),
    ),
)
TYPESCRIPT = Language(
    "typescript",
    ["*.ts", "*.mts", "*.cts"],
    "tree_sitter_typescript:language_typescript",
    built_in_queries("ecmascript", "typescript"),
    notes=["decorator"],
    file_type="source",
    comments=_COMMENTS,
    traits=_TRAITS,
    optional_semicolons=_STATEMENTS,
    symbols=_SYMBOLS,
)
TSX = replace(
    TYPESCRIPT,
    name="tsx",
    files=["*.tsx"],
    grammar="tree_sitter_typescript:language_tsx",
    queries=built_in_queries("ecmascript", "typescript", "jsx"),
    symbols=replace(_SYMBOLS, queries=built_in_queries("symbols/ecmascript", "symbols/typescript", "symbols/jsx")),
)


def _without_tags_in_expressions(content: bytes) -> bytes:
    """In `{{ a < b && c }}`, the HTML grammar would see a tag and an entity."""
    plain = bytes.maketrans(b"<>&", b"___")
    return re.sub(rb"\{\{(?:[^{}<]|<(?![/!])|\{[^{}]*+\})*+\}\}", lambda found: found[0].translate(plain), content)


_CLASS_LIST = Language("class list", [], outline=class_lists.outline, data=True, traits=Traits(literal_keys=True))
VUE = Language(
    "vue",
    ["*.vue"],
    "tree_sitter_html:language",
    built_in_queries("html"),
    embedded={"script_element": "typescript", "style_element": "css"},
    disguise=_without_tags_in_expressions,
    attributes={rb"class": _CLASS_LIST, rb"[:@].+|v-(?:bind|on|if|else-if|show)\b.*": TYPESCRIPT},
    file_type="source",
    comments=COMPONENT_STYLE,
    optional_semicolons=_STATEMENTS,
    traits=Traits(either_quotes=True, template=True),
    symbols=replace(_SYMBOLS, modules=replace(_MODULES, implicit_default=True)),
)
