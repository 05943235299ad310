"""CSS, SCSS, Less and PostCSS, which differ in their words and not in their structure."""

import re
from collections.abc import Sequence
from functools import partial

from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.language import Part, Role
from merge_system.syntax.readers.brackets import Lexicon, Source, read_outline, runs, source_of
from merge_system.syntax.readers.parts import Later, leaf, role_of, spanning

# Besides quoted text: an unquoted address, an interpolation and an escape.
_STRING = rb"%b|url\([^()\"'\s]*+\)|[#@]\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}|\\." % STRING
_BLOCK_COMMENT = rb"/\*.*?(?:\*/|\Z)"
_LEXICON = Lexicon(rb"%b|(?<!:)//[^\r\n]*+" % _BLOCK_COMMENT, _STRING, signs=b"/\"'u#@\\", marks=b";:,")

_IMPORTS = (b"@import", b"@use", b"@forward")
_DEFINITIONS = (b"@mixin", b"@function", b"@keyframes", b"@define-mixin", b"@property")
_CONDITIONS = (b"@media", b"@supports", b"@container")
# Two declarations with no semicolon between them.
_RUN_ON = rb"[{;]\s*+[\w$-]++:[^;{}()\"'/]*?\s[\w$-]++:[^;{}]*+[;}]"


def outline(content: bytes) -> list[Part]:
    return read_outline(_LEXICON, content, _statements)


def check(content: bytes) -> None:
    source_of(_LEXICON, content)
    code = re.sub(rb"(?s)%b|%b" % (_LEXICON.comment, _STRING), b"", content)
    if re.search(_RUN_ON, code):
        raise ValueError("a declaration lacks its semicolon")


def _statements(source: Source, tokens: list[Part]) -> list[Part]:
    def ends_statement(last: Part, following: Part) -> bool:
        return last.kind in (";", "braces") and not source.content.startswith(b"@else", following.start)

    return [_statement(source, run) for run in runs(tokens, ends_statement)]


def _statement(source: Source, run: list[Part]) -> Part:
    if len(run) == 1:
        return run[0]
    first = source.text(run[0])
    if first == b"@if":
        branches = [_block(source, token) if token.kind == "braces" else token for token in run]
        return spanning("mixin_statement", branches)
    if run[-1].kind == "braces":
        return _rule(source, run[:-1], _block(source, run[-1]))
    if first in _IMPORTS:
        name = source.text(run[1], run[-1]).rstrip(b";").replace(b"'", b'"')
        return spanning("import_statement", run, role_of("import", name, ordered=True))
    if run[1].kind == ":" and not first.startswith(b"&"):
        children = [run[0]._replace(kind="property_name"), *run[1:]]
        return spanning("declaration", children, role_of("member", first))
    # A mixin, as in `@include a`, `@apply a` or `.a()`, may set any property.
    return spanning("mixin_statement", run)


def _block(source: Source, braces: Part) -> Part:
    return source.opened(braces, "block", partial(_statements, source))


def _rule(source: Source, head: Sequence[Part], block: Part) -> Part:
    text = source.text(head[0], head[-1])
    if not text.startswith(b"@"):
        selectors = Part("selectors", head[0].start, head[-1].end, None, Later(partial(_selectors, source, head)))
        return spanning("rule_set", [selectors, block], role_of("member", text))
    keyword = source.text(head[0])
    role: Role | None = None
    kind = "mixin_statement"
    if keyword in _DEFINITIONS and len(head) > 1:
        kind, role = "macro_definition", role_of("definition", source.text(head[1]), key=source.text(*head[:2]))
    elif keyword in _CONDITIONS:
        kind, role = "media_statement", role_of("member", text)
    return spanning(kind, [spanning("prelude", head), block], role)


def _selectors(source: Source, tokens: Sequence[Part]) -> list[Part]:
    """A selector has no parts, because the white space in it has a meaning."""
    parts = []
    for run in runs(tokens, lambda last, token: "," in (last.kind, token.kind)):
        if run[0].kind in (",", "comment"):
            parts += run
        else:
            parts.append(leaf("selector", run, role_of("element", source.text(run[0], run[-1]))))
    return parts
