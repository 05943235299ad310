"""Telling a file's comments from its live text."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from merge_system.text.names import suffix


def _block(opening: bytes, closing: bytes) -> bytes:
    """Looking ahead gives up after 30 more openings, or a file of unclosed ones would be read again from each."""
    text = rb"(?:[\w\s]++|(?!%b|%b).)*+" % (opening, closing)
    return rb"%b(?=%b(?:(?=%b).%b){0,30}+%b).{0,20000}?%b" % (opening, text, opening, text, closing, closing)


# An escaped quote starts no string, or an unclosed one would be read again from each.
STRING = rb""""(?<!\\")(?:[^"\\\n]|\\.)*+"|'(?<!\\')(?:[^'\\\n]|\\.)*+'"""
_SLASH_STAR = _block(rb"/\*", rb"\*/")
_LONG_STRING = rb'""".*?"""|' + rb"'''.*?'''"
# A long string that is a statement of its own: a docstring, or code that was switched off.
_DOCSTRING = rb"^(?<![(,=\[+\\{%%\"']\n)(?<![(,=\[+\\{%%\"']\r\n)[ \t]*r?(?>%b)(?=[ \t\r]*$)" % _LONG_STRING
_IF_ZERO = rb"^\#if 0\b(?:(?!\n\#(?:if|el)).){0,20000}?\n\#endif"
_HTML = _block(b"<!--", b"-->")
# `//go:build` and `#!` lines look like comments, and change what the file does.
_SLASHES = rb"(?<!:)//(?!go:)[^\n]*"
_HASH = rb"(?<!\S)\#(?!!)[^\n]*"
# Read in one step: every string and comment below starts with one of these signs, or at the start of a line.
_PLAIN = rb"""[^\n"'`/#<-]++\n?"""

# Each style is the text that may hold a comment sign without starting a comment, and then the comments.
_STYLES = {
    "c cc cpp cs cu cuh cxx dart gradle groovy h hh hpp java json json5 jsonc kt kts less m metal mm mod "
    "proto rs scala scss sol swift td zig": (STRING, _SLASHES, _SLASH_STAR, _IF_ZERO),
    "go": (STRING + rb"|`[^`]*+`", _SLASHES, _SLASH_STAR),
    "cjs cts js jsx mjs mts ts tsx": (STRING + rb"|`(?<!\\`)(?:[^`\\]|\\.)*+`", _SLASHES, _SLASH_STAR),
    "php": (STRING, _SLASHES, _SLASH_STAR, rb"(?<!\S)\#(?![\[!])[^\n]*"),
    "svelte vue": (STRING, _SLASHES, _SLASH_STAR, _HTML),
    "css": (STRING, _SLASH_STAR),
    "py pyi": (_LONG_STRING + b"|" + STRING, rb"\#(?!!)[^\n]*", _DOCSTRING),
    "bash bazel bzl cmake conf env ex exs gemfile makefile mk nix pl ps1 r rake rb sh toml yaml yml zsh": (
        STRING,
        _HASH,
    ),
    "hcl tf": (STRING, _HASH, _SLASHES, _SLASH_STAR),
    "hs sql": (STRING, rb"--[^\n]*", _SLASH_STAR),
    "lua": (STRING, rb"--\[\[(?s:.*?)(?:\]\]|\Z)|--[^\n]*"),
    "csproj erb htm html markdown md mdx plist props resx svg targets xaml xml": (rb"(?!)", _HTML),
    "adoc rst txt": (rb"(?!)", rb"(?!)"),
}
_STYLE_BY_SUFFIX = {ending: style for endings, style in _STYLES.items() for ending in endings.split()}
_WHOLE_LINES = (rb"(?!)", rb"^[ \t]*(?:\#(?!!)|//|;)[^\n]*")


@cache
def _expression(style: tuple[bytes, ...]) -> re.Pattern[bytes]:
    """Matches live text up to and with the next comment."""
    comment = b"|".join(style[1:])
    live = rb"(?:(?!%b)(?:%b|%b|.))*+" % (comment, style[0], _PLAIN)
    return re.compile(rb"(%b)(%b|\Z)" % (live, comment), re.DOTALL | re.MULTILINE)


@lru_cache(maxsize=64)
def split_comments(path: str, content: bytes) -> tuple[bytes, Sequence[bytes]]:
    """The text without its comments, with every line at its old number, and the comments."""
    name = path.rpartition("/")[2].lower()
    listing = name.endswith(".txt") and name.startswith(("requirements", "constraints", "cmakelists"))
    style = _STYLE_BY_SUFFIX.get("sh" if listing else suffix(path), _WHOLE_LINES)
    pieces = _expression(style).findall(content.removeprefix(b"\xef\xbb\xbf"))
    live = b"".join([text + b"\n" * comment.count(b"\n") for text, comment in pieces])
    return live, tuple([comment for _, comment in pieces if comment])
