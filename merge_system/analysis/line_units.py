"""Units of a format that is read by its outline, and of text that no grammar reads."""

import re
from collections.abc import Iterator, Sequence

from merge_system.analysis.tokens import Tokens, code_tokens, is_word, line_tokens, without_spare_commas
from merge_system.analysis.units import MAX_DEPTH, Text, Unit
from merge_system.syntax.language import Part

IMPORT = re.compile(rb"\s*(?:import\b|from \S+ import\b|(?:pub )?use |using |#\s*include\b|require\b|.*\bfrom ['\"])")

# A line that has more than brackets.
_LINE = re.compile(rb"^([ \t]*+)(?![\])};,{ \t\r]*$)(?:\}[ \t]*+)?(.*+)", re.MULTILINE)
_GOES_ON = re.compile(rb"(?:\\|[^=!<>]=|&&|\|\||<<| \+)\s*\Z")
_CONTINUES = re.compile(rb"\.\w+\(|&&|\|\||<<|[?:+] ")
_MAX_CONTINUED = 40
_DIRECTIVE = re.compile(rb"#\s*(?:if|el|endif|pragma|define|undef|include)")
_CONTROL = rb"(?:if|else|for|while|switch|catch|return|do|try|case|new|await|with|elif|except|assert)\b"
_DEFINITION = re.compile(
    rb"(?:\w+ )*?(?:class|struct|enum|namespace|interface|def|fn|fun|func|function) (\w+)"
    rb"|(?!%b)(?:[\w:<>,*&]++[ \t]++)++[*&]*+([\w:~]++)\(" % _CONTROL
)


def _tokens(file: Text, text: bytes) -> Tokens:
    if file.is_prose:
        return tuple(filter(is_word, code_tokens(text)))
    return without_spare_commas(line_tokens(text))


class OutlineUnit(Unit):
    """A section's or a block's own tokens are those of its first line."""

    def __init__(self, file: Text, parent: Unit | None, part: Part) -> None:
        super().__init__(file, parent, part.kind, part.start, part.end)
        self._part = part

    @property
    def is_definition(self) -> bool:
        return self.parent is not None and bool(self._part.children)

    def _declared_name(self) -> bytes:
        role = self._part.role
        return role.name if role and (self.is_definition or not role.repeats) else b""

    def _read(self) -> tuple[Tokens, Sequence[Unit]]:
        parts = [part for part in self._part.children if part.kind not in ("comment", ")")]
        own = b"" if self.parent is None else self.text
        if self.parent and parts:
            heading, *parts = parts
            own = self.file.source[heading.start : heading.end]
        own = re.sub(rb"[ \t](?://|#) [^\n]*", b"", own)
        return _tokens(self.file, own), [OutlineUnit(self.file, self, part) for part in parts]


class LineUnit(Unit):
    """A line, with the lines that continue it. It owns those that are indented below it."""

    def __init__(self, file: Text, parent: Unit | None, start: int, head_end: int, end: int) -> None:
        super().__init__(file, parent, "line", start, end)
        self._head_end = head_end

    @property
    def _head(self) -> bytes:
        return self.file.source[self.start : self._head_end]

    @property
    def is_definition(self) -> bool:
        return bool(self._declared_name())

    @property
    def is_import(self) -> bool:
        return bool(IMPORT.match(self._head, 0, 300)) and not self.file.is_prose

    @property
    def is_ordered(self) -> bool:
        """Without a grammar, only what looks like a call or a command is taken to have an order."""
        if self.file.is_prose or self.is_definition or self.is_import or (self.name and self.depth == 1):
            return False
        head = self._head.rstrip()
        is_command = head.split(b" ")[0].isupper()
        return is_command or (b"(" in head and not head.endswith(b",") and b": " not in head.partition(b"(")[0])

    def _declared_name(self) -> bytes:
        if self.file.is_prose or self.end == self._head_end:
            return b""
        found = _DEFINITION.match(self._head, 0, 300)
        return (found[1] or found[2]) if found else b""

    def _read(self) -> tuple[Tokens, Sequence[Unit]]:
        if self.depth >= MAX_DEPTH:
            return _tokens(self.file, self.text), ()
        children = [LineUnit(self.file, self, *span) for span in self._spans()]
        return _tokens(self.file, self._head), children

    def _spans(self) -> Iterator[tuple[int, int, int]]:
        """For each child, where it starts, where its own lines end, and where the lines under it do."""
        source = self.file.source
        start = head_end = end = depth = -1
        continued = 0
        for line in _LINE.finditer(source, self._head_end, self.end):
            indent = len(line[1].expandtabs(8))
            if start >= 0 and end == head_end and self._continues(source[start:end], line[2], continued):
                head_end = end = line.end()
                continued += 1
            elif start >= 0 and (indent > depth or self._is_inside(line, depth)) and not self.file.is_prose:
                end = line.end()
            else:
                if start >= 0:
                    yield start, head_end, end
                start, head_end, end, continued = line.start(2), line.end(), line.end(), 0
                # A preprocessor line owns nothing, however little it is indented.
                depth = len(source) if _DIRECTIVE.match(line[2]) else indent
        if start >= 0:
            yield start, head_end, end

    def _continues(self, head: bytes, line: bytes, continued: int) -> bool:
        if self.file.is_prose or continued >= _MAX_CONTINUED or head.rstrip().endswith(b"{"):
            return False
        return head.count(b"(") > head.count(b")") or bool(_GOES_ON.search(head[-8:]) or _CONTINUES.match(line))

    def _is_inside(self, line: re.Match[bytes], depth: int) -> bool:
        """A preprocessor line belongs to the block that goes on after it."""
        following: re.Match[bytes] | None = line
        while following and _DIRECTIVE.match(following[2]):
            following = _LINE.search(self.file.source, following.end() + 1, min(self.end, line.end() + 2000))
        return following is not None and following is not line and len(following[1].expandtabs(8)) > depth
