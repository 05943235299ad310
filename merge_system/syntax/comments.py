"""Telling a file's comments from its live text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from merge_system.syntax.comment_styles import SHELL_STYLE, STYLE_BY_SUFFIX, WHOLE_LINES, CommentStyle
from merge_system.syntax.languages import language_of
from merge_system.text.names import suffix
from merge_system.text.regexes import lazy_regex

# The second group tells a narrow suppression from a blanket one.
SUPPRESSION = re.compile(
    rb"(?i)(noqa|nosec|nosonar|nolint\w*|noinspection|no ?cover|ts-(?:ignore|nocheck|expect-error)|ignore-errors"
    rb"|(?:type|pyright|ty|mypy|lint): ?ignore|(?:eslint|stylelint|tslint|pylint|rubocop|swiftlint|phpcs|shellcheck)"
    rb"[-: ]+(?:disable|ignore)(?:-next)?(?:-line)?|(?:biome|prettier|phpstan|istanbul|c8)[- ]ignore|psalm-suppress)"
    rb"([:\[(=]| [\w@])?"
)
PRAGMA = re.compile(rb"\+build |frozen_string_literal|coding[:=]|<reference |@jsx|webpack[A-Z]|# syntax=")
# A line that a test runner or a licence checker reads, such as `CHECK:` or `SPDX-License-Identifier:`.
_LABELLED = re.compile(
    rb"(?m)^\W*(?!TODO|NOTE|FIXME|XXX)(?:[A-Z]{3,}[\w-]*:|>>> )|^#, |(?i:licen[sc]e)|@(?:type|ts-|deprecated|__)"
    rb"|\A/\*\s*(?:global|exported|eslint|jshint)\b"
)
_SIGN_FOR_TOOLS = lazy_regex(rb"[:=@+#!{}<>\[\]]|\w\(")
_LABEL_OR_LINK = lazy_regex(rb"TODO|NOTE|FIXME|XXX|\W?https?://")


def comment_style(path: str) -> CommentStyle:
    name = path.rpartition("/")[2].lower()
    if name.endswith(".txt") and name.startswith(("requirements", "constraints", "cmakelists")):
        return SHELL_STYLE
    # `.env.js` is read as a list of settings, and has the comments of JavaScript.
    for language in (language_of(path), language_of(f"file.{suffix(path)}")):
        if language and language.comments:
            return language.comments
    return STYLE_BY_SUFFIX.get(suffix(path), WHOLE_LINES)


@lru_cache(maxsize=64)
def split_comments(path: str, content: bytes) -> tuple[bytes, Sequence[bytes]]:
    """The text without its comments, with every line at its old number, and the comments."""
    return comment_style(path).split(content)


def is_directive(comment: bytes) -> bool:
    """Whether a tool may obey the comment, so that its very words count."""
    return any(pattern.search(comment) for pattern in (SUPPRESSION, PRAGMA, _LABELLED))


def is_prose(words: Sequence[bytes]) -> bool:
    """Whether a comment's words are a remark for people. What tools read has signs such as `:`, `=` or `@`."""
    return not any(_SIGN_FOR_TOOLS.search(word) for word in words if not _LABEL_OR_LINK.match(word))
