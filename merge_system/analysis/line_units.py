"""Units of a format that is read by its outline, and of text that no grammar reads."""

import re
from collections.abc import Iterator, Sequence

from merge_system.analysis.kinds import kind_of
from merge_system.analysis.tokens import Tokens, code_tokens, is_word, line_tokens, number_tokens, without_spare_commas
from merge_system.analysis.units import MAX_DEPTH, Text, Unit
from merge_system.syntax.language import Language, Part
from merge_system.text.regexes import lazy_regex

IMPORT = lazy_regex(rb"\s*(?:import\b|from \S+ import\b|(?:pub )?use |using |#\s*include\b|require\b|.*\bfrom ['\"])")

_SECTIONS = ("section", "block", "oneof", "stage_block")
_DECIMAL = lazy_regex(rb"\d*\.\d+[a-z%]*\Z")
_END_COMMENT = lazy_regex(rb"[ \t](?://|#) [^\n]*")
# A line that has more than brackets.
_LINE = lazy_regex(rb"^([ \t]*+)(?![\])};,{ \t\r]*$)(?:\}[ \t]*+)?(.*+)", re.MULTILINE)
_GOES_ON = lazy_regex(rb"(?:\\|[^=!<>]=|&&|\|\||<<| \+)\s*\Z")
_CONTINUES = lazy_regex(rb"\.\w+\(|&&|\|\||<<|[?:+] ")
_MAX_CONTINUED = 40
_DIRECTIVE = lazy_regex(rb"#\s*(?:if|el|endif|pragma|define|undef|include)")
_CONTROL = rb"(?:if|else|for|while|switch|catch|return|do|try|case|new|await|with|elif|except|assert)\b"
_DEFINITION = lazy_regex(
    rb"(?:\w+ )*?(?:class|struct|enum|namespace|interface|def|fn|fun|func|function) (\w+)"
    rb"|(?!%b)(?:[\w:<>,*&]++[ \t]++)++[*&]*+([\w:~]++)\(" % _CONTROL
)


def _tokens(file: Text, text: bytes) -> Tokens:
    if file.is_prose:
        return tuple(filter(is_word, code_tokens(text)))
    return without_spare_commas(line_tokens(text))


class OutlineUnit(Unit):
    """The items of a block, a section or a list are its children. Its heading and its other parts give its tokens."""

    def __init__(self, file: Text, parent: Unit | None, language: Language, part: Part) -> None:
        super().__init__(file, parent, part.kind, part.start, part.end)
        self._language, self._part = language, part

    @property
    def is_definition(self) -> bool:
        if self.parent is None:
            return False
        return self.kind in _SECTIONS or self.kind.endswith(("_definition", "rule_set"))

    @property
    def is_import(self) -> bool:
        return kind_of(self.kind).is_import

    @property
    def is_markup(self) -> bool:
        return self.kind == "element"

    @property
    def is_ordered(self) -> bool:
        is_plain_statement = self.kind.endswith("_statement") and self._part.role is None
        return is_plain_statement and not self._language.traits.unordered_keys

    def _declared_name(self) -> bytes:
        role = self._part.role
        return role.name if role and (self.is_definition or not role.repeats) else b""

    def _read(self) -> tuple[Tokens, Sequence[Unit]]:
        if self.depth >= MAX_DEPTH:
            return _tokens(self.file, self.text), ()
        tokens: list[bytes] = []
        children: list[Unit] = []
        pending = [(self._part, False)]
        while pending:
            part, is_item = pending.pop()
            if is_item:
                children.append(OutlineUnit(self.file, self, self._language, part))
            elif part.children:
                holds_items = _holds_items(part)
                inner = [child for child in part.children if not self._is_comment(child)]
                pending += [(child, holds_items and _is_item(child)) for child in reversed(inner)]
            elif part.kind != "file":
                code = self._code_of(part)
                tokens += number_tokens(code) if part.kind == "word" and _DECIMAL.match(code) else line_tokens(code)
        return without_spare_commas(tokens), children

    def _is_comment(self, part: Part) -> bool:
        """An entry may be all comments, as gettext's obsolete ones are."""
        if part.kind == "comment":
            return True
        return self.file.source.startswith(b"#", part.start) and not part.children and not self._code_of(part).strip()

    def _code_of(self, leaf: Part) -> bytes:
        text = self.file.source[leaf.start : leaf.end]
        if self._language.comments and b"\n" in text:
            text = self._language.comments.split(text)[0]
        if leaf.kind.endswith("string"):
            return text.replace(b'"\n"', b"")  # One that goes on in the next line may be broken at any place.
        return _END_COMMENT.sub(b"", text)


def _holds_items(part: Part) -> bool:
    kind = kind_of(part.kind)
    return kind.is_collection or part.kind in _SECTIONS or part.kind.endswith(("file", "block", "_list", "_object"))


def _is_item(part: Part) -> bool:
    return part.kind[0].isalpha() and part.kind != "heading"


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
