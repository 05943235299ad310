"""Where each kind of file names other files by their paths. `path_reader.py` applies these records."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from merge_system.syntax.comment_styles import C_STYLE, MARKUP_STYLE, SHELL_STYLE, CommentStyle
from merge_system.syntax.language import built_in_queries


class Statement(NamedTuple):
    """`pattern` has one of three groups. In it, `^` and `$` match at each line.

    `path` is one file or folder, and `names` a list of them. In `text`, each word with a dot or a slash may be a file.
    `forms` are the files that a path may stand for: `{path}` is `{folder}{name}`, and `{module}` is the folder named
    after the file that is read. `{stem}` is the path without its ending. `separator` is a sign that stands for a slash.
    """

    pattern: str
    forms: Sequence[str] = ("{path}",)
    separator: str = ""


class PathRules(Struct, frozen=True, eq=False):
    """For the files whose paths end in one of `files`. A language with a grammar has `queries` for `statements`."""

    files: Sequence[str]
    statements: Sequence[Statement] = ()
    queries: Sequence[Path] = ()
    """Their captures are named as a statement's groups, or `@optional`. `(#set! forms "a b")` gives the forms."""
    hint: bytes = b""
    """A pattern that a line must match to name a file. It spares parsing."""
    comments: CommentStyle = SHELL_STYLE
    outward: bool = False
    """A path may start at any folder around the file, and not only at its own."""
    folders: Sequence[str] = ()
    """Patterns whose first group is another folder at which paths may start, as after `cd`."""
    mentions: Sequence[str] = ()
    """Patterns for text that only mentions files, such as a message or a list of exclusions."""
    optional: Sequence[str] = ()
    """Patterns for text whose files need not exist, because it makes them or tests for them. That holds file-wide."""
    lists_objects: bool = False
    """An object file, such as `a.o`, stands for its source. See `make_objects.py`."""


_ANY_WORD = Statement(r"(?P<text>(?s:.+))")
_REST_OF_COMMAND = r"(?:\\\r?\n|[^\n;&|>])*"
_CD = r"""(?:\bcd|\bpushd|\s-C|--prefix|--cwd)[ =]+["']?([^\s;&"']+)"""
_SHELL_MENTIONS = (
    r"(?:\b(?:echo|printf|rm|rimraf)|\$[({]RM[)}])[ \t]" + _REST_OF_COMMAND,
    r"--(?:exclude|ignore|skip|omit|deselect)[\w-]*[ =]\S+",
)
_SHELL_OPTIONAL = (
    r"(?:\btest|\[)[ \t]+(?:![ \t]+)?-[efdrsx][ \t]+\S+",
    r"(?:(?<![-=])>|\s-o\b|--out[\w-]*=?)[ \t]*\S+",
    r"\b(?:touch|tee|mkdir|git clone|curl|wget)[ \t]" + _REST_OF_COMMAND,
    # The last word of a copy is what it makes.
    r"\b(?:cp|mv|ln)[ \t][^\n;&|]*[ \t](?P<only>[^\s;&|]+)",
    r"^.*\|\|[ \t]*(?:true\b|:|echo\b|exit 0)",
)


def _yaml_value(keys: str) -> Statement:
    """The text of these keys, with the lines that are indented below them."""
    below = r"(?:\n(?P=indent)(?(dash)  )(?: |- ).*|\n[ \r]*$)*"
    return Statement(rf"^(?P<indent> *)(?P<dash>- )?(?:{keys}):(?P<text>.*{below})")


def _json_value(keys: str) -> Statement:
    """The text of these keys, whose value is a string or an object."""
    string = r'"(?:\\.|[^"\\])*+"'
    flat = rf'\{{(?:{string}|[^"{{}}])*+\}}'
    return Statement(rf'"(?:{keys})"\s*:\s*(?P<text>{string}|\{{(?:{string}|{flat}|[^"{{}}])*+\}})')


