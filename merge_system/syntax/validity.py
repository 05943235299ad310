"""Whether a merged file is as well-formed as its parents: it parses, and holds no name or number twice."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from merge_system.syntax.bindings import bound_names
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.language import Language, Role
from merge_system.syntax.tree import Document, Node
from merge_system.text.diff import equal_runs, split_lines
from merge_system.text.limits import BeyondLimits

# A search for each of very many changed nodes takes quadratic time. After this much, one diff takes over.
_SEARCH_BYTES = 50_000_000
_FAMILY = re.compile(rb"[A-Za-z][a-z]+|[A-Z]+(?=_)|.+")


def _accepts(language: Language, content: bytes) -> bool:
    try:
        if language.check:
            language.check(content)
    except Exception:
        return False
    return True


def parses_as_well(result: Document, parents: Sequence[Document]) -> bool:
    """Grammars stumble over macros and new syntax, so the parents set the bar. May raise `BeyondLimits`."""
    language = result.language
    for document in (result, *parents):
        if reason := why_unparsed(language, document.source):
            raise BeyondLimits(reason)
    if not _accepts(language, result.source):
        if parents and all(_accepts(language, parent.source) for parent in parents):
            return False
    elif language.check:
        return True
    errors = result.root.errors
    return not errors or errors <= max((parent.root.errors for parent in parents), default=0)


class Duplicate(NamedTuple):
    """`nodes` share a name, or the `number`."""

    nodes: Sequence[Node]
    number: int | None

    @property
    def is_copy(self) -> bool:
        return len({b"".join(node.text.split()) for node in self.nodes}) < len(self.nodes)

    @property
    def is_fault(self) -> bool:
        """False where the language allows it, as with overloads, or it does no harm, as with most imports."""
        roles = [node.role for node in self.nodes if node.role]
        if self.number is not None:
            return True
        if roles[0].kind == "import":
            return self.nodes[0].language.traits.strict_imports or len({role.key for role in roles}) > 1
        if not any(role.repeats for role in roles):
            return True
        return self.is_copy and roles[0].kind == "definition" and self.nodes[0].is_multiline

    @property
    def name(self) -> bytes:
        role = self.nodes[0].role
        if role is None:
            return b""
        if role.kind == "import" and (shared := set.intersection(*map(bound_names, self.nodes))):
            return min(shared)
        return role.name


_Identity = tuple[bytes, int | None]
"""What two siblings should not share: a key, or a number within a family of constants."""


def _identities(parent: Node) -> dict[_Identity, list[Node]]:
    """Children by key, and again by number within an enum or a family of constants such as `FLAG_*`."""
    if reason := parent.beyond_limits:
        raise BeyondLimits(reason)
    found: dict[_Identity, list[Node]] = defaultdict(list)
    for node, role, conditions in _named_children(parent):
        for key in _keys(node, role):
            found[conditions + key, None].append(node)
        if role.number is not None and (named := _FAMILY.match(role.name)):
            family = b"" if role.unique_number else named[0]
            found[family, role.number].append(node)
    return _without_settings(found)


def _named_children(parent: Node) -> Iterator[tuple[Node, Role, bytes]]:
    """Each with the conditions above it, such as Rust's `#[cfg(unix)]`, which tell two namesakes apart."""
    conditions = b""
    for node in parent.children:
        if node.kind in parent.language.notes:
            if b"cfg" in node.text:
                conditions += node.text
        elif not node.is_comment:
            role = node.role
            if role and role.kind != "listed" and role.name != b"_":
                yield node, role, conditions
            conditions = b""


def _keys(node: Node, role: Role) -> list[bytes]:
    """An import has a key for each name that it binds, or else its text."""
    if role.kind != "import":
        return [role.key]
    return [b"import " + name for name in bound_names(node)] or [b"".join(node.text.split())]


def _without_settings(found: dict[_Identity, list[Node]]) -> dict[_Identity, list[Node]]:
    """Constants that are few, or that often share a value, are settings and not numbers that name something."""
    constants: Counter[bytes] = Counter()
    values: Counter[bytes] = Counter()
    for (family, number), nodes in found.items():
        if family and number is not None:
            constants[family] += len(nodes)
            values[family] += 1
    settings = {family for family, size in constants.items() if size < 4 or size - values[family] > 1}
    return {(key, number): nodes for (key, number), nodes in found.items() if number is None or key not in settings}


def new_duplicates(result: Document, parents: Sequence[Document]) -> Iterator[Duplicate]:
    """Only nodes that neither parent has byte for byte are opened. May raise `BeyondLimits`."""
    pending = [result.root]
    known = [_Parent(parent.source, result.source) for parent in parents]
    while pending:
        node = pending.pop()
        for identity, nodes in _identities(node).items():
            if len(nodes) > 1 and all(_most(parent.root, identity, nodes) < len(nodes) for parent in parents):
                yield Duplicate(nodes, identity[1])
        pending += (child for child in node.children if not any(parent.has(child) for parent in known))


class _Parent:
    """Tells which nodes of the result a parent has byte for byte. It may miss some, which only costs time."""

    def __init__(self, source: bytes, result: bytes) -> None:
        self._source, self._result = source, result
        self._position = 0
        self._budget = _SEARCH_BYTES

    def has(self, node: Node) -> bool:
        if self._budget <= 0:
            starts, ends = self._shared_spans
            return node.end <= ends[bisect_right(starts, node.start) - 1]
        # Siblings mostly keep their order, so each search starts where the last one ended.
        text = node.text
        found = self._source.find(text, self._position, self._position + len(text) + 20_000)
        if found < 0:
            found = self._source.find(text)
            self._budget -= len(self._source) if found < 0 else found
        if found >= 0:
            self._position = found + len(text)
        return found >= 0

    @cached_property
    def _shared_spans(self) -> tuple[list[int], list[int]]:
        """Where the runs of lines that the result shares with the parent start and end."""
        lines = split_lines(self._result)
        offsets = [0, *accumulate(map(len, lines))]
        runs = list(equal_runs(lines, split_lines(self._source)))
        return [0, *(offsets[run.old] for run in runs)], [0, *(offsets[run.old + run.size] for run in runs)]


def _most(root: Node, identity: _Identity, like: Sequence[Node]) -> int:
    """The most siblings with that identity anywhere under `root`."""
    names = [
        identity[0].rpartition(b"import ")[2] if node.role.kind == "import" else node.role.name
        for node in like
        if node.role
    ]
    words = [max(re.split(rb"\W", name), key=len) for name in names]
    # A key has lost its spaces and maybe its case, so only a word that is really there can narrow the search.
    words = [word for word, node in zip(words, like, strict=True) if word in node.text]
    needed = Counter(words)
    most = 0
    pending = [root]
    while pending:
        node = pending.pop()
        if all(node.source.count(word, node.start, node.end) >= number for word, number in needed.items()):
            most = max(most, len(_identities(node).get(identity, ())))
            pending += node.children
    return most
