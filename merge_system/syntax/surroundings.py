"""The text around a passage, without the distant parts of a large file.

What is left has all the passage's owners and its neighbours, and is as well formed as the file. A question about the
passage alone, which would cost a reading of the whole file each time, can be put to that instead.
"""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.comment_styles import WHOLE_LINES
from merge_system.syntax.comments import comment_style
from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language
from merge_system.syntax.languages import language_of
from merge_system.text.regexes import lazy_regex
from merge_system.text.spans import Splice, spliced

_LARGE_BYTES = 30_000
_NEAR_BYTES = 2000
_PARAGRAPH_START = lazy_regex(rb'\n\r?\n(?=[\w\["])')


def surroundings(path: str, content: bytes, start: int, end: int) -> tuple[bytes, bytes]:
    """The text above `start`, and that below `end`. They are whole where no cut is known to be safe."""
    above, below = content[:start], content[end:]
    if len(content) < _LARGE_BYTES:
        return above, below
    language = language_of(path)
    if language is None and comment_style(path) is WHOLE_LINES:
        return _near_paragraphs(above, below)
    if language is None or not language.grammar or why_unparsed(language, content):
        return above, below
    return _near_nodes(language, content, start, end) or (above, below)


def _near_paragraphs(above: bytes, below: bytes) -> tuple[bytes, bytes]:
    """Where only indentation gives a line its owner, as in `Cargo.lock`, an unindented paragraph has none."""
    starts = [found.end() for found in _PARAGRAPH_START.finditer(above, 0, max(0, len(above) - _NEAR_BYTES))]
    following = _PARAGRAPH_START.search(below, _NEAR_BYTES)
    if following:
        below = below[: following.end()]
    return above[max(starts, default=0) :], below


def _near_nodes(language: Language, content: bytes, start: int, end: int) -> tuple[bytes, bytes] | None:
    root = _without_errors(language, content)
    if root is None:
        return None
    cuts_above: list[Splice] = []
    cuts_below: list[Splice] = []
    for siblings in _lists_around(root, start):
        cuts_above += _cut([node for node in siblings if node.end_byte < start - _NEAR_BYTES], 0)
    for siblings in _lists_around(root, end):
        cuts_below += _cut([node for node in siblings if node.start_byte > end + _NEAR_BYTES], end)
    above = spliced(content[:start], cuts_above)
    below = spliced(content[end:], cuts_below)
    return (above, below) if _without_errors(language, above + content[start:end] + below) else None


def _without_errors(language: Language, content: bytes) -> Node | None:
    root = grammar_of(language).parse(content)
    return None if root is None or root.has_error else root


def _lists_around(root: Node, offset: int) -> Iterator[list[Node]]:
    """The children of each node that holds `offset`, from the root down, without comments."""
    holder: Node | None = root
    while holder:
        children = [child for child in holder.named_children if not child.is_extra]
        yield children
        holder = next((child for child in children if child.start_byte <= offset < child.end_byte), None)


def _cut(siblings: Sequence[Node], origin: int) -> Iterator[Splice]:
    """From one item of a list up to the last, which takes its place. The first stays, since it may name the list."""
    for node in siblings[1:-1]:
        last = siblings[-1]
        if node.type == last.type and node.start_point.column == last.start_point.column:
            yield Splice(node.start_byte - origin, last.start_byte - origin, b"")
            return