_CMAKE = PathRules(
    ["CMakeLists.txt"],
    [_ANY_WORD, Statement(r'(?i:\badd_subdirectory)\s*\(\s*"?(?P<path>[^\s)"]+)', ["{path}/CMakeLists.txt"])],
    folders=(r'(?i:\bset)\(\s*\w+\s+"?([^\s)"]+)"?\s*\)', r"WORKING_DIRECTORY\s+([^\s)]+)"),
    mentions=(
        r"(?i:\b(?:message|option|set_source_files_properties|find_\w+|check_\w+))\s*\([^)]*",
        r"\b(?:REMOVE_ITEM|REMOVE|FILTER|GLOB|GLOB_RECURSE|PATTERN|COMMENT|DESTINATION|RENAME)\b[^)]*",
        r"#\[\[(?s:.*?)\]\]",
    ),
    optional=(
        r"\b(?:EXISTS|IS_DIRECTORY|WRITE|APPEND_STRING|TOUCH)\s+[^\s)]+",
        r"\b(?:OUTPUT|BYPRODUCTS)(?:\s+(?![A-Z_]+\s)[^\s)]+)+",
        r"(?i:\bconfigure_file)\s*\(\s*\S+\s+(?P<only>[^\s)]+)",
        r"\([^()]*\b(?:OPTIONAL|GENERATED)\b",
    ),
)
_MAKE = PathRules(
    ["Makefile", "GNUmakefile", "makefile", "Makefile.am", "Makefile.in", "Kbuild", "justfile"],
    [_ANY_WORD],
    folders=(_CD, r"^\w+[ \t]*[:?+]?=[ \t]*(\S+)[ \t\r]*$"),
    lists_objects=True,
    mentions=(*_SHELL_MENTIONS, r"\$\((?:filter-out|info|warning|error)\s[^,)]*", r"^\w*CLEAN\w*" + _REST_OF_COMMAND),
    # A rule's target is made, and a command or an `include` after a dash may fail.
    optional=(*_SHELL_OPTIONAL, r"\$\(wildcard\s(?:\$\(\w+\)|[^)])*", r"^[^\s=:][^\n=:]*:(?!:?=)", r"^\t?@?-.*"),
)
_SASS_ENDINGS = ("", ".scss", ".sass", ".css", ".less")
_STYLE_FORMS = [
    stem + ending for stem in ("{path}", "{folder}_{name}", "{path}/_index", "{path}/index") for ending in _SASS_ENDINGS
]

