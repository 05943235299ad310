"""tree-sitter grammars and their queries, each loaded on first use."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import get_args

import tree_sitter

from merge_system.errors import MergeError
from merge_system.syntax.language import Language, Role, RoleKind
from merge_system.syntax.reuse import RecentTrees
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

    def parse(self, content: bytes, within: tree_sitter.Range | None = None) -> tree_sitter.Node | None:
        """None if it takes too long. Every grammar needs quadratic time for some texts."""
        if self._language.disguise:
            content = self._language.disguise(content)
        if within:
            tree = self._parse(content, within=within)
        else:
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
        return tree

    @cached_property
    def query(self) -> tree_sitter.Query:
        # With a depth limit, tree-sitter tries `(_ (child))` only while another pattern keeps it among the children.
        return self.compile(self._language.queries, preamble="(_ _ .)")

    def compile(self, paths: Sequence[Path], preamble: str = "") -> tree_sitter.Query:
        """One query from several files. That can take a tenth of a second, so keep the result."""
        source = "\n".join(path.read_text(encoding="utf-8") for path in paths)
        try:
            return tree_sitter.Query(self._grammar, f"{preamble}\n{source}")
        except tree_sitter.QueryError as error:
            raise MergeError(f"a query of the language {self._language.name} is faulty: {error}") from error

    def matches(self, parent: tree_sitter.Node) -> list[tuple[int, Mapping[str, Nodes]]]:
        """Those of the patterns that start at `parent`, in the patterns' order."""
        cursor = tree_sitter.QueryCursor(self.query)
        cursor.set_max_start_depth(0)
        return sorted((match for match in cursor.matches(parent) if match[1]), key=_rank)

    def roles(self, parent: tree_sitter.Node, content: bytes) -> Mapping[int, Role]:
        """By node id, from the patterns that start at `parent`. A later pattern outranks an earlier one."""
        found = {}
        for pattern, captures in self.matches(parent):
            if kind := next(filter(captures.__contains__, _KINDS), None):
                found[captures[kind][0].id] = self._role(kind, pattern, captures, content)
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


def compile_queries(languages: Iterable[Language | None]) -> None:
    for language in languages:
        if language and language.grammar:
            _ = grammar_of(language).query


def _rank(match: tuple[int, Mapping[str, Nodes]]) -> tuple[int, int]:
    return match[0], len(match[1])


def _squeezed(nodes: Nodes, content: bytes) -> bytes:
    """Their text without white space."""
    text = b"".join([content[node.start_byte : node.end_byte] for node in sorted(nodes, key=_START)])
    return b"".join(text.split())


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
