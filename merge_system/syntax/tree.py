"""One kind of syntax tree for every language. Children are made only when they are asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import tree_sitter

from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.embedded import parse_attribute, parse_embedded
from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language, Part, Role
from merge_system.syntax.languages import languages
from merge_system.text.limits import LARGE_PART_BYTES, MAX_CHILDREN, MAX_DEPTH, MAX_DEPTH_OF_LARGE_PART, BeyondLimits
from merge_system.text.regexes import lazy_regex

_SPACE = b" \t\r\n\f"
_UNPARSED = "unparsed file"
_INDENT = lazy_regex(rb"[ \t]+")
_LITERALS = ("string", "string_literal", "heredoc", "heredoc_body", "_scalar", "text_block", "fence")
_BOM = b"\xef\xbb\xbf"
_LAYOUT = _SPACE + b"\\" + _BOM


class _Roles:
    """Those of one node's children. The query runs only when one is asked for: most walks need none."""

    def __init__(self, language: Language, source: bytes, parent: tree_sitter.Node, above: "_Roles | None") -> None:
        self._language, self._source, self._above = language, source, above
        self.holders = [parent]
        """The parent, and the inlined nodes in it."""

    @cached_property
    def _own(self) -> Mapping[int, Role]:
        found: dict[int, Role] = {}
        for holder in reversed(self.holders):
            if holder.named_child_count:
                found.update(grammar_of(self._language).roles(holder, self._source))
        return found

    def of(self, child: tree_sitter.Node) -> Role | None:
        """A pattern that starts at the grandparent outranks one that starts at the parent."""
        child_id = child.id
        if self._above and child_id in self._above._own:
            return self._above._own[child_id]
        return self._own.get(child_id)


