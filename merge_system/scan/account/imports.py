"""Which names a file imports and which it uses, to tell whether an import is needed."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from merge_system.analysis.changes import Change
from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.tokens import is_word
from merge_system.scan.account.live_text import LiveText
from merge_system.syntax.import_reader import read_imports
from merge_system.syntax.imports import ALL, Import
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.languages import language_of, symbols_of
from merge_system.text.diff import word_set
from merge_system.text.limits import BeyondLimits


def words_by_place(version: LiveText) -> tuple[set[bytes], set[bytes]]:
    """The words of a file's imports, and those of the rest of it."""
    imports: list[bytes] = []
    rest: list[bytes] = []
    lines = version.live.split(b"\n")
    rows = _rows_by_grammar(version)
    if rows is None:
        rows = set(_rows_by_pattern(lines))
    for row, line in enumerate(lines, 1):
        (imports if row in rows else rest).append(line)
    return word_set(b"\n".join(imports)), word_set(b"\n".join(rest))


def imported_on(version: LiveText, lines: range) -> set[tuple[bytes, bytes, bytes | None]]:
    """The local name, module and name of all that the imports which start on these lines bring."""
    return {(item.local, item.module, item.name) for item in _imports(version) or () if item.first_line in lines}


def is_needed_unnamed(version: LiveText, lines: range, result: LiveText) -> bool:
    """Whether the import on these lines may do more than bind a name, and no wildcard of `result` stands in for it."""
    symbols = symbols_of(version.path)
    pattern = symbols.modules.needed_unnamed if symbols else b""
    own = version.content.split(b"\n")[lines.start - 1 : lines.stop - 1]
    if pattern is None or not any(re.search(pattern, line) for line in own):
        return False
    whole = {item.module for item in _imports(result) or () if item.name == ALL}
    return not any(module in whole for _, module, _ in imported_on(version, lines))


def _rows_by_grammar(version: LiveText) -> set[int] | None:
    """The lines of the import statements. Other code that loads a file, as `await import(x)` does, is not one."""
    imports = _imports(version)
    if imports is None:
        return None
    lines = version.content.split(b"\n")
    rows: set[int] = set()
    for item in imports:
        if item.module and (item.local or IMPORT.match(lines[item.first_line - 1], 0, 300)):
            rows.update(item.lines)
    return rows


def _imports(version: LiveText) -> list[Import] | None:
    """None where no query reads the file's imports."""
    language = language_of(version.path)
    if language is None or language.symbols is None or not language.symbols.modules.import_queries:
        return None
    try:
        return read_imports(language, version.content)
    except BeyondLimits:
        return None


def _rows_by_pattern(lines: Sequence[bytes]) -> Iterator[int]:
    is_in_list = False
    for row, line in enumerate(lines, 1):
        if is_in_list or IMPORT.match(line, 0, 300):
            yield row
            is_in_list = line.rstrip().endswith((b"(", b"{")) or (is_in_list and b")" not in line and b"}" not in line)


def imported_names(change: Change) -> set[bytes]:
    """The last word of each item of an import, or of its path where it names nothing."""
    tokens = change.tokens
    if b"include" in tokens[:2]:
        return set()
    if tokens[:1] == (b"from",) and b"import" in tokens:
        tokens = tokens[tokens.index(b"import") :]
    code = [token for token in tokens if not token.startswith(b"\0")]
    ends = [token for token, following in zip_longest(code, code[1:]) if following not in (b".", b"::", b"as")]
    names = {token for token in ends if is_word(token) and token not in KEYWORDS}
    if not names:
        names = {token.lstrip(b"\0") for token in tokens[-1:] if is_word(token)}
    return names.intersection(change.words) or names
