"""Reading the paths that a build file, a stylesheet or a source file names."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import tree_sitter

from merge_system.git.repo import decode
from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language
from merge_system.syntax.languages import language_of
from merge_system.syntax.make_objects import source_folders, source_forms, with_plain_objects
from merge_system.syntax.path_rules import PathRules, Statement
from merge_system.syntax.project_files import name_of
from merge_system.syntax.tree import parse

_GROUPS = ("path", "names", "text")
_VARIABLE = r"\$\{\{[^}\n]*\}\}|\$\{\w+\}|\$\(\w+\)|\$\w+"
_WORD = re.compile(rf"(?:{_VARIABLE}|[\w@+.*?%/~-])++")
_FOLDER_VARIABLE = re.compile(rf"(?:{_VARIABLE})(?:/|(?<=Directory\)))")
_OUTPUT_VARIABLE = re.compile(r"(?i)bin|build(?!ThisFile)|out|obj|dest|dist|gen|prefix|te?mp|home|install|cache")
_NOT_LITERAL = re.compile(r"[$*?%{<]|^[/~]|:")


class NamedPath(NamedTuple):
    """A path as it is written, without a variable at its start. `forms` are as for a `Statement`."""

    text: str
    line: int
    forms: Sequence[str]
    outward: bool
    """It may start at any folder around the file."""
    may_be_folder: bool


class NamedPaths(NamedTuple):
    """`folders` has the names of other folders at which the paths may start."""

    paths: list[NamedPath]
    folders: set[str]


class _Span(NamedTuple):
    """Text that a statement or a query has marked as one of `_GROUPS`."""

    group: str
    text: str
    line: int
    forms: Sequence[str]


def read_paths(path: str, content: bytes, rules: PathRules) -> NamedPaths:
    """Without globs, mere mentions, and files that need not exist. May raise `BeyondLimits`."""
    language = language_of(path)
    if rules.queries and language:
        spans = list(_captured(language, content, rules))
        optional = {span.text for span in spans if span.group == "optional"}
        folders = set()
    else:
        live = decode(rules.comments.split(content)[0])
        starts = [folder for pattern in rules.folders for folder in _find(pattern).findall(live)]
        if rules.lists_objects:
            starts += source_folders(live)
            live = with_plain_objects(live)
        spans = list(_matched(live, rules))
        optional = set(_optional_names(live, rules))
        folders = {name_of(folder.rstrip("/")) for folder in starts}
    paths = [found for span in spans if span.group in _GROUPS for found in _paths_in(span, rules)]
    return NamedPaths([found for found in paths if name_of(found.text) not in optional], folders)


@cache
def _find(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


@cache
def _query(language: Language, rules: PathRules) -> tree_sitter.Query:
    return grammar_of(language).compile(rules.queries)


def _captured(language: Language, content: bytes, rules: PathRules) -> Iterator[_Span]:
    root = parse(language, content).raw
    if not isinstance(root, tree_sitter.Node):
        return
    query = _query(language, rules)
    for pattern, captures in tree_sitter.QueryCursor(query).matches(root):
        forms = query.pattern_settings(pattern).get("forms") or "{path}"
        for group, [node, *_] in captures.items():
            text = decode(content[node.start_byte : node.end_byte])
            if group == "names":
                # The first word is the directive, such as `//go:embed`.
                text = text.split(maxsplit=1)[-1]
            yield _Span(group, text, node.start_point.row + 1, forms.split())


def _matched(live: str, rules: PathRules) -> Iterator[_Span]:
    for pattern in rules.mentions:
        live = _find(pattern).sub(lambda found: "\n" * found[0].count("\n"), live)
    line_ends = [found.start() for found in re.finditer("\n", live)]
    for statement in rules.statements:
        for found in _find(statement.pattern).finditer(live):
            group = next(name for name in _GROUPS if name in found.re.groupindex)
            line = bisect_left(line_ends, found.start(group)) + 1
            yield _Span(group, _with_slashes(found[group], statement), line, statement.forms)


def _with_slashes(text: str, statement: Statement) -> str:
    """Gradle's `:a:b` and Bazel's `//a:b` both give `a/b`."""
    if not statement.separator:
        return text
    return re.sub(r"""(?<![^\s"'])/+""", "", text.replace(statement.separator, "/"))


def _optional_names(live: str, rules: PathRules) -> Iterator[str]:
    for pattern in rules.optional:
        for found in _find(pattern).finditer(live):
            text = found.groupdict().get("only") or found[0]
            yield from (name_of(word.rstrip("/")) for word in _WORD.findall(re.sub(_VARIABLE, "/", text)))


def _paths_in(span: _Span, rules: PathRules) -> Iterator[NamedPath]:
    for number, line in enumerate(span.text.split("\n"), span.line):
        words = [line.strip()] if span.group == "path" else _WORD.findall(line)
        for word in words:
            if span.group == "text" and "." not in word and "/" not in word:
                continue
            variable = _FOLDER_VARIABLE.match(word)
            if variable and _OUTPUT_VARIABLE.search(variable[0]):
                continue
            text = word[variable.end() if variable else 0 :].rstrip("/")
            if text and not _NOT_LITERAL.search(text):
                forms = source_forms(text) if rules.lists_objects else span.forms
                yield NamedPath(text, number, forms, rules.outward or bool(variable), span.group != "text")
