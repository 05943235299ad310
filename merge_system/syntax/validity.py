"""Whether a merged file is as well-formed as its parents: it parses, and holds no name or number twice."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from merge_system.syntax.bindings import bound_names, package_names
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.constants import family_of_constant, is_table
from merge_system.syntax.keys.collisions import collisions
from merge_system.syntax.keys.queried import queried_keys, rebindings
from merge_system.syntax.language import Key, Role
from merge_system.syntax.tree import Document, Node, accepts
from merge_system.text.diff import equal_runs, split_lines
from merge_system.text.limits import BeyondLimits

# A search for each of very many changed nodes takes quadratic time. After this much, one diff takes over.
_SEARCH_BYTES = 50_000_000


def parses_as_well(result: Document, parents: Sequence[Document]) -> bool:
    """Grammars stumble over macros and new syntax, so the parents set the bar. May raise `BeyondLimits`."""
    language = result.language
    for document in (result, *parents):
        if language.has_tree and (reason := why_unparsed(language, document.source)):
            raise BeyondLimits(reason)
    if not accepts(language, result.source):
        if parents and all(accepts(language, parent.source) for parent in parents):
            return False
    elif language.check:
        return True
    errors = result.root.errors
    return not errors or errors <= max((parent.root.errors for parent in parents), default=0)


class Duplicate(NamedTuple):
    """Items that have one name, or else the `number`. Each span has where one starts and ends.

    noun: what the name is, such as "import" or "case label".
    names: the name. For a number, that of each item.
    is_fault: false where the language allows it, as with overloads, or it does no harm, as with most imports.
    """

    noun: str
    names: Sequence[bytes]
    spans: Sequence[tuple[int, int]]
    is_fault: bool
    is_copy: bool
    number: int | None = None

    @property
    def name(self) -> bytes:
        return self.names[0]


def new_duplicates(result: Document, parents: Sequence[Document]) -> Iterator[Duplicate]:
    """What the result has more often in one scope than any parent has. May raise `BeyondLimits`."""
    reported = set()
    for duplicate in _new_in_keys(result, parents):
        reported.add(_last_line_start(result.source, duplicate))
        yield duplicate
    if result.language.has_tree:
        in_tree = set()
        for duplicate in _new_in_tree(result, parents):
            line = _last_line_start(result.source, duplicate)
            # A type's members are compared within its body, and again with those that other blocks give it.
            if line not in reported and (line, duplicate.name) not in in_tree:
                in_tree.add((line, duplicate.name))
                yield duplicate


def _last_line_start(source: bytes, duplicate: Duplicate) -> int:
    return source.rfind(b"\n", 0, duplicate.spans[-1][0])


def _new_in_keys(result: Document, parents: Sequence[Document]) -> Iterator[Duplicate]:
    """By the record's `keys` function."""
    read = result.language.keys
    if read is None:
        return
    groups = list(collisions(read(result.source)))
    if not groups:
        return
    # A scope may have another name in a parent, so only the keys' own names are compared.
    new = _scopes_by_name(groups)
    for parent in parents:
        new &= _scopes_by_name(groups) - _scopes_by_name(collisions(read(parent.source)))
    for keys in groups:
        if (keys[0].noun, keys[0].name) in new:
            yield _duplicate_of_keys(result.source, keys)


def _scopes_by_name(groups: Iterable[Sequence[Key]]) -> Counter[tuple[str, bytes]]:
    """How many scopes repeat each name. A third copy is no new fault, as in a sprite whose icons all have `id="a"`."""
    return Counter((keys[0].noun, keys[0].name) for keys in groups)


def _new_in_tree(result: Document, parents: Sequence[Document]) -> Iterator[Duplicate]:
    """Only nodes that neither parent has byte for byte are opened."""
    language = result.language
    if language.keys and result.root.errors and not accepts(language, result.source):
        return  # As with a Helm template, whose tree shows neither its branches nor its nesting. Its keys do.
    pending = [result.root]
    known = [_Parent(parent.source, result.source) for parent in parents]
    while pending:
        node = pending.pop()
        for duplicate in _duplicates_in(node):
            if all(_most(parent.root, duplicate, result.source) < len(duplicate.spans) for parent in parents):
                yield duplicate
        pending += (child for child in node.children if not any(parent.has(child) for parent in known))


