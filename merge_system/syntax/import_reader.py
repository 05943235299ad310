"""Reading a file's imports with its language's queries. `docs/plugins.md` explains the captures.

A query marks statements and their items in separate patterns, because tree-sitter is slow to match a long list within
one pattern. An item belongs to the innermost statement around it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import tree_sitter

from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.imports import ALL, Import
from merge_system.syntax.language import Language
from merge_system.syntax.languages import languages
from merge_system.syntax.symbol_rules import Modules
from merge_system.syntax.tree import Node, parse

_FLAGS = ("shared", "inherited", "optional", "repeats")
_ITEMS = ("name", "path", "whole", "alias")
# Among marks of one node, a flag holds for the statement, and the statement holds the item.
_NESTING = (*_FLAGS, "import", "group", "item")
_QUOTES = b"\"'`<>"
_UNINDENTED_WORD = re.compile(rb"\n(?=[A-Za-z@])")
_COMMENT_LINE = re.compile(rb"[ \t]*+(?://|\* |# )")
_ANY_LINE = rb"\S.*"
_END_OF_FILE = 2**31
_WHOLE_FILE = (0, _END_OF_FILE)

_Span = tuple[int, int]


class _Mark(NamedTuple):
    """A captured node, with the texts of the other captures and the settings of its pattern."""

    kind: str
    node: tree_sitter.Node
    texts: Mapping[str, bytes]


def read_imports(language: Language, content: bytes) -> list[Import]:
    """In the order of the file. May raise `BeyondLimits`."""
    if language.embedded:
        return imports_in_scripts(scripts_of(language, content), content)
    modules = _modules(language)
    if not modules.import_queries:
        return []
    hints = _hints(modules, content)
    if not hints:
        return []
    root = _parse_head(language, content, hints[-1]) or parse(language, content).raw
    if not isinstance(root, tree_sitter.Node):
        return []
    return _imports_in_spans(language, root, content, _spans_around(root, hints))


def imports_within(language: Language, node: tree_sitter.Node, content: bytes) -> list[Import]:
    """Those of one node of the file `content`."""
    if not _modules(language).import_queries:
        return []
    return _imports_in_spans(language, node, content, [_WHOLE_FILE])


def _imports_in_spans(
    language: Language, root: tree_sitter.Node, content: bytes, spans: Iterable[_Span]
) -> list[Import]:
    modules = _modules(language)
    marks = [mark for span in spans for mark in _marks(language, root, content, span)]
    found = list(_imports(marks, modules))
    for code in {mark.node for mark in marks if mark.kind == "code"}:
        if inner := grammar_of(language).parse(content, code.range):
            found += _imports(_marks(language, inner, content, _WHOLE_FILE), modules)
    found.sort(key=lambda item: item.first_line)
    return _with_export_lists(list(dict.fromkeys(found)))


def _modules(language: Language) -> Modules:
    return language.symbols.modules if language.symbols else Modules()


def scripts_of(language: Language, content: bytes) -> list[Node]:
    """The trees of the code that a file embeds, without its styles. May raise `BeyondLimits`."""
    kinds = [kind for kind, name in language.embedded.items() if languages()[name].symbols]
    elements = [child for child in parse(language, content).children if child.kind in kinds]
    return [node for element in elements for node in element.children if node.language is not language]


def imports_in_scripts(scripts: Iterable[Node], content: bytes) -> list[Import]:
    found = []
    for script in scripts:
        modules = _modules(script.language)
        if modules.import_queries and isinstance(script.raw, tree_sitter.Node):
            spans = _spans_around(script.raw, _hints(modules, content))
            found += _imports_in_spans(script.language, script.raw, content, spans)
    return found


def _hints(modules: Modules, content: bytes) -> list[int]:
    """The offsets that may be within an import, in order. Comments often speak of imports."""
    found = []
    for pattern in modules.import_hints or (_ANY_LINE,):
        for hint in re.finditer(pattern, content):
            # A hint may start with the line end before it.
            line_start = content.rfind(b"\n", 0, hint.start() + 1) + 1
            if not _COMMENT_LINE.match(content, line_start, hint.start()):
                found.append(hint.end() - 1)
    return sorted(found)


def _spans_around(root: tree_sitter.Node, hints: Sequence[int]) -> list[_Span]:
    """The runs of top-level statements that have the hints. To query the rest of a file would cost most.

    Each reaches into the next statement. At a span's end tree-sitter drops a match that waits for an optional node.
    """
    starts = [0, *(child.start_byte for child in root.children[1:]), _END_OF_FILE]
    spans: list[_Span] = []
    for hint in hints:
        following = bisect_right(starts, hint)
        start, end = starts[following - 1], starts[following] + 1
        if spans and start < spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _parse_head(language: Language, content: bytes, last_hint: int) -> tree_sitter.Node | None:
    """Most files have their imports at the top, and the rest need not be parsed. None if the cut split a statement."""
    following = _UNINDENTED_WORD.search(content, last_hint)
    end = following.end() if following else len(content)
    if end > len(content) // 2:
        return None
    root = parse(language, content[:end]).raw
    if isinstance(root, tree_sitter.Node) and not root.has_error:
        return root
    return None


@cache
def _query(language: Language) -> tree_sitter.Query:
    return grammar_of(language).compile(_modules(language).import_queries)


@cache
def _settings(language: Language, pattern: int) -> Mapping[str, bytes]:
    return {key: (value or "").encode() for key, value in _query(language).pattern_settings(pattern).items()}


def _marks(language: Language, root: tree_sitter.Node, content: bytes, span: _Span) -> Iterator[_Mark]:
    cursor = tree_sitter.QueryCursor(_query(language))
    cursor.set_byte_range(*span)
    for pattern, captures in cursor.matches(root):
        settings = _settings(language, pattern)
        texts = {}
        for key in captures.keys() & {"module", *_ITEMS}:
            parts = [content[node.start_byte : node.end_byte].strip(_QUOTES) for node in captures[key]]
            texts[key] = settings.get("separator", b"").join(parts)
        texts |= settings
        for kind in captures.keys() & {*_NESTING, "code"}:
            yield _Mark(kind, captures[kind][0], texts)
        if item := next((key for key in _ITEMS if key in captures), None):
            yield _Mark("item", captures[item][0], texts)


def _imports(marks: Iterable[_Mark], modules: Modules) -> Iterator[Import]:
    nested = [mark for mark in marks if mark.kind in _NESTING]
    nested.sort(key=lambda mark: (mark.node.start_byte, -mark.node.end_byte, _NESTING.index(mark.kind)))
    around: list[_Mark] = []
    without_items: dict[tree_sitter.Node, Import] = {}
    for mark in nested:
        while around and around[-1].node.end_byte < mark.node.end_byte:
            around.pop()
        around.append(mark)
        statement = next((outer for outer in reversed(around) if outer.kind == "import"), None)
        if statement is None:
            continue
        if mark is statement:
            without_items[mark.node] = _import(mark, statement, around, modules)
        elif mark.kind == "item":
            without_items.pop(statement.node, None)
            yield _import(mark, statement, around, modules)
    yield from (item for item in without_items.values() if item.module)


def _import(mark: _Mark, statement: _Mark, around: Sequence[_Mark], modules: Modules) -> Import:
    """What an item brings, or a statement that has none. `around` has the marks that enclose it."""
    module = statement.texts.get("module", b"")
    name = mark.texts.get("name")
    local = name or b""
    if "whole" in mark.texts:
        module = mark.texts["whole"]
        local = modules.local_name(module)
    elif "path" in mark.texts:
        separator = mark.texts["separator"]
        groups = [outer.texts["module"] for outer in around if outer.kind == "group"]
        path = separator.join(filter(None, [module, *groups, mark.texts["path"]])).removeprefix(separator)
        parent, _, local = path.rpartition(separator)
        module, name = (parent, local) if parent else (local, None)
    flags = {outer.kind for outer in around}
    return Import(
        mark.texts.get("alias", local),
        module,
        name,
        statement.node.start_point.row + 1,
        statement.node.end_point.row + 1,
        # A child module may import a name from its parent as any other file would.
        shared="shared" in flags or ("inherited" in flags and name != ALL),
        inherited="inherited" in flags,
        optional="optional" in flags,
        repeats="repeats" in flags,
    )


def _with_export_lists(imports: Sequence[Import]) -> list[Import]:
    """`export {a}` brings nothing, but shares the import that binds `a`."""
    listed = {item.local for item in imports if not item.module and item.local == item.name}
    found = []
    for item in imports:
        if item.local not in listed:
            found.append(item)
        elif item.module:
            found.append(item._replace(shared=True))
    return found
