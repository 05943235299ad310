"""Names that no import leads to, such as Android resources: what declares each kind, and what uses it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from merge_system.syntax import name_readers as readers
from merge_system.syntax.keys.builds import cmake_targets
from merge_system.syntax.keys.dependencies import go_modules
from merge_system.syntax.name_readers import Reader, in_c_functions, keys, listed, matches


class Names(NamedTuple):
    """The names in the files whose whole path matches `paths`.

    The group `scope` of `paths` is the folder or file in which they hold. Without it, they hold in the whole tree.
    If there is no `read`, the path itself gives the name, in the groups `type` and `name`.
    """

    paths: str
    read: Reader | None = None


class NameKind(NamedTuple):
    """One kind of name.

    excuses: what else may supply a name or makes a use safe, such as a parameter, or a test that the name exists.
    doubts: signs that a package from outside the repository may supply the name.
    normalize: gives one result for all spellings of a name.
    joins_words: `normalize` may make one word of several, or change their case.
    is_certain: a use cannot work without a declaration.
    within_file: a use counts also in the file that had the declaration.
    hint: text that a file must have for its declarations to matter. It spares searching the others.
    """

    noun: str
    declarations: Sequence[Names]
    uses: Sequence[Names]
    excuses: Sequence[Names] = ()
    doubts: Sequence[Names] = ()
    normalize: Callable[[bytes], bytes] = bytes
    joins_words: bool = False
    is_certain: bool = True
    within_file: bool = True
    hint: bytes = b""


def _only_there(paths: str) -> str:
    """Makes each file a scope of its own."""
    return f"(?P<scope>{paths})"


def _underscored(name: bytes) -> bytes:
    return name.replace(b".", b"_").replace(b"-", b"_")


def _project_accessor(name: bytes) -> bytes:
    """`:a:b-c` is also `projects.a.bC`."""
    return re.sub(rb"[_-]", b"", name).strip(b":").replace(b":", b".").lower()


_FOLDER = r"(?P<scope>(?:.*/)?)"
_GRADLE = r".*\.gradle(?:\.kts)?"
_GRADLE_SETTINGS = _FOLDER + r"settings\.gradle(?:\.kts)?"
_CATALOG = _FOLDER + r"gradle/libs\.versions\.toml"
# A property of an accessor, as opposed to a call such as `.get()`.
_ACCESSOR = rb"(\w++(?:\.\w++(?![ \t]*[({]))*)"
_RESOURCES = r"(?:.*/)?res[^/]*/"
# A translation is no declaration: the build drops a string that has no default text.
_VALUES = _RESOURCES + r"values(?!-(?:[a-z]{2}|b\+[^/]*)[-/])[^/]*/[^/]*\.xml"
_FILE_TYPES = "anim|animator|color|drawable|font|interpolator|layout|menu|mipmap|navigation|raw|transition|xml"
_LAYOUTS = _RESOURCES + r"(?!values)[^/]*/[^/]*\.xml"
_SASS = r".*\.s[ac]ss"
_LESS = r".*\.less"
_STYLE_PACKAGE = matches(
    rb"""@(?:import|use|forward)\b[^"'\n]*["'](?:[~@]|pkg:|[^"'\n]*node_modules/|(?:bootstrap|bulma|foundation)\b)"""
)
_WORKFLOW = r"\.github/workflows/[^/]*\.ya?ml"
_TEMPLATES = r"(?:.*/)?templates/.*\.(?:tpl|ya?ml|txt)"
_CMAKE = r"(?:.*/)?CMakeLists\.txt|.*\.cmake"
_C = r".*\.(?:c|cc|cpp|cxx|h|hpp|m|mm)"
_NODE_MODULES = rb"assert|buffer|crypto|events|fs|https?|os|path|process|punycode|querystring|stream|url|util|zlib"

NAME_KINDS = (
    NameKind(
        "resource",
        declarations=(
            Names(_VALUES, readers.android_values),
            Names(_RESOURCES + rf"(?P<type>{_FILE_TYPES})(?:-[^/]*)?/(?P<name>\w+)\.[^/]*"),
            Names(_LAYOUTS, matches(rb"@\+(id)/([\w.]+)")),
            Names(_GRADLE, matches(rb"""resValue[ (]+["'](\w+)["'],\s*["']([\w.]+)""")),
        ),
        uses=(
            Names(r".*\.(?:java|kt)", matches(rb"R\.(?<!\wR\.)(?<!android\.R\.)(\w+)\.(\w+)")),
            # The build strips the attributes of the `tools` namespace.
            Names(r".*\.xml", matches(rb'(?:\s(?!tools:)[\w:]++\s*=\s*"|>\s*)[@?](\w+)/([\w.]+)')),
            Names(_VALUES, matches(rb'<(style)\s[^>]*?\bparent="([\w.]+)"')),
        ),
        # An app may override a library's resource, which is still there when the override goes.
        doubts=(
            Names(
                _only_there(r".*\.(?:java|kt|xml)"),
                matches(rb"(?:\bR\.|@)(\w+)[./]((?:abc|design|exo|m3|material|mtrl)_\w+)"),
            ),
        ),
        excuses=(
            Names(_VALUES, matches(rb'<(attr)\s+name="(\w+)"')),
            Names(_only_there(r".*\.(?:java|kt)"), matches(rb"\b(?:androidx|com\.google)\.[\w.]+\.R\.(\w+)\.(\w+)")),
        ),
        normalize=_underscored,
    ),
    NameKind(
        "catalog entry",
        declarations=(Names(_CATALOG, readers.catalog_aliases),),
        uses=(
            Names(_GRADLE, matches(rb"libs\.(?<![\w/]libs\.)" + _ACCESSOR)),
            Names(_CATALOG, readers.catalog_version_uses),
        ),
        excuses=(Names(_GRADLE_SETTINGS, matches(rb"\b(?:library|bundle|plugin)\(")),),
        normalize=_underscored,
    ),
    NameKind(
        "project",
        declarations=(Names(_GRADLE_SETTINGS, readers.gradle_projects),),
        uses=(
            Names(_GRADLE, matches(rb"""\bproject\(\s*(?:path\s*[:=]\s*)?["'](:[\w:.-]+)["']""")),
            Names(_GRADLE, matches(rb"\bprojects\." + _ACCESSOR)),
        ),
        excuses=(
            Names(_only_there(_GRADLE), matches(rb"""\bfindProject\(\s*["']([\w:.-]+)""")),
            # The settings compute which projects there are.
            Names(_GRADLE_SETTINGS, matches(rb"""\binclude[ (]+(?:\w|["'][^"'\n]*(?:\$|["']\s*\+))|\bapply\W+from""")),
        ),
        normalize=_project_accessor,
        joins_words=True,
    ),
    NameKind(
        "variable",
        declarations=(Names(_SASS, matches(rb"^(\$[\w-]+)\s*:")),),
        uses=(Names(_SASS, matches(rb"(\$[\w-]++)(?!\s*:)")),),
        excuses=(
            Names(_SASS, matches(rb"(\$[\w-]+)\s*:")),
            Names(_SASS, matches(rb"@forward\b.*\bas\s")),
            Names(_only_there(_SASS), matches(rb"variable-exists\(")),
            Names(_only_there(_SASS), listed(rb"(?:@mixin|@function|\busing)\b[\w\s-]*\(([^{]*)", rb"\$[\w-]+")),
            Names(_only_there(_SASS), listed(rb"@(?:each|for)\s([^\n]*?)\s(?:in|from)\s", rb"\$[\w-]+")),
        ),
        doubts=(Names(_SASS, _STYLE_PACKAGE),),
        normalize=_underscored,
        # `three_way_diff` reports a variable that its own file no longer declares.
        within_file=False,
    ),
    NameKind(
        "mixin",
        declarations=(Names(_SASS, matches(rb"@mixin\s+([\w-]+)")),),
        uses=(Names(_SASS, matches(rb"@include\s+(?:[\w-]+\.)?([\w-]+)")),),
        excuses=(Names(_SASS, matches(rb"@forward\b.*\bas\s")), Names(_only_there(_SASS), matches(rb"mixin-exists\("))),
        doubts=(Names(_SASS, _STYLE_PACKAGE),),
        normalize=_underscored,
    ),
    NameKind(
        "name",
        declarations=(Names(_LESS, matches(rb"^(?:(@[\w-]+)\s*:|(\.[\w-]++)[^\n;]*\{)")),),
        uses=(Names(_LESS, matches(rb"(@[\w-]++)(?!\s*:)|(?:^|[{;])[ \t]*(\.[\w-]++)(?:\([^\n{]*\))?[ \t]*;")),),
        excuses=(
            Names(_LESS, matches(rb"(@[\w-]+)\s*:|(\.[\w-]++)(?=[^;{}]*+\{)")),
            Names(_only_there(_LESS), listed(rb"\.[\w-]+\s*\(([^{}\n]*)\{", rb"@[\w-]+")),
        ),
        doubts=(Names(_LESS, _STYLE_PACKAGE),),
    ),
    NameKind(
        "job",
        declarations=(Names(_only_there(_WORKFLOW), readers.workflow_jobs),),
        uses=(Names(_WORKFLOW, listed(rb"^ {2,8}needs:(\s*\[[^\]]*|.*(?:\s*\n *- .*)*)", rb"\w[\w-]*")),),
    ),
    NameKind(
        "template",
        declarations=(Names(_TEMPLATES, matches(rb'\{\{-?\s*(?:define|block)\s+"([^"]+)"')),),
        uses=(Names(_TEMPLATES, matches(rb'\{\{-?(?!\s*/\*)[^}]*?\b(?:include|template)\s+"([^"]+)"')),),
    ),
    NameKind(
        "target",
        declarations=(Names(_CMAKE, keys(cmake_targets)),),
        uses=(Names(_CMAKE, listed(rb"(?i:target_link_libraries|add_dependencies)\s*\(([^)]*)", rb"[\w.:+${}/-]+")),),
        excuses=(
            Names(_only_there(_CMAKE), matches(rb"\bTARGET\s+([\w.:+-]+)")),
            # The project's own function, a package or a variable may give a target its name.
            Names(_CMAKE, matches(rb'\b(?!(?i:target_|set_target|add_dep|add_subdir))\w++\s*\(\s*"?([\w.:+-]+)')),
            Names(_CMAKE, matches(rb'(?:\bNAME|\b(?i:set)\s*\(\s*\w+)\s+"?([\w.:+-]+)"?(?:\s*\)|\s+[A-Z])')),
        ),
    ),
    NameKind(
        "dependency",
        declarations=(Names(_FOLDER + r"package\.json", readers.npm_dependencies),),
        uses=(
            Names(
                r".*\.(?:[cm]?[jt]sx?|vue|svelte)",
                matches(
                    rb"""(?:from|import|require)[ (]+["'](?!(?:%b)["'/])((?:@[\w.-]+/)?\w[\w.-]*)["'/]"""
                    % _NODE_MODULES
                ),
            ),
        ),
        excuses=(Names(r"(?:.*/)?package\.json", matches(rb'"name"\s*:\s*"([^"]+)"')),),
        is_certain=False,
    ),
    NameKind(
        "dependency",
        declarations=(Names(_FOLDER + r"go\.mod", keys(go_modules)),),
        uses=(Names(r".*\.go", readers.go_imported_modules),),
        excuses=(Names(r"(?:.*/)?go\.mod", matches(rb"^module\s+(\S+)")),),
        is_certain=False,
    ),
    NameKind(
        "dependency",
        declarations=(Names(_FOLDER + r"Cargo\.toml", readers.cargo_dependencies),),
        uses=(Names(r".*\.rs", matches(rb"(?<![\w:])(\w++)::")),),
        excuses=(
            Names(_only_there(r".*\.rs"), matches(rb"(?:\bmod |\bas |::|[{,]\s*)(\w++)(?:\s*[;,{}]|::\{\s*self)")),
        ),
        normalize=_underscored,
        is_certain=False,
    ),
    NameKind(
        "label",
        declarations=(Names(_only_there(_C), in_c_functions(rb"(?:^|[;{}])[ \t]*(?P<name>\w++)[ \t]*:(?!:)")),),
        uses=(Names(_C, in_c_functions(rb"\bgoto\s+(?P<name>\w+)")),),
        hint=b"goto",
    ),
)
