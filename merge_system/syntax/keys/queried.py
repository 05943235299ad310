"""The keys that a language's query marks with `@unique`. `docs/plugins.md` explains the captures."""

import re
from collections.abc import Iterator, Mapping, Sequence

import tree_sitter

from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Key
from merge_system.syntax.tree import Node
from merge_system.text.integers import integer

_Settings = Mapping[str, str | None]


def queried_keys(scope: Node, *, only_shared: bool = False) -> list[Key]:
    """The keys of the patterns that start at `scope`. For one node, a later pattern outranks an earlier one."""
    if not isinstance(scope.raw, tree_sitter.Node) or not scope.raw.named_child_count:
        return []
    grammar = grammar_of(scope.language)
    by_node: dict[tuple[int, str], list[Key]] = {}
    released = set()
    for holder in _with_inlined(scope.raw, scope.language.inlined):
        for pattern, captures in grammar.matches(holder):
            for node in captures.get("released", ()):
                released.add(scope.source[node.start_byte : node.end_byte].strip())
            if "unique" not in captures:
                continue
            settings = grammar.query.pattern_settings(pattern)
            if only_shared and "shared" not in settings:
                continue
            signature = grammar.signature(captures.get("signature", ()), scope.source)
            for node in captures["unique"]:
                within = signature + _inner_conditions(node, holder, scope)
                by_node[node.id, settings.get("noun") or ""] = list(_keys_of(node, scope.source, settings, within))
    found = [key for keys in by_node.values() for key in keys if key.name not in released]
    return sorted(found, key=lambda key: key.start)


def rebindings(scope: Node) -> set[int]:
    """Where each `@assigned` name starts whose `@new_value` reads that name."""
    if not isinstance(scope.raw, tree_sitter.Node):
        return set()
    starts = set()
    for holder in _with_inlined(scope.raw, scope.language.inlined):
        for _, captures in grammar_of(scope.language).matches(holder):
            if "assigned" in captures and _reads(captures["new_value"][0], captures["assigned"][0]):
                starts.add(captures["assigned"][0].start_byte)
    return starts


def _reads(value: tree_sitter.Node, name: tree_sitter.Node) -> bool:
    """`a.name`, `f(name=1)` and `"name"` do not."""
    pending = [value]
    while pending:
        node = pending.pop()
        if node.type == name.type and node.text == name.text:
            return True
        labels = [node.child_by_field_name(field) for field in ("attribute", "name")]
        pending += (child for child in node.named_children if child not in labels)
    return False


def _inner_conditions(node: tree_sitter.Node, holder: tree_sitter.Node, scope: Node) -> bytes:
    """Those that stand within a child of `holder`, such as `#[cfg(unix)]` above a method in an `impl` block."""
    notes = scope.language.notes
    conditions = b""
    while notes and (parent := node.parent) and holder not in (node, parent):
        above = node.prev_named_sibling
        while above and (above.type in notes or above.is_extra):
            text = scope.source[above.start_byte : above.end_byte]
            if above.type in notes and b"cfg" in text:
                conditions += text
            above = above.prev_named_sibling
        node = parent
    return conditions


def _with_inlined(node: tree_sitter.Node, inlined: Sequence[str]) -> Iterator[tree_sitter.Node]:
    pending = [node]
    while pending:
        holder = pending.pop()
        yield holder
        if inlined:
            pending += (child for child in holder.named_children if child.type in inlined)


def _keys_of(node: tree_sitter.Node, source: bytes, settings: _Settings, signature: bytes) -> Iterator[Key]:
    # Where a macro upsets the grammar, a type may pass for a name.
    if "repeats" in settings or (node.parent and node.parent.has_error):
        return
    noun = settings.get("noun") or "name"
    may_copy = "may-copy" in settings
    for leaf in _unwrapped(node, (settings.get("unwrap") or "").split()):
        text = source[leaf.start_byte : leaf.end_byte]
        if part := settings.get("part"):
            for found in re.finditer(part.encode(), text):
                scope = (signature, _folded(found.groupdict().get("scope") or b""))
                name = _folded(found["name"]) if "fold" in settings else found["name"]
                yield Key(noun, name, leaf.start_byte, leaf.end_byte, scope, may_copy=may_copy)
        elif text != b"_":
            # What follows the name in its declaration tells a copy from a rival.
            end = (leaf.parent or leaf).end_byte
            yield Key(noun, _spelling(text), leaf.start_byte, end, signature, may_copy=may_copy)


def _unwrapped(node: tree_sitter.Node, wrappers: Sequence[str]) -> Iterator[tree_sitter.Node]:
    """The alternatives of `a | b | c`, for one."""
    pending = [node]
    while pending:
        current = pending.pop()
        if current.type in wrappers:
            pending += current.named_children
        elif not current.is_extra:
            yield current


def _spelling(text: bytes) -> bytes:
    """One for `16` and `0x10`, and one for `'a'` and `"a"`."""
    number = integer(text)
    if number is not None:
        return b"%d" % number
    if quoted := re.fullmatch(rb"'([^'\"]{2,})'|\"([^'\"]{2,})\"", text):
        return b'"%b"' % (quoted[1] or quoted[2])
    return text.replace(b"'", b'"') if len(text) == 3 else text


def _folded(text: bytes) -> bytes:
    """As Python's packaging tools compare names."""
    return re.sub(rb"[._]", b"-", b"".join(text.lower().split()))
