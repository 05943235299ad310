"""Merging what stands between two tokens: white space and comments."""

import re

from merge_system.resolve.replay.lexer import last_indentation
from merge_system.syntax.comment_styles import CommentStyle
from merge_system.syntax.comments import is_directive, is_prose
from merge_system.text.diff import similarity, split_words, word_set
from merge_system.text.diff3 import merge_sequences
from merge_system.text.draft import Region, merge_lines
from merge_system.text.regexes import lazy_regex

_DELIMITERS = lazy_regex(rb"""^\s*(?:/[/*]+!?|\*+(?!/)|#+|--|;+|<!--|"{3})|(?:\*+/|-->|"{3})\s*$""", re.MULTILINE)
_DIGIT = lazy_regex(rb"\d")
_SAME_REMARK = 0.6


def remarks(gap: bytes) -> list[bytes]:
    """The words of its comments, whichever way they are marked and wrapped."""
    return _DELIMITERS.sub(b" ", gap).split() if gap.strip() else []


def merge_gap(style: CommentStyle, base: bytes, fork: bytes, upstream: bytes) -> bytes | None:
    """None if the sides' comments cannot be joined."""
    if fork in (base, upstream):
        return upstream
    if upstream == base:
        return fork
    old, ours, theirs = map(remarks, (base, fork, upstream))
    if ours == old == theirs:
        return fork if _breaks_line(fork) != _breaks_line(base) else upstream
    if ours in (old, theirs):
        return _indented_like(upstream, base, fork)
    if theirs == old:
        return _indented_like(fork, base, upstream)
    joined = _join_comments(_indented_like(base, base, upstream), _indented_like(fork, base, upstream), upstream)
    if joined is None or style.split(joined)[0].strip():
        return None
    return joined


def _breaks_line(gap: bytes) -> bool:
    return b"\n" in gap


def _indented_like(gap: bytes, old: bytes, new: bytes) -> bytes:
    """`gap`, moved as the token after `old` was moved in `new`."""
    before, after = last_indentation(old), last_indentation(new)
    if not all(map(_breaks_line, (gap, old, new))) or last_indentation(gap) != before:
        return gap
    return shift_gap(gap, before, after)


def shift_gap(gap: bytes, old: bytes, new: bytes) -> bytes:
    """With `new` in place of `old` at the start of each line that has or precedes text."""
    if old == new:
        return gap
    return re.sub(rb"\n%b(?![ \t]*\r?\n)" % re.escape(old), lambda _found: b"\n" + new, gap)


def _join_comments(base: bytes, fork: bytes, upstream: bytes) -> bytes | None:
    """Line by line, and then word by word."""
    if not (_breaks_line(fork) or _breaks_line(upstream)):
        return _join_lines(Region(base, fork, upstream))
    parts = []
    for chunk in merge_lines(base, fork, upstream).chunks:
        text = _join_lines(chunk) if isinstance(chunk, Region) else chunk
        if text is None:
            return None
        parts.append(text)
    return b"".join(parts)


def _join_lines(region: Region) -> bytes | None:
    """Where the sides word one remark in two ways, both stand. Two values, or two directives, cannot."""
    texts = (region.base, region.fork, region.upstream)
    if any(map(is_directive, texts)):
        return None
    old, ours, theirs = map(remarks, texts)
    if not ours or not theirs:
        return region.fork if ours else region.upstream
    if not old and similarity(ours, theirs) >= _SAME_REMARK and word_set(region.fork) <= word_set(region.upstream):
        return region.upstream
    if old and (words := merge_sequences(*map(split_words, texts))) is not None:
        return b"".join(words)
    has_rival_numbers = bool(old) and any(map(_DIGIT.search, set(ours) ^ set(theirs)))
    if has_rival_numbers or not is_prose([*ours, *theirs]):
        return None
    return region.fork + region.upstream
