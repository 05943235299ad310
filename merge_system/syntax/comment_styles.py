"""The ways to write comments, as regular expressions."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

NEVER = rb"(?!)"
# An escaped quote starts no string, or an unclosed one would be read again from each.
STRING = rb""""(?<!\\")(?:[^"\\\n]|\\.)*+"|'(?<!\\')(?:[^'\\\n]|\\.)*+'"""


class CommentStyle(NamedTuple):
    """`comments` has a pattern for each kind of comment. `strings` matches text in which no comment can start.

    In these patterns `.` matches a line end too. What they match starts a line, or starts with one of `signs`.
    """

    comments: tuple[bytes, ...]
    strings: bytes = STRING
    signs: bytes = b"\"'`/#<-"

    def split(self, content: bytes) -> tuple[bytes, Sequence[bytes]]:
        """The text without its comments, with every line at its old number, and the comments."""
        pieces = _expression(self).findall(content.removeprefix(b"\xef\xbb\xbf"))
        live = b"".join([text + b"\n" * comment.count(b"\n") for text, comment in pieces])
        return live, tuple([comment for _, comment in pieces if comment])

    def multiline_spans(self, content: bytes) -> list[range]:
        """The places of the comments and strings that go on for more than a line."""
        spans = []
        for found in _multiline_expression(self).finditer(content):
            if b"\n" in found[1]:
                spans.append(range(*found.span(1)))
        return spans


@cache
def _expression(style: CommentStyle) -> re.Pattern[bytes]:
    """Matches live text up to and with the next comment."""
    comment = b"|".join(style.comments)
    plain = rb"[^\n%b]++\n?" % re.escape(style.signs)
    live = rb"(?:(?!%b)(?:%b|%b|.))*+" % (comment, style.strings, plain)
    return re.compile(rb"(%b)(%b|\Z)" % (live, comment), re.DOTALL | re.MULTILINE)


@cache
def _multiline_expression(style: CommentStyle) -> re.Pattern[bytes]:
    """Matches code up to and with the next comment or string."""
    special = b"|".join((*style.comments, style.strings))
    plain = rb"[^\n%b]++\n?" % re.escape(style.signs)
    return re.compile(rb"(?:(?!%b)(?:%b|.))*+(%b|\Z)" % (special, plain, special), re.DOTALL | re.MULTILINE)


def _block(opening: bytes, closing: bytes) -> bytes:
    """Looking ahead gives up after 30 more openings, or a file of unclosed ones would be read again from each."""
    text = rb"(?:[\w\s]++|(?!%b|%b).)*+" % (opening, closing)
    return rb"%b(?=%b(?:(?=%b).%b){0,30}+%b).{0,20000}?%b" % (opening, text, opening, text, closing, closing)


SLASH_STAR = _block(rb"/\*", rb"\*/")
# `//go:build` and `#!` lines look like comments, and change what the file does.
SLASHES = rb"(?<!:)//(?!go:)[^\n]*"
_HASH = rb"(?<!\S)\#(?!!)[^\n]*"
_IF_ZERO = rb"^\#if 0\b(?:(?!\n\#(?:if|el)).){0,20000}?\n\#endif"
_HTML = _block(b"<!--", b"-->")

C_STYLE = CommentStyle((SLASHES, SLASH_STAR, _IF_ZERO))
SHELL_STYLE = CommentStyle((_HASH,))
MARKUP_STYLE = CommentStyle((_HTML,), NEVER)
COMPONENT_STYLE = CommentStyle((SLASHES, SLASH_STAR, _HTML))
WHOLE_LINES = CommentStyle((rb"^[ \t]*(?:\#(?!!)|//|;)[^\n]*",), NEVER)

_SUFFIXES = {
    C_STYLE: "dart gradle groovy json5 less m metal mm mod pcss postcss scala scss sol td zig",
    SHELL_STYLE: "bazel bzl cmake conf env ex exs gemfile makefile mk nix pl ps1 r rake rb zsh",
    MARKUP_STYLE: "erb htm html mdx plist svg targets",
    COMPONENT_STYLE: "svelte",
    CommentStyle((SLASH_STAR,)): "css",
    CommentStyle((_HASH, SLASHES, SLASH_STAR)): "hcl tf",
    CommentStyle((rb"--[^\n]*", SLASH_STAR)): "hs sql",
    CommentStyle((rb"--\[\[(?s:.*?)(?:\]\]|\Z)|--[^\n]*",)): "lua",
    CommentStyle((NEVER,), NEVER): "adoc rst txt",
}
STYLE_BY_SUFFIX = {ending: style for style, endings in _SUFFIXES.items() for ending in endings.split()}
"""For a file that has no language, or whose language has no single style, as with CSS and SCSS."""
