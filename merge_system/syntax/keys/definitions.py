"""Languages without a grammar whose definitions nest in brackets: GraphQL and Nix."""

import re
from collections.abc import Iterator

from merge_system.syntax.language import Key
from merge_system.text.regexes import lazy_regex

_GRAPHQL_TOKEN = (
    rb'(?s)""".*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"|#[^\n]*+|[@$]\w++|:\s*+\w++'
    rb"|(?P<name>\w++)(?P<sign>(?=\s*+[:(]))?|[{}()\[\]]"
)
_GRAPHQL_TYPES = (b"type", b"input", b"interface", b"enum")
_GRAPHQL_OTHERS = (b"query", b"mutation", b"subscription", b"fragment", b"schema", b"scalar", b"union", b"directive")

_NIX_NAME = rb"""(?:[A-Za-z_][\w'-]*+|"[^"$\\\n]*+")"""
_NIX_CODE = lazy_regex(
    rb"(?s)(?P<comment>#[^\n]*+|/\*.*?(?:\*/|\Z))"
    rb"|(?P<path>%b(?:\.%b)*+)\s*+=(?!=)\s*+(?P<set>(?=\{|rec\b))?|[\w./][\w'./-]*+|''|\S" % (_NIX_NAME, _NIX_NAME)
)
# Within a string, only its end and an interpolation count.
_NIX_STRINGS = {b'"': re.compile(rb'(?s)\\.|\$[${]|"'), b"''": re.compile(rb"(?s)''(?:['$]|\\.)?|\$[${]")}


def graphql_keys(content: bytes) -> Iterator[Key]:
    """A schema's types, and their fields and values. A query may select a field twice."""
    opened: list[bytes] = []
    kind = owner = b""
    previous = before_previous = b""
    for token in re.finditer(_GRAPHQL_TOKEN, content):
        name = token["name"]
        if token[0] in (b"{", b"(", b"["):
            opened.append(token[0])
        elif token[0] in (b"}", b")", b"]") and opened:
            if opened.pop() == b"{" and not opened:
                kind = previous = b""
        elif name and not opened:
            if previous in _GRAPHQL_TYPES and before_previous not in _GRAPHQL_OTHERS:
                kind, owner = previous, name
                if before_previous != b"extend":
                    yield Key("type", name, token.start(), token.end())
            elif name in _GRAPHQL_OTHERS:
                kind = b""
            before_previous, previous = previous, name
        elif name and kind and opened == [b"{"] and (kind == b"enum" or token["sign"] is not None):
            yield Key("value" if kind == b"enum" else "field", name, token.start(), token.end(), owner)


def nix_keys(content: bytes) -> Iterator[Key]:
    """The attributes of each set and `let`. Two literal sets under one name are joined, so those are left out."""
    opened: list[re.Match[bytes]] = []
    previous = b""
    position = 0
    while True:
        string = _NIX_STRINGS.get(opened[-1][0]) if opened else None
        token = (string or _NIX_CODE).search(content, position)
        if token is None:
            return
        position = token.end()
        if string:
            if token[0] == b"${":
                opened.append(token)
            elif token[0] == opened[-1][0]:
                opened.pop()
            continue
        if token["comment"]:
            continue
        if token[0] in (b"{", b"let", *_NIX_STRINGS):
            opened.append(token)
        elif token[0] in (b"}", b"in") and opened:
            opened.pop()
        elif token["path"] and token["set"] is None and opened and previous in (b"{", b"let", b";"):
            yield Key("attribute", token["path"], token.start(), token.end("path"), opened[-1].start())
        previous = token[0]
