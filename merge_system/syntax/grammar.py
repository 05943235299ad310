"""tree-sitter grammars and their queries, each loaded on first use."""

import re
import time
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import get_args

import tree_sitter

from merge_system.errors import MergeError
from merge_system.syntax.language import BUILT_IN_QUERIES, Language, Role, RoleKind
from merge_system.syntax.patterns import Match, Patterns
from merge_system.syntax.reuse import MIN_REUSED_BYTES, RecentTrees
from merge_system.text.diff import WHITE_SPACE
from merge_system.text.integers import integer
from merge_system.text.limits import PARSE_SECONDS, PARSE_SECONDS_PER_MIB

Nodes = Sequence[tree_sitter.Node]

_START = attrgetter("start_byte")
_KINDS = get_args(RoleKind)
_CHUNK = 8192


class Grammar:
    def __init__(self, language: Language) -> None:
        module, _, function = language.grammar.partition(":")
        self._language = language
        self._grammar = tree_sitter.Language(getattr(import_module(module), function)())
        self._too_slow: set[int] = set()
        self._recent = RecentTrees()
        # A node is asked for its roles, and right after that for its keys.
        self._recent_matches = lru_cache(maxsize=8)(lambda node: self.query.matches(node))

    def parse(self, content: bytes, within: tree_sitter.Range | None = None) -> tree_sitter.Node | None:
        """None if it takes too long. Every grammar needs quadratic time for some texts."""
        if self._language.disguise:
            content = self._language.disguise(content)
        if within and within.end_byte - within.start_byte < MIN_REUSED_BYTES:
            tree = self._parse(content, within=within)
        else:
            content = _blank_before(content, within) if within else content
            tree = self._recent.get(content) or self._parse_whole(content)
        return tree.root_node if tree else None

    def _parse_whole(self, content: bytes) -> tree_sitter.Tree | None:
        earlier = self._recent.edited_to(content)
        tree = self._parse(content, earlier)
        if earlier and tree and tree.root_node.has_error:
            # How the parser recovers from an error depends on what it reused, and a text must always give one tree.
            tree = self._parse(content)
        if tree:
            self._recent.add(content, tree)
        return tree

    def _parse(
        self, content: bytes, earlier: tree_sitter.Tree | None = None, within: tree_sitter.Range | None = None
    ) -> tree_sitter.Tree | None:
        parser = tree_sitter.Parser(self._grammar, included_ranges=[within] if within else None)
        parse = partial(parser.parse, old_tree=earlier) if earlier else parser.parse
        if len(content) <= _CHUNK:
            return parse(content)
        if self._too_slow and hash(content) in self._too_slow:
            return None
        allowed = PARSE_SECONDS + PARSE_SECONDS_PER_MIB * len(content) / 2**20
        # The clock is cheaper to read than the processor time, and never behind it.
        earliest, deadline = time.monotonic() + allowed, time.thread_time() + allowed

        def read(offset: int, _point: tree_sitter.Point) -> bytes:
            # Only a parser that reads through a function can be stopped. Later, `Node.text` reads through it too.
            has_time = is_done or time.monotonic() < earliest or time.thread_time() < deadline
            return content[offset : offset + _CHUNK // 8] if has_time else b""

        is_done = False
        tree = parse(read)
        if time.thread_time() >= deadline:
            self._too_slow.add(hash(content))
            return None
        is_done = True
        if tree.root_node.has_error:
            return tree
        # This reuses the whole tree. Its nodes then slice their text from the bytes, as queries do for each predicate.
        return parser.parse(content, old_tree=tree)

    @cached_property
    def query(self) -> Patterns:
        """The language's own patterns, for roles and keys."""
        paths = self._language.queries
        patterns = Patterns(self._grammar, _joined(paths), self._compiled)
        if any(path.parent != BUILT_IN_QUERIES for path in paths):
            # A fault in a plug-in's query must show at once, and not only when some file needs that pattern.
            patterns.compile_all()
        return patterns

    def compile(self, paths: Sequence[Path]) -> tree_sitter.Query:
        """One query from several files. That can take a tenth of a second, so keep the result."""
        return self._compiled(_joined(paths))

    def _compiled(self, source: str) -> tree_sitter.Query:
        try:
            return tree_sitter.Query(self._grammar, source)
        except tree_sitter.QueryError as error:
            raise MergeError(f"a query of the language {self._language.name} is faulty: {error}") from error

    def matches(self, parent: tree_sitter.Node) -> Sequence[Match]:
        """Those of the patterns that start at `parent`, in the patterns' order."""
        return self._recent_matches(parent)

    def roles(self, parent: tree_sitter.Node, content: bytes) -> Mapping[int, Role]:
        """By node id, from the patterns that start at `parent`. A later pattern outranks an earlier one."""
        found = {}
        for pattern, captures in reversed(self.matches(parent)):
            for kind in _KINDS:
                if kind not in captures:
                    continue
                node_id = captures[kind][0].id
                if node_id not in found:
                    found[node_id] = self._role(kind, pattern, captures, content)
                break
        return found

    def _role(self, kind: RoleKind, pattern: int, captures: Mapping[str, Nodes], content: bytes) -> Role:
        name = key = _squeezed(captures.get("name") or captures[kind], content).strip(b"\"'")
        if "signature" in captures:
            key = b"%b %b" % (name, self.signature(captures["signature"], content))
        elif kind == "definition" and self._language.traits.ignores_case:
            key = name.lower()
        value = captures.get("number") or captures.get("value")
        number = None
        if value and value[0].end_byte - value[0].start_byte < 200:
            number = integer(_squeezed(value, content))
        settings = self.query.pattern_settings(pattern)
        return Role(kind, name, key, "repeats" in settings, number, "number" in captures, "ordered" in settings)

    def signature(self, nodes: Nodes, content: bytes) -> bytes:
        parts = []
        for node in sorted(nodes, key=_START):
            if "parameter" in node.type and not self._language.traits.untyped_signatures:
                parts.append(_types(node))
            else:
                parts.append(_squeezed([node], content).lstrip(b"*"))
        return b"".join(parts)


@cache
def grammar_of(language: Language) -> Grammar:
    return Grammar(language)


def _blank_before(content: bytes, part: tree_sitter.Range) -> bytes:
    """A text of its own that has only the `part`, at its old offset and line. So it can reuse a like part's tree."""
    row, column = part.start_point
    blank = (b"\n" * row + b" " * column).rjust(part.start_byte)
    return blank + content[part.start_byte : part.end_byte]


def _joined(paths: Sequence[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _squeezed(nodes: Nodes, content: bytes) -> bytes:
    """Their text without white space."""
    if len(nodes) == 1:
        return content[nodes[0].start_byte : nodes[0].end_byte].translate(None, WHITE_SPACE)
    text = b"".join([content[node.start_byte : node.end_byte] for node in sorted(nodes, key=_START)])
    return text.translate(None, WHITE_SPACE)


def _types(parameters: tree_sitter.Node) -> bytes:
    """A parameter list without its names, which do not tell overloads apart."""
    types = []
    for parameter in parameters.named_children:
        text = (parameter.text or b"").partition(b"=")[0].replace(b"final ", b"").strip()
        is_named = any(parameter.child_by_field_name(field) for field in ("name", "declarator"))
        if re.match(rb"\w+\s*:[^:]", text):
            types.append(re.sub(rb"^\w+", b"", text))
        else:
            types.append(re.sub(rb"\w+$", b"", text) if is_named else text)
    return b"(%b)" % b"".join(b",".join(types).split())
