"""The built-in languages, and those that plug-ins add."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from merge_system.errors import MergeError
from merge_system.syntax import outlines, parsers
from merge_system.syntax.language import Language

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def _grammar(name: str, files: str, grammar: str = "", queries: str = "", **traits: object) -> Language:
    folder = Path(__file__).with_name("queries")
    paths = [folder / f"{query}.scm" for query in (queries or name).split()]
    return Language(name, files.split(), f"tree_sitter_{grammar or name + ':language'}", paths, **traits)  # type: ignore[arg-type]


BUILT_IN = (
    _grammar("python", "*.py *.pyi", inlined=["block"], indented=True, check=parsers.python, file_type="source"),
    _grammar("javascript", "*.js *.jsx *.mjs *.cjs", queries="ecmascript javascript jsx", file_type="source"),
    _grammar(
        "typescript",
        "*.ts *.mts *.cts",
        "typescript:language_typescript",
        "ecmascript typescript",
        notes=["decorator"],
        file_type="source",
    ),
    _grammar(
        "tsx", "*.tsx", "typescript:language_tsx", "ecmascript typescript jsx", notes=["decorator"], file_type="source"
    ),
    _grammar(
        "vue",
        "*.vue",
        "html:language",
        "html",
        embedded={"script_element": "typescript", "style_element": "css"},
        file_type="source",
    ),
    _grammar("go", "*.go", inlined=["statement_list"], file_type="source"),
    _grammar("rust", "*.rs", notes=["attribute_item"], file_type="source"),
    _grammar("java", "*.java", file_type="source"),
    _grammar("kotlin", "*.kt *.kts", file_type="source"),
    _grammar("c", "*.c", file_type="source"),
    _grammar("cpp", "*.cc *.cpp *.cxx *.h *.hh *.hpp *.cu *.cuh", queries="c cpp", file_type="source"),
    _grammar("c_sharp", "*.cs", file_type="source"),
    _grammar("ruby", "*.rb *.rake *.gemspec Gemfile Rakefile", inlined=["body_statement"]),
    _grammar("php", "*.php", "php:language_php", file_type="source"),
    _grammar(
        "swift",
        "*.swift",
        inlined=["statements"],
        file_type="source",
        argument_lists=("arguments", "argument_list", "call_suffix"),
    ),
    _grammar("bash", "*.sh *.bash", file_type="source"),
    _grammar("css", "*.css *.scss"),
    _grammar("json", "*.json *.jsonc", data=True, check=parsers.json, file_type="config"),
    _grammar(
        "yaml",
        "*.yaml *.yml",
        inlined=["document", "block_node", "block_mapping", "block_sequence"],
        data=True,
        indented=True,
        check=parsers.yaml,
        file_type="config",
    ),
    _grammar("toml", "*.toml", data=True, check=parsers.toml, file_type="config"),
    _grammar("xml", "*.xml *.csproj *.props *.resx *.xaml", "xml:language_xml", inlined=["content"], check=parsers.xml),
    Language(
        "ini", ["*.ini", "*.cfg", ".editorconfig"], outline=outlines.ini, data=True, indented=True, file_type="config"
    ),
    Language(
        "properties", ["*.properties", ".env", ".env.*"], outline=outlines.properties, data=True, file_type="config"
    ),
    Language(
        "ignore",
        [".*ignore", "AUTHORS", "AUTHORS.txt", "CONTRIBUTORS", "CONTRIBUTORS.txt", ".mailmap"],
        outline=outlines.ignore,
        data=True,
    ),
    Language(
        "requirements",
        ["*requirements*.txt", "constraints*.txt", "requirements/*.txt"],
        outline=outlines.requirements,
        data=True,
    ),
    Language("go.mod", ["go.mod"], outline=outlines.go_mod),
    Language("go.sum", ["go.sum", "go.work.sum"], outline=outlines.go_sum, data=True),
    Language("protobuf", ["*.proto"], outline=outlines.protobuf, file_type="source"),
    Language("markdown", ["*.md", "*.markdown"], outline=outlines.markdown, indented=True, file_type="prose"),
    Language(
        "changelog",
        [
            f"{stem}{ending}"
            for stem in ("CHANGELOG", "CHANGES", "HISTORY", "NEWS")
            for ending in ("", "*.md", "*.rst", ".txt")
        ],
        outline=outlines.changelog,
        indented=True,
    ),
)


@cache
def load_languages() -> Sequence[tuple["EntryPoint", Language | Exception]]:
    """What each plug-in gives, or why it failed to load."""
    from merge_system.system.entry_points import LANGUAGES, plugged_in  # importlib.metadata is slow to import

    return [(point, _load(point)) for point in plugged_in(LANGUAGES)]


def _load(point: "EntryPoint") -> Language | Exception:
    try:
        loaded = point.load()
    except Exception as error:
        return error
    return loaded if isinstance(loaded, Language) else TypeError("its entry point must name a Language")


@cache
def languages() -> Mapping[str, Language]:
    """By name. A later one outranks an earlier one for the same file."""
    found = {language.name: language for language in BUILT_IN}
    for point, loaded in load_languages():
        if isinstance(loaded, Exception):
            raise MergeError(
                f"the language plug-in {point.name} failed to load: {loaded!r}. Fix or remove it."
            ) from loaded
        found[loaded.name] = loaded
    return found


@cache
def _chooser() -> tuple[re.Pattern[str], list[Language]]:
    ranked = list(languages().values())[::-1]
    choices = (f"(?P<n{rank}>{'|'.join(map(translate, language.files))})" for rank, language in enumerate(ranked))
    return re.compile("|".join(choices), re.IGNORECASE), ranked


def language_of(path: str) -> Language | None:
    expression, ranked = _chooser()
    *folders, name = path.split("/")
    found = expression.match(name) or (
        expression.match(f"{folders[-1]}/{name}") if folders and name.endswith(".txt") else None
    )
    return ranked[int(found.lastgroup[1:])] if found and found.lastgroup else None