PATH_RULES = (
    _CMAKE,
    replace(_CMAKE, files=["*.cmake"], outward=True),
    _MAKE,
    replace(_MAKE, files=["*.mk"], outward=True),
    PathRules(
        ["meson.build"],
        [_ANY_WORD, Statement(r"\bsubdir\(\s*'(?P<path>[^']+)", ["{path}/meson.build"])],
        mentions=(r"\b(?:message|warning|error|has_header|check_header)\([^)]*", r"\bexclude_\w+\s*:\s*\[[^\]]*"),
        optional=(r"\boutput\s*:\s*(?:\[[^\]]*|\S+)", r"\bfs\.(?:exists|is_file|is_dir)\([^)]*"),
    ),
    PathRules(
        ["BUILD", "BUILD.bazel", "BUCK", "BUILD.gn", "*.gyp"],
        [Statement(r"""["'](?P<path>[\w/:.+-]+\.\w+)["']""", separator=":")],
        outward=True,
        mentions=(r"\bglob\(\s*\[[^\]]*", r"\bexclude\s*=\s*\[[^\]]*"),
        optional=(r"\b(?:name|outs?|outputs)\s*=\s*(?:\[[^\]]*|\S+)",),
    ),
    PathRules(
        ["*.gradle", "*.gradle.kts"],
        [
            Statement(r"""^[ \t]*include(?:Build)?\b\s*\(?(?P<names>(?:\s*["'][\w:./-]+["'],?)+)""", separator=":"),
            Statement(r"""\b(?:from\s*[:=]|file\()\s*["'](?P<text>[^"'\n]+)"""),
        ],
        comments=C_STYLE,
        outward=True,
        mentions=(r"\b(?:delete|exclude)\b.*",),
        # A file that is put in a variable is as a rule tested for first.
        optional=(r"^.*\.(?:exists|isFile|canRead)\b", r"^.*\.projectDir\b", r"\b(?:def|val|var) \w+ *=.*"),
    ),
    PathRules(
        ["package.json"],
        [_json_value("scripts|main|module|types|typings|bin|exports|patchedDependencies")],
        comments=C_STYLE,
        folders=(_CD,),
        mentions=(r"""\b(?:echo|rm|rimraf)[ \t](?:\\.|[^\n;&|>"])*""", _SHELL_MENTIONS[1]),
        optional=_SHELL_OPTIONAL,
    ),
    PathRules(
        ["Cargo.toml", "pyproject.toml"],
        [
            Statement(r"""(?<![\w-])(?:path|build|readme|license-file|file)\s*=\s*["'](?P<path>[^"'\n]+)"""),
            Statement(r"^(?:default-)?members\s*=\s*\[(?P<names>[^\]]*)"),
        ],
    ),
    PathRules(
        ["go.mod", "go.work"],
        [Statement(r"(?:=>|^use|^)[ \t]+(?P<path>\.\.?/\S+)", ["{path}/go.mod"])],
        comments=C_STYLE,
    ),
    PathRules(["pom.xml"], [Statement(r"<module>(?P<path>[^<]+)")], comments=MARKUP_STYLE),
    PathRules(
        ["Dockerfile", "Dockerfile.*", "*.Dockerfile", "*.dockerfile", "Containerfile"],
        # The last word is the destination. With `--from`, the files are another image's.
        [Statement(r"^[ \t]*(?i:COPY|ADD)(?:\s+--(?!from)\S+)*+\s(?!\s*(?:--|<<))(?P<names>(?:\\\r?\n|.)*)[ \t]\S")],
        outward=True,
    ),
    PathRules(
        ["*.csproj", "*.vcxproj", "*.fsproj", "*.vbproj", "*.props", "*.targets"],
        [Statement(r'\s(?:Include|Project)="(?P<path>[^"]+\.\w+)"', separator="\\")],
        comments=MARKUP_STYLE,
        mentions=(r"<(?:None|Folder|PackageReference|PackageVersion|Reference|Using)\s[^>]*",),
        optional=(r"\bExists\([^\"]*",),
    ),
    PathRules(["*.sln"], [Statement(r'^Project\(.*, "(?P<path>[^"]+proj)"', separator="\\")]),
    PathRules(
        ["*.pbxproj"],
        [Statement(r'FileType = (?:sourcecode|file|image|text\.plist).{0,300}?\bpath = "?(?P<path>[^";]+)"?;')],
        comments=C_STYLE,
        outward=True,
        folders=(r'^\s*path = "?([^";]+)"?;',),
        mentions=(r"^.*sourceTree = (?:BUILT_PRODUCTS_DIR|SDKROOT|DEVELOPER_DIR)",),
    ),
    PathRules(
        [".github/workflows/*.y*ml", "action.y*ml", ".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"],
        [
            _yaml_value(r"run|command|(?:before_|after_)?script|local|(?:docker|[\w-]+-)?file"),
            Statement(r"""^[ -]*(?:uses:[ "']*(?=\./)|working-directory:[ "']*)(?P<path>[^\s"']+)"""),
        ],
        outward=True,
        folders=(_CD, r"""(?:working-directory|context):[ "']*([^\s"']+)"""),
        mentions=_SHELL_MENTIONS,
        # `path` is where a step puts a checkout, a cache or a download.
        optional=(*_SHELL_OPTIONAL, r"\bhashFiles\([^)]*", r"^ *(?:path|out[\w-]*):.*"),
    ),
    PathRules(
        ["docker-compose*.y*ml", "compose.y*ml"],
        [_yaml_value("dockerfile")],
        outward=True,
        folders=(r"""context:[ "']*([^\s"']+)""",),
    ),
    PathRules(
        ["*.css", "*.scss", "*.sass", "*.less"],
        [
            Statement(r"""@(?:import|use|forward)\s+(?:\(\w+\)\s*)?["'](?P<path>[^"'\n]+)""", _STYLE_FORMS),
            Statement(r"""@import\s+["'][^"'\n]+["'](?P<names>(?:\s*,\s*["'][^"'\n]+["'])+)""", _STYLE_FORMS),
            Statement(r"""\burl\(\s*["']?(?P<path>[^"'()?#\n]+)"""),
        ],
        comments=C_STYLE,
        mentions=(r"@import\s+\(optional\).*",),
    ),
    PathRules(
        ["*.html"],
        [Statement(r"""<(?:script|link|img)\b[^<>]*?\s(?:src|href)=["'](?P<path>[^"'?#]+)""")],
        comments=MARKUP_STYLE,
    ),
    PathRules(["patches/series"], [Statement(r"^(?P<path>\S+)")]),
    PathRules(["*.rs"], queries=built_in_queries("paths/rust"), hint=rb"\bmod \w+;|include\w*!|#\[path"),
    PathRules(["*.go"], queries=built_in_queries("paths/go"), hint=rb"//go:embed"),
)


@cache
def _chooser() -> re.Pattern[str]:
    choices = (f"(?P<n{rank}>{'|'.join(map(_ending, rules.files))})" for rank, rules in enumerate(PATH_RULES))
    return re.compile("|".join(choices))


def _ending(pattern: str) -> str:
    return translate(f"*/{pattern}".replace("*/*", "*"))


def path_rules_of(path: str) -> PathRules | None:
    found = _chooser().match(f"/{path}")
    if not found or not found.lastgroup:
        return None
    return PATH_RULES[int(found.lastgroup[1:])]
