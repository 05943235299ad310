"""Editing an import statement as text, in any language. The result is read again, which shows whether that worked."""

import re
from collections.abc import Iterable, Sequence

from merge_system.analysis.symbols.source import Source
from merge_system.syntax.import_reader import read_imports
from merge_system.syntax.imports import Import
from merge_system.text.diff import split_lines
from merge_system.text.spans import Splice, spliced


def imports_just(source: Source, content: bytes, wanted: Iterable[Import]) -> bool:
    return {item.meaning for item in read_imports(source.language, content)} == {item.meaning for item in wanted}


class Statement:
    """The lines of `item`, with all that they import. `start` and `end` are their offsets."""

    def __init__(self, source: Source, imports: Sequence[Import], item: Import) -> None:
        self._source = source
        self.items = [other for other in imports if other.lines == item.lines]
        lines = split_lines(source.content)
        self.start = sum(map(len, lines[: item.first_line - 1]))
        self.text = b"".join(lines[item.first_line - 1 : item.last_line])
        self.end = self.start + len(self.text)

    def name_span(self, item: Import) -> tuple[int, int] | None:
        """Within `text`. The last place counts, since the module may have the same name, as in `from a import a`."""
        nodes = [
            node for node in self._source.tokens(item.name or b"", self.start, self.end) if "string" not in node.type
        ]
        return (nodes[-1].start_byte - self.start, nodes[-1].end_byte - self.start) if nodes else None

    def _span(self, item: Import) -> tuple[int, int] | None:
        """The name with its alias, and with the `type` that may stand before it in a list."""
        span = self.name_span(item)
        if span is None:
            return None
        before = re.search(rb"(?<=[{,])\s*(type\s+)\Z", self.text[: span[0]])
        after = re.match(rb"\s+as\s+[\w$]+", self.text[span[1] :])
        return before.start(1) if before else span[0], span[1] + (after.end() if after else 0)

    def _spans(self) -> list[tuple[int, int]]:
        return sorted(filter(None, map(self._span, self.items)))

    def entry(self, item: Import) -> bytes | None:
        """The item as its list has it."""
        span = self._span(item)
        return self.text[span[0] : span[1]] if span else None

    def with_only(self, item: Import) -> bytes | None:
        if len(self.items) == 1:
            return self.text
        entry, spans = self.entry(item), self._spans()
        if entry is None:
            return None
        text = spliced(self.text, [Splice(spans[0][0], spans[-1][1], entry)])
        return re.sub(rb"\{\s*\n\s*%b,?\s*\}" % re.escape(entry), lambda _: b"{ %b }" % entry, text)

    def without(self, item: Import) -> bytes | None:
        span, spans = self._span(item), self._spans()
        if span is None or len(spans) < 2:
            return None
        index = spans.index(span)
        # The comma goes too: the one that follows, or for the last item the one before it.
        start, end = (spans[index - 1][1], span[1]) if span == spans[-1] else (span[0], spans[index + 1][0])
        return spliced(self.text, [Splice(start, end, b"")])

    def with_entry(self, entry: bytes) -> bytes | None:
        """It goes before the first item that sorts after it."""
        spans = self._spans()
        if not spans:
            return None
        line_break = re.search(rb"\r?\n[ \t]*\Z", self.text[: spans[-1][0]])
        comma = b"," + (line_break[0] if line_break else b" ")
        for start, end in spans:
            if self.text[start:end].lower() > entry.lower():
                return spliced(self.text, [Splice(start, start, entry + comma)])
        return spliced(self.text, [Splice(spans[-1][1], spans[-1][1], comma + entry)])


def with_module(statement: bytes, old: bytes, new: bytes) -> bytes:
    """In quotes if it stands in any, since `import a from "a"` has it twice."""
    name = re.escape(old)
    found = re.search(rb"(?<=[\"'`<])%b(?=[\"'`>])" % name, statement) or re.search(
        rb"(?<![\w.])%b(?!\w)" % name, statement
    )
    return spliced(statement, [Splice(*found.span(), new)]) if found else statement
