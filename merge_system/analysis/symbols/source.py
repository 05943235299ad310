"""What one file defines and uses, found by name on demand: no file is walked whole."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from string import ascii_letters, digits
from typing import NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.nodes import (
    ancestors,
    binds,
    callable_part,
    class_around,
    class_name,
    declared_by,
    field_of,
    field_parameters,
    is_class,
    is_function,
    is_in_macro,
    is_label,
    last_word,
)
from merge_system.analysis.symbols.signatures import (
    Arguments,
    Parameter,
    read_arguments,
    read_parameters,
    read_token_arguments,
    text_of,
)
from merge_system.syntax.comments import split_comments
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.language import Language
from merge_system.syntax.languages import languages
from merge_system.syntax.symbol_rules import Symbols
from merge_system.syntax.tree import parse
from merge_system.text.diff import word_set

_NAME_BYTES = frozenset(f"{ascii_letters}{digits}_$".encode())
_NAME_NODE = re.compile(r"identifier|^(?:name|constant|word)$|_name$|_pattern$")
_QUALIFIER = re.compile(rb"((?:[$@]?\w+(?:\(\))?[?!]*\s*(?:\.|::|->)\s*)+)\Z")
_OPENS_CALL = re.compile(rb"(?:(?:::)?<[\w\s,.:<>\[\]|&*?]{0,200}>)?(?:\?\.)?[ \t]*\(")
_ANNOTATED = re.compile(rb"[?!]?\s*:\s*(?:&|mut |dyn |Optional\[|(?:Arc|Rc|Box)<|\")*([A-Za-z_][\w.:]*)(?![\w\[])")
_ASSIGNED = re.compile(
    rb"(?:, \w+)?\s*:?=\s*(?:new |&|await )?([A-Za-z_][\w.:]*)\s*(?:\([^()]*\)(?![.?])|[{;\n]|\([^()\n]*\n)"
)
_TYPE_LAST = re.compile(rb"[ \t]+\*?([A-Za-z_][\w.]*)")
_TYPE_FIRST = re.compile(rb"([A-Z][\w.:]*)(?:<[^<>]*>)?[ *&?]+\Z")
_MAY_BIND = re.compile(
    rb"\n[ \t]*+(?:((?:import|from|use|pub use|using)\b.*|"
    rb"(?:\w+ )?\"[^\"\n]+\"\r?$|(?:type )?\w+(?: as \w+)?,\r?$|\w+: .*,\r?$)"
    rb"|((?:\w+ )*?(?:def|fn|func|function|fun|class|for|with|var)\b.*)"
    rb"|([^=\n(.]*+)=(?!=)|((?:[\w:<>]++[ *&]++)++\w++)[;,)])",
    re.MULTILINE,
)
_DECLARING_TOKENS = (b"fn", b"function", b"struct", b"$", b"#")
_SUPER_CALL = re.compile(rb"(?:\bsuper|: *base) *\(")
_BASE_LIST = re.compile(r"super|base_|heritage|extends|interface|inherit|delegation|^argument_list$|bounds")
_MIXIN = re.compile(rb"(?m)^\s*(?:include|extend|use) ([A-Z][\w:]*);?\s*$")
_NOT_BASES = set(b"class extends implements public private protected virtual final metaclass where by for impl".split())


class Definition(NamedTuple):
    """`owner` is the class of a member. `parameters` is None for what cannot be called as it stands."""

    source: "Source"
    node: Node
    name: bytes
    owner: bytes | None
    is_class: bool
    parameters: tuple[Parameter, ...] | None
    returns: bytes

    @property
    def line(self) -> int:
        return self.node.start_point.row + 1

    @property
    def header(self) -> bytes:
        """Its text without the body."""
        bodies = (child for child in self.node.children if child.type.endswith("body"))
        body = self.node.child_by_field_name("body") or next(bodies, None)
        end = body.start_byte if body else self.node.end_byte
        return self.source.content[self.node.start_byte : end].strip()

    @property
    def is_async(self) -> bool:
        return self.parameters is not None and bool(re.match(rb"[^({]*\b(?:async|suspend)\b", self.header))

    @property
    def interface(self) -> object:
        """Equal for two definitions that every use fits alike."""
        return self.owner, self.is_class, self.parameters, self.returns, self.is_async, self.source.exports(self)

    @property
    def bases(self) -> list[list[bytes]]:
        """Each as the parts of its name."""
        node = self.node
        if node.type == "type_spec":
            # In Go, a line with a type alone embeds it.
            listed = b" ".join(re.findall(rb"(?m)^\s*\*?([\w.]+)\s*(?://.*)?$", text_of(node)))
        elif node.type == "impl_item":
            listed = text_of(node.child_by_field_name("trait"))
        else:
            lists = [child for child in node.named_children if _BASE_LIST.search(child.type)]
            names = [text_of(child) for child in lists if not child.type.endswith("body")]
            listed = b" ".join(names + _MIXIN.findall(text_of(node)))
        # Without type arguments, and without the arguments for the base's constructor.
        plain = re.sub(rb"(?<=\w)(?:<[^<>]*>|\[[^\]]*\]|\([^()]*\))", b"", listed)
        return [re.findall(rb"\w+", name) for name in re.findall(rb"\w[\w.:\\]*", plain) if name not in _NOT_BASES]


class Use(NamedTuple):
    """`qualifier` has the names before it, as in `a.b.name`; None stands for any other receiver."""

    node: Node
    name: bytes
    qualifier: tuple[bytes, ...] | None
    arguments: Arguments | None
    call: Node | None

    @property
    def line(self) -> int:
        return self.node.start_point.row + 1


class Source:
    def __init__(self, path: str, content: bytes, language: Language) -> None:
        self.path, self.content = path, content
        self.language = language
        self.symbols = language.symbols or Symbols(language.name)
        self.modules, self.classes, self.calls = self.symbols.modules, self.symbols.classes, self.symbols.calls
        self._occurrences: dict[bytes, list[Node]] = {}
        self._definitions: dict[bytes, list[Definition]] = {}
        self._bindings: dict[tuple[Node, bytes], Node | None] = {}

    @cached_property
    def live(self) -> bytes:
        return split_comments(self.path, self.content)[0]

    @cached_property
    def _roots(self) -> list[Node]:
        """The file's tree, or the trees of the scripts that it embeds."""
        root = parse(self.language, self.content)
        trees = [root]
        if embedded := self.language.embedded:
            kinds = [kind for kind, name in embedded.items() if languages()[name].symbols]
            scripts = [child for child in root.children if child.kind in kinds]
            trees = [node for script in scripts for node in script.children if node.language is not self.language]
        return [tree.raw for tree in trees if isinstance(tree.raw, Node)]

    def occurrences(self, name: bytes) -> list[Node]:
        """The name as code, not in a comment or a string. May raise `BeyondLimits`."""
        if name not in self._occurrences:
            self._occurrences[name] = list(self._find(name))
        return self._occurrences[name]

    def _find(self, name: bytes) -> Iterator[Node]:
        end = 0
        while name and (start := self.content.find(name, end)) >= 0:
            end = start + len(name)
            neighbours = self.content[max(0, start - 1) : start] + self.content[end : end + 1]
            if not _NAME_BYTES.isdisjoint(neighbours):
                continue
            for root in self._roots:
                node = root.descendant_for_byte_range(start, end)
                if node and node.byte_range == (start, end) and _NAME_NODE.search(node.type):
                    yield node

    def definitions(self, name: bytes) -> list[Definition]:
        """Those at the top level and in classes. Local ones concern no other file."""
        if name not in self._definitions:
            found = (self._definition(node, name) for node in self.occurrences(name))
            self._definitions[name] = [definition for definition in found if definition]
        return self._definitions[name]

    def _definition(self, node: Node, name: bytes) -> Definition | None:
        declaration, owner = declared_by(node)
        if declaration is None:
            return None
        for outer in ancestors(declaration):
            if is_function(outer) or outer.type == "object":
                return None
            if is_class(outer):
                owner = owner or class_name(outer)
                break
        receiver = declaration.child_by_field_name("receiver")
        if receiver and self.classes.receivers:
            owner = last_word(text_of(receiver).partition(b"[")[0])
        callable_node = callable_part(declaration)
        parameters = self._parameters(callable_node, owner) if callable_node else field_parameters(declaration)
        returns = _return_type(callable_node, declaration) if callable_node else b""
        return Definition(self, declaration, name, owner, is_class(declaration), parameters, returns)

    def _parameters(self, function: Node, owner: bytes | None) -> tuple[Parameter, ...]:
        lists = (
            child for child in function.children if child.type in ("function_value_parameters", "class_parameters")
        )
        listed = function.child_by_field_name("parameters") or next(lists, None)
        if listed is None and self.calls.inline_parameters:
            listed = function
        if listed is None:
            # `x => x` has one parameter, and no list.
            return (Parameter(b"", True, "plain", b""),) if function.child_by_field_name("parameter") else ()
        parameters = read_parameters(listed, self.calls)
        if not (self.classes.explicit_self and owner and parameters):
            return parameters
        is_static = text_of(function.prev_named_sibling).startswith(b"@staticmethod")
        return parameters if is_static or parameters[0].kind != "plain" else parameters[1:]

    def exports(self, definition: Definition) -> bool:
        """Whether another module may import it."""
        if not self.modules.explicit_exports or definition.owner:
            return True
        if any(outer.type == "export_statement" for outer in ancestors(definition.node)):
            return True
        listed = rb"(?:export\s+(?:type\s*)?\{|exports\s*=\s*\{?|exports\.\w+\s*=)[^}]*?\b%b\b"
        return bool(re.search(listed % re.escape(definition.name), self.live))

    def uses(self, name: bytes, rows: set[int]) -> Iterator[Use]:
        """Those on the lines `rows`, counted from 1."""
        for node in self.occurrences(name):
            if node.start_point.row + 1 not in rows:
                continue
            if binds(node) or field_of(node) == "key" or is_label(node):
                continue
            qualifier = self._qualifier(node)
            yield Use(node, name, qualifier, *self._call(node))
            # A constructor is also called without the class's name before the bracket: by `Name.new` or `super(...)`.
            call = node.parent
            if call and call.type == "call" and text_of(call.child_by_field_name("method")) == b"new":
                yield Use(node, name, qualifier, read_arguments(call.child_by_field_name("arguments")), call)
            for arguments in self._super_calls(node):
                yield Use(node, name, qualifier, arguments, None)

    def _super_calls(self, base: Node) -> Iterator[Arguments]:
        """If `base` names what a class extends, that class's calls of the base's constructor."""
        if not self.classes.super_calls:
            return
        subclass = next(filter(is_class, islice(ancestors(base), 4)), None)
        if subclass is None:
            return
        body = subclass.child_by_field_name("body")
        if body is None or base.end_byte > body.start_byte:
            return
        # Only the first name in the list is a class, and the others are interfaces.
        if re.search(rb"implements|,", self.content[subclass.start_byte : base.start_byte]):
            return
        for found in _SUPER_CALL.finditer(self.content, *body.byte_range):
            bracket = body.descendant_for_byte_range(found.end() - 1, found.end())
            if bracket and bracket.parent and class_around(bracket) == subclass:
                yield read_arguments(bracket.parent)

    def _qualifier(self, node: Node) -> tuple[bytes, ...] | None:
        before = self.content[max(0, node.start_byte - 120) : node.start_byte]
        if not self._ends_in_access(before.rpartition(b"\n")[2].rstrip()):
            return None if node.type in ("property_identifier", "field_identifier") else ()
        chain = _QUALIFIER.search(before)
        if chain is None or before[: chain.start()].rstrip().endswith((b".", b"->", b"::")):
            return None
        return tuple(re.findall(rb"\w+(?:\(\))?", chain[1]))

    def _ends_in_access(self, text: bytes) -> bool:
        """Whether a name after `text` is a member of what stands before it."""
        if text.endswith(b"->"):
            return self.classes.arrow_access
        return text.endswith((b".", b"::", b"\\")) and not text.endswith(b"..")

    def _call(self, node: Node) -> tuple[Arguments | None, Node | None]:
        """If the name is called: the arguments, and the node of the whole call."""
        parent = node.parent
        if parent and parent.type == "call" and field_of(node) == "method":
            return read_arguments(parent.child_by_field_name("arguments")), parent
        opening = _OPENS_CALL.match(self.content, node.end_byte)
        if opening is None:
            return None, None
        root = [node, *ancestors(node)][-1]
        bracket = root.descendant_for_byte_range(opening.end() - 1, opening.end())
        listed = bracket.parent if bracket else None
        if listed and listed.type == "token_tree":
            return self._arguments_in_macro(node, listed), None
        if listed is None or "argument" not in listed.type:
            return None, None
        block = self.calls.trailing_lambda and self.content[listed.end_byte : listed.end_byte + 2] == b" {"
        return read_arguments(listed, block=block), listed.parent

    def _arguments_in_macro(self, name: Node, listed: Node) -> Arguments | None:
        """A Rust macro's input is bare tokens, so it counts as a call only if no such input may declare the name."""
        if not any(outer.type == "macro_invocation" for outer in ancestors(listed)):
            return None
        for node in filter(is_in_macro, self.occurrences(text_of(name))):
            before = text_of(node.prev_sibling)
            looks_used = before in (b".", b"::") or _OPENS_CALL.match(self.content, node.end_byte)
            if before in _DECLARING_TOKENS or not looks_used:
                return None
        return read_token_arguments(listed)

    def stated_types(self, variable: Node) -> Iterator[list[bytes]]:
        """The names that the text around a variable gives as its type, or as what makes its value."""
        after = self.content[variable.end_byte : variable.end_byte + 160]
        before = self.content[max(0, variable.start_byte - 120) : variable.start_byte]
        stated = [_ANNOTATED.match(after), _ASSIGNED.match(after)]
        if self.calls.type_position == "after":
            stated.append(_TYPE_LAST.match(after))
        elif self.calls.type_position == "before":
            stated.append(_TYPE_FIRST.search(before))
        return (re.findall(rb"\w+", found[1].removesuffix(b".new")) for found in stated if found)

    def unbound_since(self, earlier: "Source") -> set[bytes]:
        """A quick test: names that lines of `earlier` may have bound or imported, and no line in their place does."""
        gone = _maybe_bound(earlier._line_set - self._line_set)
        new = _maybe_bound(self._line_set - earlier._line_set)
        return gone - new - KEYWORDS

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.split(b"\n")

    @cached_property
    def _line_set(self) -> set[bytes]:
        return set(self.lines)

    def local_binding(self, use: Node, name: bytes) -> Node | None:
        """The first place where a function around `use` binds the name."""
        scopes = [outer for outer in ancestors(use) if is_function(outer)]
        if not scopes:
            return None
        scope = scopes[-1]
        if (scope, name) not in self._bindings:
            start, end = scope.byte_range
            own = scope.child_by_field_name("name")
            inside = (node for node in self.occurrences(name) if start <= node.start_byte < end and node != own)
            # In JavaScript a method or field is reached only through its object, so it hides no other name.
            variables = (node for node in inside if node.type != "property_identifier")
            self._bindings[scope, name] = next(filter(binds, variables), None)
        return self._bindings[scope, name]


def _return_type(function: Node, declaration: Node) -> bytes:
    for field in ("return_type", "result", "returns", "type"):
        if stated := function.child_by_field_name(field) or declaration.child_by_field_name(field):
            return b" ".join(text_of(stated).lstrip(b": ").split())
    return b""


def _maybe_bound(lines: set[bytes]) -> set[bytes]:
    """The words of those parts of the lines that may bind or import a name."""
    text = b"\n" + b"\n".join(line[:500] for line in lines)
    return word_set(b" ".join(map(b"".join, _MAY_BIND.findall(text))))
