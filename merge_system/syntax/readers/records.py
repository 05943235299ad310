"""Formats of nested tables and lists: JSON5, Xcode's projects and strings, and the frame of a notebook."""

import re
from collections.abc import Iterator
from functools import partial

from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.language import Part, Role, Stamp
from merge_system.syntax.readers.brackets import Lexicon, Source, read_outline, runs
from merge_system.syntax.readers.parts import role_of, spanning
from merge_system.syntax.stamps import higher

_COMMENT = rb"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"
JSON5 = Lexicon(_COMMENT, STRING, signs=b"/\"'", marks=b",:", brackets=b"{}[]")
_PROPERTY_LIST = Lexicon(
    rb"(?<![\w/])(?:%b)" % _COMMENT, rb'"(?:[^"\\]|\\.)*+"?', signs=b'/"', marks=b",;=", brackets=b"(){}"
)

# Xcode's lists whose order has no effect on a build. That of `buildPhases` or of search paths has.
_XCODE_SETS = frozenset(
    b"buildConfigurations children dependencies exceptions files fileSystemSynchronizedGroups knownRegions "
    b"membershipExceptions packageProductDependencies packageReferences targets".split()
)
_SECTION_MARK = rb"/\* (?:Begin|End) \w+ section \*/|// !\$\*"


def json5(content: bytes) -> list[Part]:
    return read_outline(JSON5, content, json_values)


def json_values(source: Source, tokens: list[Part]) -> list[Part]:
    return [_json_value(source, token) for token in tokens]


def _json_value(source: Source, token: Part) -> Part:
    if token.kind == "braces":
        return source.opened(token, "object", partial(json_pairs, source))
    if token.kind == "brackets":
        return source.opened(token, "array", partial(json_values, source))
    if token.kind == "word" and source.content[token.start] in b"\"'":
        return token._replace(kind="string")
    return token


def json_pairs(source: Source, tokens: list[Part]) -> list[Part]:
    parts = []
    for run in runs(tokens, lambda last, token: "," in (last.kind, token.kind)):
        if len(run) == 1:
            parts += run
        else:
            name = source.text(run[0]).strip(b"\"'")
            parts.append(spanning("pair", json_values(source, run), Role("element", name, name)))
    return parts


def property_list(content: bytes) -> list[Part]:
    return read_outline(_PROPERTY_LIST, content, _entries)


def _entries(source: Source, tokens: list[Part]) -> list[Part]:
    parts = []
    for run in runs(tokens, lambda last, _: last.kind == ";"):
        first = source.text(run[0])
        if run[0].kind == "comment":
            # Xcode's marks divide the objects, and are about no single one.
            parts.append(run[0]._replace(kind="#") if re.match(_SECTION_MARK, first) else run[0])
        elif len(run) == 1:
            parts.append(_property(source, b"", run[0]))
        else:
            name = first.strip(b'"')
            children = [_property(source, name, token) for token in run]
            parts.append(spanning("pair", children, Role("member", name, name)))
    return parts


def _property(source: Source, key: bytes, token: Part) -> Part:
    if token.kind == "braces":
        return source.opened(token, "object", partial(_entries, source))
    if token.kind == "parentheses":
        return source.opened(token, "array", partial(_elements, source, key))
    if token.kind == "word" and source.content.startswith(b'"', token.start):
        return token._replace(kind="string")
    return token


def _elements(source: Source, key: bytes, tokens: list[Part]) -> list[Part]:
    """An element is known by the comment that names it, so that one file which both sides added is not built twice."""
    parts = []
    for run in runs(tokens, lambda last, _: last.kind == ","):
        if run[0].kind == "comment":
            parts += run
            continue
        label = next((token for token in run if token.kind == "comment"), run[0])
        commutes = key in _XCODE_SETS and run[-1].kind == ","
        role = role_of("member", source.text(label).strip(b"/* ")) if commutes else None
        parts.append(Part("list_item", run[0].start, run[-1].end, role))
    return parts


def xcode_stamps(content: bytes) -> Iterator[Stamp]:
    """The versions of Xcode that last looked at the project."""
    for found in re.finditer(rb"\b(Last(?:Upgrade|SwiftUpdate)Check) = (\d+);", content):
        yield Stamp(found[1], *found.span(2), higher)
