"""What a language's symbol queries say about a node.

The capture on a pattern's root is the node's kind, its other captures are the node's parts, and `#set!` gives flags.
Patterns of one kind add up. `docs/plugins.md` lists the kinds with their parts and flags.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Literal, get_args

from tree_sitter import Node, Query, QueryCursor

from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language

Kind = Literal[
    "class",
    "function",
    "variable",
    "field",
    "pattern",
    "note",
    "scope",
    "locals",
    "access",
    "call",
    "literal",
    "key",
    "spread",
    "match",
    "guard",
    "assignment",
    "return",
    "operation",
    "cast",
    "index",
    "collection",
    "builtin",
    "wrapper",
    "tokens",
]
_KINDS: frozenset[str] = frozenset(get_args(Kind))
# How far below its pattern's root a part may stand, as a Java `case` label does below its `switch`.
_PART_DEPTH = 4


class Form:
    """A node as one kind of thing."""

    __slots__ = ("_matches", "_parts", "flags", "kind", "node")

    def __init__(self, kind: str, node: Node) -> None:
        self.kind, self.node = kind, node
        self.flags: set[str] = set()
        self._matches: list[Mapping[str, Sequence[Node]]] = []
        self._parts: dict[str, dict[Node, None]] = {}

    def add(self, captures: Mapping[str, Sequence[Node]], flags: Iterable[str]) -> None:
        self._matches.append(captures)
        self.flags.update(flags)

    def _nodes(self, name: str) -> dict[Node, None]:
        """Most parts of a form are never asked for."""
        if name not in self._parts:
            self._parts[name] = {node: None for captures in self._matches for node in captures.get(name, ())}
        return self._parts[name]

    def parts(self, name: str) -> list[Node]:
        return sorted(self._nodes(name), key=lambda node: node.start_byte)

    def part(self, name: str) -> Node | None:
        return next(iter(self._nodes(name)), None)

    def has_part(self, name: str, node: Node) -> bool:
        return node in self._nodes(name)


class Forms:
    """The forms of one tree. A node is queried when it is first asked about, so that no file is walked whole."""

    def __init__(self, language: Language, roots: Sequence[Node]) -> None:
        self._roots = roots
        self._holders: dict[Node, list[dict[str, Form]]] = {}
        self.notes = language.notes
        self._query, self._node_types = _query(language)
        self._cursor = QueryCursor(self._query)
        self._cursor.set_max_start_depth(0)
        self._known: dict[Node, dict[str, Form]] = {}
        self._parents: dict[Node, Node | None] = {}

    def of(self, node: Node | None, *kinds: Kind) -> Form | None:
        """The node as the first of these kinds that it is."""
        if node is None:
            return None
        forms = self._known.get(node)
        if forms is None:
            forms = self._read(node)
        for kind in kinds if forms else ():
            if kind in forms:
                return forms[kind]
        return None

    def _read(self, node: Node) -> dict[str, Form]:
        forms = self._known[node] = {}
        if node.type not in self._node_types:
            return forms
        for pattern, captures in self._cursor.matches(node):
            for kind in _KINDS.intersection(captures):
                if kind not in forms:
                    forms[kind] = Form(kind, node)
                forms[kind].add(captures, self._query.pattern_settings(pattern))
        return forms

    def ancestors(self, node: Node) -> Iterator[Node]:
        """From the innermost."""
        while parent := self._parent(node):
            yield parent
            node = parent

    def _parent(self, node: Node) -> Node | None:
        """tree-sitter finds a parent by a walk from the root, so the parents on the way are kept."""
        if node not in self._parents:
            self._parents[node] = None
            for _ in self.inward(node):
                pass
        return self._parents[node]

    def inward(self, node: Node) -> Iterator[Node]:
        """The ancestors, from the root."""
        outer = next((root for root in self._roots if root.start_byte <= node.start_byte <= root.end_byte), None)
        while outer and outer != node:
            yield outer
            inner = outer.child_with_descendant(node)
            if inner:
                self._parents[inner] = outer
            outer = inner

    def around(self, node: Node, *kinds: Kind) -> Iterator[Form]:
        """The ancestors that are of these kinds, from the innermost."""
        for outer in self.ancestors(node):
            if form := self.of(outer, *kinds):
                yield form

    def holder(self, node: Node, part: str, *kinds: Kind) -> Form | None:
        """The nearest form of one of these kinds that has `node` as that part."""
        holders = self._holders.get(node)
        if holders is None:
            holders = self._holders[node] = list(self._forms_with(node))
        for forms in holders:
            for kind in kinds:
                if kind in forms and forms[kind].has_part(part, node):
                    return forms[kind]
        return None

    def _forms_with(self, node: Node) -> Iterator[dict[str, Form]]:
        """The forms of the node itself, and of each ancestor that may have it as a part."""
        for outer in (node, *islice(self.ancestors(node), _PART_DEPTH)):
            forms = self._known.get(outer)
            if forms is None:
                forms = self._read(outer)
            if forms:
                yield forms

    def unwrapped(self, node: Node) -> Node:
        """Without the brackets, pointers, `await` and type arguments around it."""
        while (wrapper := self.of(node, "wrapper")) and (inner := wrapper.part("inner")):
            node = inner
        return node

    def wrapped(self, node: Node) -> Node:
        """The reverse of `unwrapped`."""
        while wrapper := self.holder(node, "inner", "wrapper"):
            node = wrapper.node
        return node

    def last_name(self, node: Node | None) -> Node | None:
        """The name in which an expression or a type ends, as `c` in `*a.b.c`."""
        while node:
            node = self.unwrapped(node)
            access = self.of(node, "access")
            if access:
                node = access.parts("name")[-1]
            elif node.child_count == 0:
                return node
            else:
                # Some grammars put a node around a keyword such as `this`.
                node = node.child(0) if node.child_count == 1 else None
        return None


@cache
def _query(language: Language) -> tuple[Query, Container[str]]:
    """With the node types that it mentions. No other type can be the root of a pattern."""
    paths = language.symbols.queries if language.symbols else ()
    words = re.findall(r"\((\w+)", " ".join(path.read_text(encoding="utf-8") for path in paths))
    return grammar_of(language).compile(paths), frozenset(words)


def text_of(node: Node | None) -> bytes:
    return (node.text or b"") if node else b""