def _duplicates_in(scope: Node) -> list[Duplicate]:
    """Among its children, by their roles and by the `@unique` captures."""
    if reason := scope.beyond_limits:
        raise BeyondLimits(reason)
    if scope.kind in scope.language.unscoped:
        return []
    by_roles = list(_same_keys(scope))
    by_captures = []
    for keys in collisions(_unique_keys(scope)):
        duplicate = _duplicate_of_keys(scope.source, keys)
        if not any(other.is_fault and _covers(other, duplicate) for other in by_roles):
            by_captures.append(duplicate)
    by_roles = [one for one in by_roles if not any(_covers(one, other) for other in by_captures)]
    return [*_without_rebindings(scope, [*by_roles, *by_captures]), *_same_numbers(scope)]


def _without_rebindings(scope: Node, duplicates: Sequence[Duplicate]) -> Iterator[Duplicate]:
    """`APPS = APPS + [a]` keeps the earlier value. It counts only if a plain assignment then overwrites it."""
    harmless = rebindings(scope) if duplicates else set()
    for duplicate in duplicates:
        spans = list(duplicate.spans)
        while spans and spans[-1][0] in harmless:
            spans.pop()
        if len(spans) > 1:
            yield duplicate._replace(spans=spans)
        elif duplicate.is_copy:
            yield duplicate._replace(is_fault=False)


def _covers(outer: Duplicate, inner: Duplicate) -> bool:
    """Whether each item of `inner` lies in an item of `outer`."""
    return all(any(start <= offset < end for start, end in outer.spans) for offset, _ in inner.spans)


def _is_copy(source: bytes, spans: Sequence[tuple[int, int]]) -> bool:
    return len({b"".join(source[start:end].split()) for start, end in spans}) < len(spans)


def _duplicate_of_keys(source: bytes, keys: Sequence[Key]) -> Duplicate:
    spans = sorted((key.start, key.end) for key in keys)
    texts = {b"".join(source[start:end].replace(b"'", b'"').split()) for start, end in spans}
    is_harmless = keys[0].may_copy and len(texts) == 1
    return Duplicate(keys[0].noun, [keys[0].name], spans, not is_harmless, is_harmless or _is_copy(source, spans))


def _unique_keys(scope: Node) -> list[Key]:
    """The `@unique` captures, and the imports that bind one of their names."""
    keys = queried_keys(scope)
    if not keys:
        return []
    children = list(_with_conditions(scope))
    ends = [node.end for node, _ in children]
    found = []
    for key in keys:
        # A key in a note, such as `#[derive(Clone)]`, goes with the node after it.
        index = bisect_right(ends, key.start)
        conditions = children[index][1] if index < len(children) else b""
        found.append(key._replace(scope=(key.scope, conditions)))
    declared = {key.name for key in keys if key.noun == "name"}
    packages: dict[bytes, Key] = {}
    imports = [(node, conditions) for node, conditions in children if node.role and node.role.kind == "import"]
    # Reading an import is slow, and it can bind only a name that it spells.
    in_imports = b"\n".join(node.text for node, _ in imports)
    declared = {name for name in declared if name in in_imports}
    for node, conditions in imports:
        if not any(map(node.text.__contains__, declared)):
            continue
        for name, statement in _imported(node):
            if name in declared:
                found.append(Key("name", name, statement.start, statement.end, (b"", conditions)))
        for name in package_names(node) & declared:
            packages.setdefault(name, Key("name", name, node.start, node.end, (b"", conditions)))
    found += packages.values()
    return found


def _imported(node: Node) -> Iterator[tuple[bytes, Node]]:
    """The names that an import binds. A block of imports, as in Go, binds those of its lines."""
    lines = [inner for inner in node.descendants() if inner.role and inner.role.kind == "import"]
    for statement in lines or [node]:
        for name in sorted(bound_names(statement)):
            yield name, statement


def _with_conditions(parent: Node) -> Iterator[tuple[Node, bytes]]:
    """Each child with the conditions above it, such as Rust's `#[cfg(unix)]`, which tell two namesakes apart."""
    conditions = b""
    for node in parent.children:
        if node.kind in parent.language.notes:
            if b"cfg" in node.text:
                conditions += node.text
        elif not node.is_comment:
            yield node, conditions
            conditions = b""


