"""Query patterns that are tried at one node at a time.

tree-sitter needs up to half a second to compile a language's patterns, and most nodes can match none of them. So a
pattern is compiled, and tried, only for a node that has the types which the pattern names for itself and its children.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from threading import Lock
from typing import NamedTuple

from tree_sitter import Language, Node, Query, QueryCursor

from merge_system.text.regexes import lazy_regex

Match = tuple[int, Mapping[str, Sequence[Node]]]
"""A pattern's number, and its captures."""

_TOKEN = lazy_regex(r'"(?:[^"\\]|\\.)*"|;.*|[()\[\]*?+]|[^\s()\[\]*?+";]+')
# With a depth limit, tree-sitter tries `(_ (child))` only while another pattern keeps it among the children.
_PREAMBLE = "(_ _ .)\n"
# Each compilation also costs a pass over the grammar's tables. After this many, the rest are compiled together.
_MAX_PARTS = 3


class _Term(NamedTuple):
    """A bracket with what is in it, or a single token."""

    token: str
    start: int
    inner: Sequence["_Term"] = ()


class _Pattern(NamedTuple):
    """A matching node has one of the `types`, or any if there are none, and a child from each set of `children`."""

    source: str
    types: frozenset[str]
    children: Sequence[frozenset[str]]

    def may_match(self, node_type: str, child_types: frozenset[str]) -> bool:
        if self.types and node_type not in self.types:
            return False
        return not any(child_types.isdisjoint(wanted) for wanted in self.children)


class _Part(NamedTuple):
    """A compiled query. `numbers` gives each of its patterns' numbers among all."""

    query: Query
    numbers: Sequence[int]


class Patterns:
    def __init__(self, grammar: Language, source: str, compile_query: Callable[[str], Query]) -> None:
        self._compile_query = compile_query
        self._patterns = list(_read_patterns(grammar, source))
        self._parts: list[_Part] = []
        self._settings: dict[int, Mapping[str, str | None]] = {}
        self._parts_by_shape: dict[tuple[str, frozenset[str]], list[_Part]] = {}
        self._lock = Lock()

    def matches(self, node: Node) -> list[Match]:
        """Of the patterns that start at `node`, in the patterns' order."""
        shape = node.type, frozenset([child.type for child in node.children])
        if shape not in self._parts_by_shape:
            self._parts_by_shape[shape] = self._parts_for(*shape)
        found: list[Match] = []
        for query, numbers in self._parts_by_shape[shape]:
            cursor = QueryCursor(query)
            cursor.set_max_start_depth(0)
            found += [(numbers[index - 1], captures) for index, captures in cursor.matches(node) if captures]
        return sorted(found, key=_rank)

    def pattern_settings(self, number: int) -> Mapping[str, str | None]:
        """What `#set!` gives in a pattern that has matched."""
        return self._settings[number]

    def compile_all(self) -> None:
        self._compile(range(len(self._patterns)))

    def _parts_for(self, node_type: str, child_types: frozenset[str]) -> list[_Part]:
        wanted = [number for number, pattern in enumerate(self._patterns) if pattern.may_match(node_type, child_types)]
        self._compile(wanted)
        return [part for part in self._parts if not set(part.numbers).isdisjoint(wanted)]

    def _compile(self, wanted: Sequence[int]) -> None:
        with self._lock:
            if all(number in self._settings for number in wanted):
                return
            if len(self._parts) >= _MAX_PARTS:
                wanted = range(len(self._patterns))
            numbers = [number for number in wanted if number not in self._settings]
            query = self._compile_query(_PREAMBLE + "\n".join(self._patterns[number].source for number in numbers))
            for index, number in enumerate(numbers, 1):
                self._settings[number] = query.pattern_settings(index)
            self._parts.append(_Part(query, numbers))


def _rank(match: Match) -> tuple[int, int]:
    return match[0], len(match[1])


def _read_patterns(grammar: Language, source: str) -> Iterator[_Pattern]:
    terms = _read_terms(_TOKEN.finditer(source))
    # A capture or a quantifier belongs to the pattern before it.
    roots = [term for term in terms if term.token[0] not in "@*?+"]
    for index, root in enumerate(roots):
        end = roots[index + 1].start if index + 1 < len(roots) else len(source)
        types = _types_of(grammar, root)
        yield _Pattern(source[root.start : end], types, _required_children(grammar, root))


def _read_terms(tokens: Iterator[re.Match[str]]) -> list[_Term]:
    """Up to the next closing bracket."""
    terms = []
    for token in tokens:
        if token[0] in (")", "]"):
            break
        if token[0] in ("(", "["):
            terms.append(_Term(token[0], token.start(), _read_terms(tokens)))
        elif not token[0].startswith(";"):
            terms.append(_Term(token[0], token.start()))
    return terms


def _types_of(grammar: Language, term: _Term) -> frozenset[str]:
    """The node types that it can match. Empty where that is not plain, as for a wildcard, a group or a supertype."""
    if not term.inner:
        return frozenset()
    if term.token == "[":
        choices = [_types_of(grammar, choice) for choice in term.inner if not choice.token.startswith("@")]
        return frozenset().union(*choices) if all(choices) else frozenset()
    name = term.inner[0].token
    kind = grammar.id_for_node_kind(name, True)
    return frozenset([name]) if kind and grammar.node_kind_is_visible(kind) else frozenset()


def _required_children(grammar: Language, root: _Term) -> list[frozenset[str]]:
    is_one_node = root.token == "(" and root.inner and root.inner[0].token.isidentifier()
    if not is_one_node:
        return []
    required: list[frozenset[str]] = []
    for term in root.inner[1:]:
        if term.token in ("?", "*"):
            required = required[:-1]
        elif term.token[0] in '(["_':
            required.append(_types_of(grammar, term))
    return [types for types in required if types]
