"""Where one side gave a file another style, the other two versions follow before they are merged.

Then the change of style is no conflict, and the other side's new code comes out in the new style.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from merge_system.resolve.reindent import indentation
from merge_system.resolve.spacing import adopted_gaps, respaced
from merge_system.syntax.comments import is_directive, is_prose
from merge_system.syntax.language import Language
from merge_system.syntax.tree import Node, parse
from merge_system.text.long_strings import long_strings
from merge_system.text.regexes import lazy_regex
from merge_system.text.spans import Splice, spliced

Contents = tuple[bytes, bytes, bytes]


_Converter = Callable[[Node], Iterable[Splice]]


class _Style(NamedTuple):
    """`old` and `new` find what is written in either way, and `convert` turns the first into the second."""

    old: bytes
    new: bytes
    convert: _Converter

    def is_adopted(self, base: bytes, side: bytes) -> bool:
        """A pattern also finds a little that a formatter leaves, so nearly all must be gone."""
        before = _count(self.old, base)
        if not before or _count(self.old, side) * 10 > before:
            return False
        return (_count(self.new, side) - _count(self.new, base)) * 2 >= before


_MIN_PLACES = 2
_PLAIN = rb"""[^"'\\$#{\n]*"""
# A line that starts with one of these goes on with a statement that has no semicolon.
_CONTINUATION = lazy_regex(rb"\s*[(\[`+\-*/<]")
_LINE_COMMENT = rb"//(?![/!]) ([^\n*]*[^\s*])"
_BLOCK_COMMENT = rb"/\* ([^\n*]*[^\s*]) \*/"


def _count(pattern: bytes, text: bytes) -> int:
    return len(re.findall(pattern, text, re.MULTILINE))


def in_newest_style(language: Language, inputs: Contents) -> Contents:
    """May raise `BeyondLimits`."""
    base, fork, upstream = inputs
    for convert in _adopted_by(language, base, upstream):
        base, fork = (_converted(language, text, convert) for text in (base, fork))
    for convert in _adopted_by(language, base, fork):
        base, upstream = (_converted(language, text, convert) for text in (base, upstream))
    return base, fork, upstream


def _adopted_by(language: Language, base: bytes, side: bytes) -> list[_Converter]:
    # A new style shows in at least one line of a hundred. Few files get past this.
    if not language.grammar or not _has_restyled_lines(base, side):
        return []
    code = [language.comments.split(text)[0] if language.comments else text for text in (base, side)]
    found = [style.convert for style in _code_styles(language) if style.is_adopted(*code)]
    found += [style.convert for style in _comment_styles(language) if style.is_adopted(base, side)]
    if language.file_type == "source" and not language.traits.script and (gaps := adopted_gaps(language, base, side)):
        found.append(partial(respaced, gaps))
    if not language.data and not language.traits.script and (units := _indentation_units(base, side)):
        found.append(partial(_reindent, *units))
    return found


def _has_restyled_lines(base: bytes, side: bytes) -> bool:
    old, new = set(base.split(b"\n")), set(side.split(b"\n"))
    removed, added = ({line.translate(None, b" \t\r\"';/*") for line in lines} for lines in (old - new, new - old))
    return len(removed & added) >= max(_MIN_PLACES, len(old) // 100)


def _code_styles(language: Language) -> Iterator[_Style]:
    if language.traits.either_quotes:
        # A formatter may quote the attributes of a tag otherwise than code.
        has_tags = language.traits.template or bool(language.optional_semicolons)
        for before in (rb"(?<=\w=)", rb"(?<!\w=)") if has_tags else (b"",):
            for old, new in ((b"'", b'"'), (b'"', b"'")):
                old_string, new_string = _string(before, old), _string(before, new)
                yield _Style(old_string, new_string, partial(_requote, re.compile(old_string), new))
    if language.optional_semicolons:
        with_one, without = rb"[\w)'\"\]];\r?$", rb"[\w)'\"\]]\r?$"
        yield _Style(with_one, without, _drop_semicolons)
        yield _Style(rb"^\s*(?:import|return|const|let) .*" + without, with_one, _add_semicolons)


def _comment_styles(language: Language) -> Iterator[_Style]:
    if language.comments and any(pattern.endswith(rb"\*/") for pattern in language.comments.comments):
        line, block = (rb"(?<!\S)%b\r?$" % pattern for pattern in (_LINE_COMMENT, _BLOCK_COMMENT))
        yield _Style(line, block, partial(_recomment, _LINE_COMMENT, rb"/* \1 */"))
        yield _Style(block, line, partial(_recomment, _BLOCK_COMMENT, rb"// \1"))


def _string(before: bytes, quote: bytes) -> bytes:
    return rb"%b(?<![\w\"'])%b%b%b(?![\w\"'])" % (before, quote, _PLAIN, quote)


def _converted(language: Language, text: bytes, convert: _Converter) -> bytes:
    if not text.endswith(b"\n"):
        # Go's grammar wants a last line end.
        return _converted(language, text + b"\n", convert).removesuffix(b"\n")
    root = parse(language, text)
    if root.errors:
        return text
    converted = spliced(text, convert(root))
    # A grammar prints a tree as the kinds of its nodes, which no change of style may alter.
    return converted if str(parse(language, converted).raw) == str(root.raw) else text


def _requote(old: re.Pattern[bytes], quote: bytes, root: Node) -> Iterator[Splice]:
    for node in root.descendants():
        if node.is_literal and old.fullmatch(root.source, node.start, node.end):
            yield Splice(node.start, node.end, quote + node.text[1:-1] + quote)


def _ends_line(node: Node) -> bool:
    return node.source[node.end : node.end + 1] in b"\r\n"


def _recomment(old: bytes, template: bytes, root: Node) -> Iterator[Splice]:
    for node in root.descendants():
        found = re.fullmatch(old, node.text) if node.is_comment and _ends_line(node) else None
        if found and is_prose(found[1].split()) and not is_directive(node.text):
            yield Splice(node.start, node.end, found.expand(template))


def _statements(root: Node) -> Iterator[Node]:
    """Those that a semicolon may end."""
    return (node for node in root.descendants() if node.kind in node.language.optional_semicolons and node.children)


def _add_semicolons(root: Node) -> Iterator[Splice]:
    for node in _statements(root):
        last = next(child for child in reversed(node.children) if not child.is_comment)
        if last.kind != ";" and root.source[last.end : last.end + 1] != b";":
            yield Splice(last.end, last.end, b";")


def _drop_semicolons(root: Node) -> Iterator[Splice]:
    for node in _statements(root):
        if node.children[-1].kind == ";" and _ends_line(node) and not _CONTINUATION.match(root.source, node.end):
            yield Splice(node.end - 1, node.end, b"")


def _indentation_units(base: bytes, side: bytes) -> tuple[bytes, bytes] | None:
    """One step of indentation before and after, if the side changed it in nearly all the lines that it kept."""
    old, new = (_indents_of_unique_lines(text) for text in (base, side))
    pairs = Counter((old[line], new[line]) for line in old.keys() & new.keys() if old[line])
    if pairs.total() < _MIN_PLACES:
        return None
    before, after = min(pairs, key=lambda pair: (len(pair[0]), -pairs[pair]))
    if not after or before == after:
        return None
    fitting = [count for (was, now), count in pairs.items() if _restepped(was, before, after) == now]
    # Code that was wrapped in a block has moved by a step, and its other lines have not.
    has_top_level = any(not old[line] and not new[line] for line in old.keys() & new.keys())
    is_unit = not any(0 < len(indent) < len(after) for indent in new.values() if len(indent) > 1)
    return (before, after) if sum(fitting) * 10 >= pairs.total() * 8 and has_top_level and is_unit else None


def _indents_of_unique_lines(text: bytes) -> dict[bytes, bytes]:
    lines: Sequence[bytes] = text.splitlines()
    squeezed = [line.translate(None, b" \t\"';") for line in lines]
    counts = Counter(squeezed)
    kept = [(key, line) for key, line in zip(squeezed, lines, strict=True) if key and counts[key] == 1]
    return {key: indentation(line) for key, line in kept if not key.startswith(b"*")}


def _restepped(indent: bytes, old: bytes, new: bytes) -> bytes:
    steps = 0
    while indent.startswith(old):
        indent, steps = indent.removeprefix(old), steps + 1
    return new * steps + indent


def _is_long_text(node: Node) -> bool:
    """A docstring is indented with its function. PHP's `text` is the page around the code."""
    if not node.is_multiline or not (node.is_literal or node.kind in ("text", "text_interpolation")):
        return False
    above = node.source[: node.start].rstrip()
    return not (node.language.traits.docstrings and above.endswith(b":") and node.text.startswith(b'"""'))


def _reindent(old: bytes, new: bytes, root: Node) -> Iterator[Splice]:
    texts = [range(node.start, node.end) for node in root.descendants() if _is_long_text(node)]
    if not root.language.traits.docstrings:
        texts += long_strings(root.source)
    for found in re.finditer(rb"^[ \t]+(?=\S)", root.source, re.MULTILINE):
        if not any(found.start() in text for text in texts):
            yield Splice(*found.span(), _restepped(found[0], old, new))