class Node:
    """`start` and `end` leave out white space, which some grammars count in.

    `is_inlined` marks a child of one of the language's `inlined` nodes, such as a statement of a Python block.
    """

    depth = 0
    is_inlined = False
    _adopted: Sequence["Node"] = ()
    _roles: "_Roles | None" = None

    def __init__(self, source: bytes, language: Language, raw: tree_sitter.Node | Part) -> None:
        self.source, self.language, self.raw = source, language, raw
        if isinstance(raw, Part):
            self.kind, self.named, start, end = raw.kind, raw.kind[0].isalpha(), raw.start, raw.end
        else:
            self.kind, self.named, start, end = raw.type, raw.is_named, raw.start_byte, raw.end_byte
        while start < end and source[start] in _SPACE:
            start += 1
        while end > start and source[end - 1] in _SPACE:
            end -= 1
        self.start, self.end = start, end
        self.is_comment = self.kind.endswith(("comment", "Comment"))

    @property
    def role(self) -> Role | None:
        raw = self.raw
        if isinstance(raw, Part):
            return raw.role
        return self._roles.of(raw) if self._roles else None

    @property
    def text(self) -> bytes:
        return self.source[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.count(b"\n", 0, self.start) + 1

    @property
    def is_multiline(self) -> bool:
        return self.source.find(b"\n", self.start, self.end) >= 0

    @property
    def indentation(self) -> bytes:
        """Of the line on which the node starts."""
        found = _INDENT.match(self.source, self.source.rfind(b"\n", 0, self.start) + 1, self.start)
        return found[0] if found else b""

    @property
    def is_literal(self) -> bool:
        """Whether white space inside it is content."""
        return self.kind.endswith(_LITERALS) and self.kind != "concatenated_string"

    @property
    def beyond_limits(self) -> str:
        """Why the node is not opened, if that is for its size or depth."""
        if isinstance(self.raw, Part) and self.kind == _UNPARSED:
            return why_unparsed(self.language, self.source) or "the file takes too long to parse"
        width = len(self.raw.children) if isinstance(self.raw, Part) else self.raw.child_count
        if width > MAX_CHILDREN:
            return f"the file has a list that is too long to parse (over {MAX_CHILDREN:,} parts)"
        limit = MAX_DEPTH_OF_LARGE_PART if self.end - self.start > LARGE_PART_BYTES else MAX_DEPTH
        if width and self.depth >= limit:
            return f"the file is nested too deeply to parse (over {limit} levels)"
        return ""

    @cached_property
    def children(self) -> Sequence["Node"]:
        """Empty for a literal, beyond the limits, and wherever the children would not account for every byte."""
        if self.is_comment or self.is_literal or self.kind == "ERROR" or self.beyond_limits:
            return ()
        found: list[Node] = []
        end, depth = self.end, self.depth + 1
        for node in (*self._made_children(self.raw), *self._adopted):
            node.depth = depth
            if node.end > end:
                node.end = end
            if node.start >= node.end:
                continue
            if node.is_comment and found and found[-1]._ends_on_line_of(node):
                before = found[-1]
                before._adopted = (*before._adopted, node)
                before.end = node.end
            else:
                found.append(node)
        return found if self._is_covered_by(found) else ()

    def _is_covered_by(self, children: Sequence["Node"]) -> bool:
        """Whether they stand in order, with only layout between them."""
        position = self.start
        for node in children:
            if node.start < position or self.source[position : node.start].strip(_LAYOUT):
                return False
            position = node.end
        return position <= self.end and not self.source[position : self.end].strip()

    def _made_children(self, raw: tree_sitter.Node | Part) -> Iterator["Node"]:
        if isinstance(raw, Part):
            yield from (Node(self.source, self.language, part) for part in raw.children)
            return
        source, language = self.source, self.language
        roles = _Roles(language, source, raw, self._roles)
        may_swallow_comments = language.indented or language.data
        pending = [(child, False) for child in reversed(raw.children)]
        while pending:
            child, is_inlined = pending.pop()
            kind = child.type
            if kind in language.inlined:
                roles.holders.append(child)
                pending += [(inner, True) for inner in reversed(child.children)]
            elif kind == "raw_text" and self.kind in language.embedded:
                inner = languages()[language.embedded[self.kind]]
                root = parse_embedded(inner, source, child)
                yield Node(source, inner, root or Part(_UNPARSED, child.start_byte, child.end_byte))
            elif kind == "attribute_value" and (value := parse_attribute(language, source, child)):
                yield Node(source, *value)
            else:
                node = Node(source, language, child)
                node._roles, node.is_inlined = roles, is_inlined
                released = node._release_comments(child) if may_swallow_comments and node.is_multiline else ()
                yield node
                yield from released

    def _release_comments(self, raw: tree_sitter.Node) -> list["Node"]:
        """Grammars without closing brackets let a node swallow the comments above its next sibling."""
        last = raw
        while last.child_count and not last.type.endswith("comment"):
            last = last.child(last.child_count - 1) or last
        released: list[Node] = []
        current: tree_sitter.Node | None = last
        while current and current != raw and current.type.endswith("comment"):
            comment = Node(self.source, self.language, current)
            line_start = self.source.rfind(b"\n", 0, comment.start) + 1
            if self.source[line_start : comment.start] != comment.indentation or comment.indentation > self.indentation:
                break
            released.append(comment)
            self.end = line_start
            while self.end and self.source[self.end - 1] in _SPACE:
                self.end -= 1
            current = current.prev_sibling
        return released[::-1]

    def _ends_on_line_of(self, comment: "Node") -> bool:
        """A comment on the last line of a long node is about that line, so it moves inside."""
        same_line = self.source.find(b"\n", self.end, comment.start) < 0
        return same_line and self.language.indented and self.is_multiline and not self.is_comment

    def is_like(self, other: "Node") -> bool:
        """Equal apart from layout, which includes a list's last comma."""
        if self.text == other.text:
            return True
        if self.text.translate(None, _SPACE + b",\\") != other.text.translate(None, _SPACE + b",\\"):
            return False
        own, others = self._without_last_comma(), other._without_last_comma()
        if not own or not others:
            return not self.is_literal and self.is_multiline and self.text.split() == other.text.split()
        return len(own) == len(others) and all(map(Node.is_like, own, others))

    def _without_last_comma(self) -> Sequence["Node"]:
        children = self.children
        # The comma of `(a,)` makes the tuple.
        trailing = len(children) > 3 and children[-2].kind == "," and (len(children) > 4 or self.kind != "tuple")
        return [*children[:-2], children[-1]] if trailing else children

    def descendants(self) -> Iterator["Node"]:
        pending = list(reversed(self.children))
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    @property
    def errors(self) -> int:
        """How many places the grammar could not read. May raise `BeyondLimits`."""
        if isinstance(self.raw, Part):
            if self.kind == _UNPARSED:
                raise BeyondLimits(self.beyond_limits)
            return 1 if self.language.outline and not accepts(self.language, self.text) else 0
        if self.language.embedded:
            inner = (node for child in self.children if child._embeds_checked_text() for node in child.children)
            return _count_errors(self.raw) + sum(node.errors for node in inner if node.language is not self.language)
        return _count_errors(self.raw)

    def _embeds_checked_text(self) -> bool:
        """A reader that has no real parser beside it finds no errors, so a component's style need not be read."""
        if self.kind not in self.language.embedded:
            return False
        inner = languages()[self.language.embedded[self.kind]]
        return not inner.outline or inner.check is not None

    @property
    def first_error_line(self) -> int | None:
        node = self.raw
        if isinstance(node, Part) or not node.has_error:
            return None
        while faulty := next((child for child in node.children if child.has_error), None):
            node = faulty
        return node.start_point.row + 1


def accepts(language: Language, content: bytes) -> bool:
    """Whether the real parser does. True where there is none."""
    try:
        if language.check:
            language.check(content)
    except Exception:
        return False
    return True


def _count_errors(root: tree_sitter.Node) -> int:
    total = 0
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or not faulty:
            total += 1
        pending += faulty
    return total


def parse(language: Language, content: bytes) -> Node:
    """The root spans the whole file, white space included. Raises `BeyondLimits` for a file that is not parsed."""
    root = Document(language, content).root
    if root.kind == _UNPARSED:
        raise BeyondLimits(root.beyond_limits)
    return root


@lru_cache(maxsize=8)
def _outline(read: Callable[[bytes], Sequence[Part]], source: bytes) -> Part:
    """A long changelog is read by the resolvers and again by the scanners."""
    return Part("file", 0, len(source), None, read(source))


class Document:
    """A file that is parsed only if its tree is needed."""

    def __init__(self, language: Language, source: bytes) -> None:
        self.language, self.source = language, source

    @cached_property
    def root(self) -> Node:
        """For a file that is not parsed it has no children, and its `beyond_limits` says why."""
        language, source = self.language, self.source
        raw: tree_sitter.Node | Part | None
        if not language.has_tree:
            raw = Part("file", 0, len(source))
        elif why_unparsed(language, source):
            raw = None
        elif language.outline:
            raw = _outline(language.outline, source)
        else:
            raw = grammar_of(language).parse(source)
        root = Node(source, language, raw or Part(_UNPARSED, 0, len(source)))
        root.start, root.end = 0, len(source)
        return root
