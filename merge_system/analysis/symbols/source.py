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
    class_name,
    declared_by,
    field_of,
    field_parameters,
    is_class,
    is_function,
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
_GO_TYPED = re.compile(rb"[ \t]+\*?([A-Za-z_][\w.]*)")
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
        body = self.node.child_by_field_name("body") or next(
            (c for c in self.node.children if c.type.endswith("body")), None
        )
        return self.source.content[self.node.start_byte : body.start_byte if body else self.node.end_byte].strip()

    @property
    def is_async(self) -> bool:
        return self.parameters is not None and bool(re.match(rb"[^({]*\b(?:async|suspend)\b", self.header))

    @property
    def interface(self) -> object:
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
            kinds = re.compile(r"super|base_|heritage|extends|interface|inherit|delegation|^argument_list$|bounds")
            listed = b" ".join(
                text_of(c) for c in node.named_children if kinds.search(c.type) and not c.type.endswith("body")
            )
            listed += b" " + b" ".join(
                re.findall(rb"(?m)^\s*(?:include|extend|use) ([A-Z][\w:]*);?\s*$", text_of(node))
            )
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
        self._language = language
        self.language = {"tsx": "typescript", "vue": "typescript"}.get(language.name, language.name)
        self._occurrences: dict[bytes, list[Node]] = {}
        self._definitions: dict[bytes, list[Definition]] = {}
        self._bindings: dict[tuple[Node, bytes], Node | None] = {}

    @cached_property
    def live(self) -> bytes:
        return split_comments(self.path, self.content)[0]

    @cached_property
    def _roots(self) -> list[Node]:
        root = parse(self._language, self.content)
        scripts = (
            [node for child in root.children if child.kind == "script_element" for node in child.children]
            if self._language.embedded
            else [root]
        )
        return [node.raw for node in scripts if isinstance(node.raw, Node) and node.language.name != "vue"]

    def occurrences(self, name: bytes) -> list[Node]:
        """The name as code, not in a comment or a string. May raise `BeyondLimits`."""
        if name not in self._occurrences:
            found: list[Node] = []
            end = 0
            while name and (start := self.content.find(name, end)) >= 0:
                end = start + len(name)
                if not _NAME_BYTES.isdisjoint(self.content[max(0, start - 1) : start] + self.content[end : end + 1]):
                    continue
                nodes = (root.descendant_for_byte_range(start, end) for root in self._roots)
                found += (
                    node for node in nodes if node and node.byte_range == (start, end) and _NAME_NODE.search(node.type)
                )
            self._occurrences[name] = found
        return self._occurrences[name]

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
        if receiver and self.language == "go":
            owner = last_word(text_of(receiver).partition(b"[")[0])
        callable_node = callable_part(declaration)
        parameters = self._parameters(callable_node, owner) if callable_node else field_parameters(declaration)
        fields = ("return_type", "result", "returns", "type")
        holders = (callable_node, declaration) if callable_node else ()
        returned = next((n for field in fields for holder in holders if (n := holder.child_by_field_name(field))), None)
        returns = b" ".join(text_of(returned).lstrip(b": ").split())
        return Definition(self, declaration, name, owner, is_class(declaration), parameters, returns)

    def _parameters(self, node: Node, owner: bytes | None) -> tuple[Parameter, ...]:
        lists = (c for c in node.children if c.type in ("function_value_parameters", "class_parameters"))
        listed = (
            node.child_by_field_name("parameters") or next(lists, None) or (node if self.language == "swift" else None)
        )
        if listed is None:
            return (Parameter(b"", True, "plain", b""),) if node.child_by_field_name("parameter") else ()
        parameters = read_parameters(listed, self.language)
        bound = (
            self.language == "python" and owner and not text_of(node.prev_named_sibling).startswith(b"@staticmethod")
        )
        return parameters[1:] if bound and parameters and parameters[0].kind == "plain" else parameters

    def exports(self, definition: Definition) -> bool:
        """Whether another module may import it. Only JavaScript hides what it does not export."""
        if self.language not in ("javascript", "typescript") or definition.owner:
            return True
        listed = rb"(?:export\s+(?:type\s*)?\{|exports\s*=\s*\{?|exports\.\w+\s*=)[^}]*?\b%b\b" % re.escape(
            definition.name
        )
        return any(outer.type == "export_statement" for outer in ancestors(definition.node)) or bool(
            re.search(listed, self.live)
        )

    def uses(self, name: bytes, rows: set[int]) -> Iterator[Use]:
        for node in self.occurrences(name):
            if node.start_point.row + 1 in rows and not binds(node) and field_of(node) != "key" and not is_label(node):
                yield Use(node, name, self._qualifier(node), *self._call(node))
                yield from self._constructions(node, name)

    def _constructions(self, node: Node, name: bytes) -> Iterator[Use]:
        """Calls of a class's constructor that do not put its name before the bracket: `Name.new`, and `super(...)`."""
        parent = node.parent
        if parent and parent.type == "call" and text_of(parent.child_by_field_name("method")) == b"new":
            yield Use(
                node, name, self._qualifier(node), read_arguments(parent.child_by_field_name("arguments")), parent
            )
        heir = next(filter(is_class, islice(ancestors(node), 4)), None)
        body = (
            heir.child_by_field_name("body")
            if heir and self.language in ("java", "javascript", "typescript", "c_sharp")
            else None
        )
        if (
            body
            and node.end_byte <= body.start_byte
            and not re.search(rb"implements|,", self.content[heir.start_byte : node.start_byte] if heir else b"")
        ):
            for found in _SUPER_CALL.finditer(self.content, *body.byte_range):
                bracket = body.descendant_for_byte_range(found.end() - 1, found.end())
                if bracket and bracket.parent and next(filter(is_class, ancestors(bracket))) == heir:
                    yield Use(node, name, self._qualifier(node), read_arguments(bracket.parent), None)

    def _qualifier(self, node: Node) -> tuple[bytes, ...] | None:
        before = self.content[max(0, node.start_byte - 120) : node.start_byte]
        line = before.rpartition(b"\n")[2].rstrip()
        if (
            not line.endswith((b".", b"::", b"->", b"\\"))
            or line.endswith(b"..")
            or (line.endswith(b"->") and self.language not in ("c", "cpp", "php"))
        ):
            return None if node.type in ("property_identifier", "field_identifier") else ()
        chain = _QUALIFIER.search(before)
        if chain is None or before[: chain.start()].rstrip().endswith((b".", b"->", b"::")):
            return None
        return tuple(re.findall(rb"\w+(?:\(\))?", chain[1]))

    def _call(self, node: Node) -> tuple[Arguments | None, Node | None]:
        parent = node.parent
        if parent and parent.type == "call" and field_of(node) == "method":
            return read_arguments(parent.child_by_field_name("arguments")), parent
        opening = _OPENS_CALL.match(self.content, node.end_byte)
        root = [node, *ancestors(node)][-1]
        bracket = root.descendant_for_byte_range(opening.end() - 1, opening.end()) if opening else None
        listed = bracket.parent if bracket else None
        if listed and listed.type == "token_tree":
            return self._arguments_in_macro(node, listed), None
        if listed is None or "argument" not in listed.type:
            return None, None
        block = self.language in ("kotlin", "swift") and self.content[listed.end_byte : listed.end_byte + 2] == b" {"
        return read_arguments(listed, block=block), listed.parent

    def _arguments_in_macro(self, name: Node, listed: Node) -> Arguments | None:
        """A Rust macro's input is bare tokens, so it counts as a call only if no such input may declare the name."""
        in_macros = (n for n in self.occurrences(text_of(name)) if n.parent and n.parent.type == "token_tree")
        declared = any(
            text_of(node.prev_sibling) in _DECLARING_TOKENS
            or not (_OPENS_CALL.match(self.content, node.end_byte) or text_of(node.prev_sibling) in (b".", b"::"))
            for node in in_macros
        )
        invoked = any(outer.type == "macro_invocation" for outer in ancestors(listed))
        return read_token_arguments(listed) if invoked and not declared else None

    def stated_types(self, variable: Node) -> Iterator[list[bytes]]:
        """The names that the text around a variable gives as its type, or as what makes its value."""
        after = self.content[variable.end_byte : variable.end_byte + 160]
        before = self.content[max(0, variable.start_byte - 120) : variable.start_byte]
        stated = [_ANNOTATED.match(after), _ASSIGNED.match(after)]
        if self.language == "go":
            stated.append(_GO_TYPED.match(after))
        elif self.language in ("java", "c_sharp", "c", "cpp", "php"):
            stated.append(_TYPE_FIRST.search(before))
        return (re.findall(rb"\w+", found[1].removesuffix(b".new")) for found in stated if found)

    def unbound_since(self, earlier: "Source") -> set[bytes]:
        """A quick test: names that lines of `earlier` may have bound or imported, and no line in their place does."""
        gone, new = (
            b"\n".join(line[:500] for line in lines)
            for lines in (earlier._line_set - self._line_set, self._line_set - earlier._line_set)
        )
        bound = [word_set(b" ".join(map(b"".join, _MAY_BIND.findall(b"\n" + text)))) for text in (gone, new)]
        return bound[0] - bound[1] - KEYWORDS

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
