"""Build scripts: CMake, Gradle and make."""

import re
from collections.abc import Collection, Iterator

from merge_system.syntax.keys.collisions import Branches
from merge_system.syntax.language import Key

_CMAKE_TOKEN = rb'(?s)#?\[(=*+)\[.*?(?:\]\1\]|\Z)|#[^\n]*+|"(?:[^"\\]|\\.)*+"|\\.|\b(?P<command>\w++)[ \t]*+\(|[()]'
_CMAKE_TARGETS = (b"add_library", b"add_executable", b"add_custom_target")
_CMAKE_BLOCKS = (b"if", b"foreach", b"while", b"function", b"macro")

_GRADLE_TOKEN = (
    rb"(?ms)//[^\n]*+|/\*.*?(?:\*/|\Z)|\"\"\".*?\"\"\"|'''.*?'''|\"(?:[^\"\\\n]|\\.)*+\"|'(?:[^'\\\n]|\\.)*+'"
    rb"|^[ \t]*+(?=(?P<statement>[A-Za-z][^\n]*+))|[{}()\[\]]|\\."
)
_GRADLE_SETTINGS = (
    rb"applicationId(?:Suffix)?|namespace|version(?:Code|Name|NameSuffix)|(?:compile|min|target)Sdk(?:Version)?"
    rb"|(?:buildTools|ndk)Version|(?:source|target)Compatibility|jvmTarget|(?:minify|multiDex)Enabled|shrinkResources"
    rb"|debuggable|signingConfig|testInstrumentationRunner|buildConfig|compose|(?:view|data)Binding|group|version"
)
_GRADLE_CONFIGURATIONS = rb"classpath|\w*(?:[aA]pi|[iI]mplementation|[cC]ompileOnly|[rR]untimeOnly|Processor)|kapt|ksp"
# The first pattern that fits a statement gives its key.
_GRADLE_KEYS = (
    ("variable", rb"(?:def|va[lr]) (?P<name>\w++)\s*+[=:]"),
    ("setting", rb"(?P<name>[\w.]++)\s*+=(?![=~])"),
    ("setting", rb"(?P<name>%b)(?:\(| ++[\w\"'])" % _GRADLE_SETTINGS),
    ("setting", rb"buildConfigField[ (]++[\"'][^\"']++[\"'], *+[\"'](?P<name>\w++)[\"']"),
    ("block", rb"(?P<name>pluginManagement) *+\{"),
    ("plugin", rb"id[ (]++[\"'](?P<name>[\w.-]++)[\"']"),
    ("task", rb"(?:task ++|tasks\.(?:register|create)(?:<\w++>)?\([\"'])(?P<name>\w++)[\"' ({]"),
    (
        "dependency",
        rb"(?P<scope>%b)[ (]++[\"'](?P<name>[\w.-]++:[\w.-]++)(?::[^:@\"']++)?[\"']" % _GRADLE_CONFIGURATIONS,
    ),
    ("dependency", rb"(?P<scope>%b)[ (]++(?P<name>libs\.[\w.]++)\)?\s*+$" % _GRADLE_CONFIGURATIONS),
    ("project", rb"include[ (]++[\"'](?P<name>:[\w:.-]++)[\"']"),
)

_MAKE_LINE = (
    rb"(?m)^ *+(?P<directive>ifn?eq|ifn?def|else|endif|define|endef)\b(?P<condition>[^\n]*+)"
    rb"|^(?P<target>\w[\w./-]*+) *+:(?![:=])[^\n=]*+\n\t"
)


def cmake_targets(content: bytes) -> Iterator[Key]:
    return _cmake_keys(content, _CMAKE_TARGETS)


def cmake_subdirectories(content: bytes) -> Iterator[Key]:
    return _cmake_keys(content, (b"add_subdirectory",))


def _cmake_keys(content: bytes, commands: Collection[bytes]) -> Iterator[Key]:
    """The first argument of each of these commands. Its scope is the number of `return`s above it."""
    branches = Branches()
    returns = 0
    for command, arguments, start, end in _cmake_commands(content):
        if command in _CMAKE_BLOCKS:
            branches.open(b"%b %b" % (command, arguments))
        elif command in (b"else", b"elseif"):
            branches.otherwise(b"if " + arguments if command == b"elseif" else b"")
        elif command.removeprefix(b"end") in _CMAKE_BLOCKS:
            branches.close()
        elif command == b"return":
            returns += 1
        elif command in commands:
            # A name with a variable in it may be anything.
            name = re.match(rb'\s*+"?([\w./:+-]++)(?:["\s]|\Z)', arguments)
            # Under `if(NOT TARGET a)`, a second `a` is never made.
            if name and not any(b"TARGET " in condition for condition in branches.conditions):
                yield Key("target", name[1], start, end, returns, branches.conditions)


def _cmake_commands(content: bytes) -> Iterator[tuple[bytes, bytes, int, int]]:
    """Each command's name in lower case, its arguments, and where it starts and ends."""
    open_brackets: list[re.Match[bytes]] = []
    for token in re.finditer(_CMAKE_TOKEN, content):
        if token["command"] or token[0] == b"(":
            open_brackets.append(token)
        elif token[0] == b")" and open_brackets:
            opening = open_brackets.pop()
            if opening["command"] and not open_brackets:
                yield opening["command"].lower(), content[opening.end() : token.start()], opening.start(), token.end()


def gradle_keys(content: bytes) -> Iterator[Key]:
    """For Groovy and Kotlin scripts. Each block is a scope."""
    variables = set(re.findall(rb"\b(?:def|var|String|int|boolean|File) (\w++)", content))
    open_brackets: list[re.Match[bytes]] = []
    for token in re.finditer(_GRADLE_TOKEN, content):
        if token[0] in (b"{", b"(", b"["):
            open_brackets.append(token)
        elif token[0] in (b"}", b")", b"]") and open_brackets:
            open_brackets.pop()
        elif token["statement"]:
            block = open_brackets[-1].start() if open_brackets else -1
            key = _gradle_key(token, block)
            if key and not _is_reassignment(key, token["statement"], variables):
                yield key


def _gradle_key(token: re.Match[bytes], block: int) -> Key | None:
    for noun, pattern in _GRADLE_KEYS:
        if found := re.match(pattern, token["statement"]):
            scope = (block, found.groupdict().get("scope"))
            may_copy = noun in ("dependency", "project")
            return Key(noun, found["name"], token.start("statement"), token.end("statement"), scope, may_copy=may_copy)
    return None


def _is_reassignment(key: Key, statement: bytes, variables: set[bytes]) -> bool:
    """A script may give its own variables one value after another, or build on a setting's earlier value."""
    if key.noun != "setting":
        return False
    own_name = rb"(?<![\w.])%b\b" % re.escape(key.name)
    return key.name in variables or len(re.findall(own_name, statement)) > 1


def make_targets(content: bytes) -> Iterator[Key]:
    """Rules that have a recipe. Of two for one target, make takes the last."""
    branches = Branches()
    for line in re.finditer(_MAKE_LINE, content):
        directive = line["directive"]
        if line["target"]:
            yield Key("target", line["target"], line.start(), line.end("target"), conditions=branches.conditions)
        elif directive == b"else":
            branches.otherwise(line["condition"])
        elif directive in (b"endif", b"endef"):
            branches.close()
        else:
            branches.open(directive + line["condition"])
