"""Telling a file's comments from its live text."""

from collections.abc import Sequence
from functools import lru_cache

from merge_system.syntax.comment_styles import SHELL_STYLE, STYLE_BY_SUFFIX, WHOLE_LINES, CommentStyle
from merge_system.syntax.languages import language_of
from merge_system.text.names import suffix


def _style_of(path: str) -> CommentStyle:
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
    return _style_of(path).split(content)