def _named_children(parent: Node) -> Iterator[tuple[Node, Role, bytes]]:
    for node, conditions in _with_conditions(parent):
        if node.kind in parent.language.unscoped:
            yield from _named_children(node)
        role = node.role
        if role and role.kind != "listed" and role.name != b"_":
            yield node, role, conditions


def _same_keys(parent: Node) -> Iterator[Duplicate]:
    namesakes: dict[tuple[bytes, bool, bytes], list[tuple[Node, Role]]] = defaultdict(list)
    packages: dict[tuple[bytes, bool, bytes], tuple[Node, Role]] = {}
    for node, role, conditions in _named_children(parent):
        is_import = role.kind == "import"
        # An import has a key for each name that it binds, or else its text.
        keys = (sorted(bound_names(node)) or [b"".join(node.text.split())]) if is_import else [role.key]
        for key in keys:
            namesakes[conditions, is_import, key].append((node, role))
        if is_import:
            for name in package_names(node):
                packages.setdefault((conditions, True, name), (node, role))
    # All the imports of one package count as one.
    for place in packages.keys() & namesakes.keys():
        namesakes[place].append(packages[place])
    for (_, is_import, key), items in namesakes.items():
        if len(items) < 2:
            continue
        first, role = items[0]
        spans = sorted((node.start, node.end) for node, _ in items)
        is_copy = _is_copy(parent.source, spans)
        name = key if is_import and bound_names(first) else role.name
        yield Duplicate("import" if is_import else "name", [name], spans, _is_fault(items, is_copy), is_copy)


def _is_fault(namesakes: Sequence[tuple[Node, Role]], is_copy: bool) -> bool:
    first, first_role = namesakes[0]
    roles = [role for _, role in namesakes]
    if first_role.kind == "import":
        return first.language.traits.strict_imports or len({role.key for role in roles}) > 1
    if not any(role.repeats for role in roles):
        return True
    return is_copy and first_role.kind == "definition" and first.is_multiline


def _same_numbers(parent: Node) -> Iterator[Duplicate]:
    """Within an enum, or within a table of constants such as `FLAG_*`."""
    families: dict[tuple[bytes, bytes], list[Role]] = defaultdict(list)
    sharing: dict[tuple[tuple[bytes, bytes], int], list[tuple[Node, Role]]] = defaultdict(list)
    for node, role, conditions in _named_children(parent):
        if role.number is not None:
            family = (conditions, b"" if role.unique_number else family_of_constant(role.name))
            families[family].append(role)
            sharing[family, role.number].append((node, role))
    for (family, number), items in sharing.items():
        roles = [role for _, role in items]
        # One name twice is a duplicate already.
        if len({role.name for role in roles}) < 2:
            continue
        if roles[0].unique_number or is_table(families[family], roles):
            spans = [(node.start, node.end) for node, _ in items]
            yield Duplicate("number", [role.name for role in roles], spans, True, False, number)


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


def _most(root: Node, like: Duplicate, source: bytes) -> int:
    """The most items that any scope under `root` has with the name or number of a duplicate in `source`."""
    names = like.names if like.number is not None else [like.name] * len(like.spans)
    needed: Counter[bytes] = Counter()
    for name, (start, end) in zip(names, like.spans, strict=True):
        word = max(re.split(rb"\W", name), key=len)
        # A key has lost its spaces and maybe its case, so only a word that is really there can narrow the search.
        if word in source[start:end]:
            needed[word] += 1
    most = 0
    pending = [root]
    while pending:
        node = pending.pop()
        if all(node.source.count(word, node.start, node.end) >= number for word, number in needed.items()):
            most = max(most, _count(node, like))
            pending += node.children
    return most


def _count(scope: Node, like: Duplicate) -> int:
    if like.number is not None:
        roles = [role for _, role, _ in _named_children(scope)]
        return len([role for role in roles if role.number == like.number and role.name in like.names])
    alike = [other for other in _duplicates_in(scope) if other.number is None and other.name == like.name]
    return max((len(other.spans) for other in alike), default=0)
