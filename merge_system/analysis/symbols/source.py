"""What one file defines and uses, found by name on demand: no file is walked whole."""

import re
from collections.abc import Iterator, Set
from functools import cached_property
from string import ascii_letters, digits

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, Forms, text_of
from merge_system.analysis.symbols.declarations import Declared, class_name, declared_by, placement, scope_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.signatures import Arguments, read_arguments, read_token_arguments
from merge_system.analysis.symbols.uses import Use, key_use, read_use, with_call
from merge_system.syntax.comments import split_comments
from merge_system.syntax.import_reader import imports_in_scripts, read_imports, scripts_of
from merge_system.syntax.imports import Import
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.language import Language
from merge_system.syntax.languages import languages
from merge_system.syntax.symbol_rules import Symbols
from merge_system.syntax.tree import Node as SyntaxNode
from merge_system.syntax.tree import parse
from merge_system.text.diff import word_set

_NAME_BYTES = frozenset(f"{ascii_letters}{digits}_$".encode())
_NAME_NODE = re.compile(r"identifier|^(?:name|constant|word|constructor|init)$|_name$|_pattern$")
_MAY_BIND = re.compile(
    rb"\n[ \t]*+(?:((?:import|from|use|pub use|using)\b.*|"
    rb"(?:\w+ )?\"[^\"\n]+\"\r?$|(?:type )?\w+(?: as \w+)?,\r?$|\w+: .*,\r?$)"
    rb"|((?:\w+ )*?(?:def|fn|func|function|fun|class|for|with|var)\b.*)"
    rb"|([^=\n(.]*+)=(?!=)|((?:[\w:<>]++[ *&]++)++\w++)[;,)])",
    re.MULTILINE,
)
_OWN_FIELD = (b"self.", b"this.", b"cls.")
_DECLARING_TOKENS = (b"fn", b"function", b"struct", b"$", b"#")
_SUPER_CALL = re.compile(rb"(?:\bsuper|: *base) *\(")


class Source:
    def __init__(self, path: str, content: bytes, language: Language) -> None:
        self.path, self.content = path, content
        self.language = language
        self.symbols = language.symbols or Symbols(language.name)
        self.modules, self.classes, self.calls = self.symbols.modules, self.symbols.classes, self.symbols.calls
        self._occurrences: dict[bytes, list[Node]] = {}
        self._definitions: dict[bytes, list[Definition]] = {}
        self._locals: dict[tuple[Node, bytes], list[tuple[Declared, Node]]] = {}

    @cached_property
    def forms(self) -> Forms:
        """By the queries of its language, or of the scripts that it embeds."""
        embedded = (languages()[name] for name in self.language.embedded.values())
        return Forms(next((language for language in embedded if language.symbols), self.language), self._roots)

    @cached_property
    def live(self) -> bytes:
        return split_comments(self.path, self.content)[0]

    @cached_property
    def _roots(self) -> list[Node]:
        """The file's tree, or the trees of the scripts that it embeds."""
        trees = self._scripts if self.language.embedded else [parse(self.language, self.content)]
        return [tree.raw for tree in trees if isinstance(tree.raw, Node)]

    @cached_property
    def _scripts(self) -> list[SyntaxNode]:
        return scripts_of(self.language, self.content)

    @cached_property
    def imports(self) -> list[Import]:
        """May raise `BeyondLimits`."""
        if self.language.embedded:
            return imports_in_scripts(self._scripts, self.content)
        return read_imports(self.language, self.content)

    def occurrences(self, name: bytes) -> list[Node]:
        """The name as code, not in a comment or a string. May raise `BeyondLimits`."""
        if name not in self._occurrences:
            self._occurrences[name] = [node for node in self.tokens(name) if _NAME_NODE.search(node.type)]
        return self._occurrences[name]

    def tokens(self, name: bytes, first: int = 0, last: int | None = None) -> Iterator[Node]:
        """The nodes that are this word, whether a name or a keyword, between those offsets."""
        for start in self._offsets_of(name, first, last):
            yield from self._tokens_at(start, name)

    def _offsets_of(self, word: bytes, first: int = 0, last: int | None = None) -> Iterator[int]:
        """Where it stands as a whole word, in code or not."""
        content = self.content
        end = first
        while word and (start := content.find(word, end, last)) >= 0:
            end = start + len(word)
            is_continued = end < len(content) and content[end] in _NAME_BYTES
            if not is_continued and (start == 0 or content[start - 1] not in _NAME_BYTES):
                yield start

    def _tokens_at(self, start: int, word: bytes) -> Iterator[Node]:
        span = (start, start + len(word))
        for root in self._roots:
            node = root.descendant_for_byte_range(*span)
            if node and node.byte_range == span:
                yield node

    def _names_at(self, start: int, name: bytes) -> Iterator[Node]:
        return (node for node in self._tokens_at(start, name) if _NAME_NODE.search(node.type))

    def node_at(self, start: int, like: Node) -> Node | None:
        """The node that starts there, and has the type of `like`. On one line, it must have its text too."""
        is_multiline = like.end_point.row > like.start_point.row
        first = self.token_at(start)
        for node in (first, *self.forms.ancestors(first)) if first else ():
            if node.start_byte != start:
                break
            if node.type == like.type and (is_multiline or node.text == like.text):
                return node
        return None

    def token_at(self, offset: int) -> Node | None:
        for root in self._roots:
            if root.start_byte <= offset < root.end_byte:
                return root.descendant_for_byte_range(offset, offset + 1)
        return None

    def definitions(self, name: bytes) -> list[Definition]:
        """Those at the top level and in classes. Local ones concern no other file."""
        if name not in self._definitions:
            found = (self._definition(node, name) for node in self._outside_function_bodies(name))
            self._definitions[name] = [definition for definition in found if definition]
        return self._definitions[name]

    def _outside_function_bodies(self, name: bytes) -> Iterator[Node]:
        """Most occurrences are uses in the bodies of functions, where only `self.name = value` defines anything."""
        end_of_body = 0
        for start in self._offsets_of(name):
            if self.content.endswith(_OWN_FIELD, 0, start):
                yield from self._names_at(start, name)
                continue
            for node in self._names_at(start, name) if start >= end_of_body else ():
                if function := self._function_with_body_around(node):
                    end_of_body = function.end_byte
                else:
                    yield node

    def _definition(self, node: Node, name: bytes) -> Definition | None:
        declared = declared_by(self.forms, node)
        # An `impl` block or an extension adds to a class that is defined elsewhere.
        if declared is None or "extension" in declared.form.flags:
            return None
        place = placement(self.forms, declared)
        return Definition(self, declared, name, place.owner) if place else None

    def _function_with_body_around(self, node: Node) -> Node | None:
        """The outermost function around the node, if the node is in its body."""
        for outer in self.forms.inward(node):
            if function := self.forms.of(outer, "function"):
                body = function.part("body")
                return outer if body is not None and body.start_byte <= node.start_byte else None
        return None

    def class_from(self, form: Form) -> Definition:
        """Also for a class without a name, and for an extension."""
        name = class_name(self.forms, form)
        return Definition(self, Declared(form.part("name") or form.node, (form,)), name, None)

    def class_around(self, node: Node) -> Definition | None:
        """The innermost."""
        form = next(self.forms.around(node, "class"), None)
        return self.class_from(form) if form else None

    def is_guarded(self, node: Node) -> bool:
        """Whether the code around the name first tests that it exists."""
        guards = self.forms.around(node, "guard")
        return any(text_of(node) in word_set(text_of(guard.part("condition"))) for guard in guards)

    def function_around(self, node: Node) -> Form | None:
        """The innermost."""
        return next(self.forms.around(node, "function"), None)

    def exports(self, definition: Definition) -> bool:
        """Whether another module may import it."""
        if not self.modules.explicit_exports or definition.owner:
            return True
        if any(outer.type == "export_statement" for outer in self.forms.ancestors(definition.node)):
            return True
        listed = rb"(?:export\s+(?:type\s*)?\{|exports\s*=\s*\{?|exports\.\w+\s*=)[^}]*?\b%b\b"
        return bool(re.search(listed % re.escape(definition.name), self.live))

    def uses(self, name: bytes, rows: Set[int]) -> Iterator[Use]:
        """Those on the lines `rows`, counted from 1."""
        row, counted = 1, 0
        for start in self._offsets_of(name):
            row += self.content.count(b"\n", counted, start)
            counted = start
            for node in self._names_at(start, name) if row in rows else ():
                yield from self.uses_at(node)

    def uses_at(self, node: Node) -> Iterator[Use]:
        """One name may be two uses: `a` in the literal `{ a }` is a key, and a variable too."""
        key = self.forms.holder(node, "name", "key")
        if key and (use := key_use(self.forms, key)):
            yield use
        if key and "shorthand" not in key.flags:
            return
        declared = declared_by(self.forms, node)
        if declared and "extension" not in declared.form.flags:
            return
        use = self.reference(node)
        yield use
        # A constructor is also called without the class's name before the bracket, by `super(...)`.
        for arguments in self._super_calls(node):
            yield use._replace(arguments=arguments, call=None)

    def reference(self, name: Node) -> Use:
        use = read_use(self.forms, name)
        if self.is_in_macro(name):
            return use._replace(arguments=self._arguments_in_macro(name))
        return with_call(self.forms, use, trailing_lambda=self.calls.trailing_lambda, content=self.content)

    def subclass_of(self, base: Node) -> Definition | None:
        """If the name stands in a class's list of bases, that class."""
        expression = self.forms.wrapped(read_use(self.forms, base).expression)
        form = self.forms.holder(expression, "base", "class")
        return self.class_from(form) if form else None

    def _super_calls(self, base: Node) -> Iterator[Arguments]:
        """If `base` names what a class extends, that class's calls of the base's constructor."""
        subclass = self.subclass_of(base) if self.classes.super_calls else None
        body = subclass.form.part("body") if subclass else None
        if subclass is None or body is None:
            return
        # Only the first name in the list is a class, and the others are interfaces.
        if re.search(rb"implements|,", self.content[subclass.node.start_byte : base.start_byte]):
            return
        for found in _SUPER_CALL.finditer(self.content, *body.byte_range):
            bracket = body.descendant_for_byte_range(found.end() - 1, found.end())
            if bracket is None or bracket.type != "(":
                continue
            if next(self.forms.around(bracket, "class")).node == subclass.node:
                yield read_arguments(bracket.parent)

    def is_in_macro(self, node: Node) -> bool:
        """Whether it is one of the unparsed tokens that a macro is given."""
        return self.forms.of(next(self.forms.ancestors(node), None), "tokens") is not None

    def _arguments_in_macro(self, name: Node) -> Arguments | None:
        """A Rust macro's input is bare tokens, so it counts as a call only if no such input may declare the name."""
        listed = name.next_sibling
        if listed is None or not text_of(listed).startswith(b"("):
            return None
        if not any(outer.type == "macro_invocation" for outer in self.forms.ancestors(listed)):
            return None
        for node in filter(self.is_in_macro, self.occurrences(text_of(name))):
            before = text_of(node.prev_sibling)
            looks_used = before in (b".", b"::") or self.content.startswith(b"(", node.end_byte)
            if before in _DECLARING_TOKENS or not looks_used:
                return None
        return read_token_arguments(listed)

    def unbound_since(self, earlier: "Source") -> set[bytes]:
        """A quick test: names that lines of `earlier` may have bound or imported, and no line in their place does."""
        return self.rebound_since(earlier) - _maybe_bound(self.lines_not_in(earlier))

    def lines_not_in(self, other: "Source") -> set[bytes]:
        return self._line_set - other._line_set

    def has_line(self, line: bytes) -> bool:
        return line in self._line_set

    def rebound_since(self, earlier: "Source") -> set[bytes]:
        """A quick test: names that lines of `earlier` may have bound or imported, and those lines are gone."""
        return _maybe_bound(earlier.lines_not_in(self)) - KEYWORDS

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.split(b"\n")

    @cached_property
    def _line_set(self) -> set[bytes]:
        return set(self.lines)

    def local_bindings(self, use: Node) -> list[Declared]:
        """The declarations in functions that may give the name its meaning there, in the order of the text."""
        outer_scopes = list(self.forms.around(use, "function", "locals"))
        if not outer_scopes:
            return []
        visible = []
        for declared, scope in self.locals_in(outer_scopes[-1].node, text_of(use)):
            if not scope.start_byte <= use.start_byte < scope.end_byte:
                continue
            # In `x := f(x)`, the argument is another `x`.
            if "block" in declared.form.flags and use.start_byte < declared.form.node.end_byte:
                continue
            visible.append(declared)
        return visible

    def locals_in(self, function: Node, name: bytes) -> list[tuple[Declared, Node]]:
        """The local declarations of the name, each with its scope."""
        if (function, name) not in self._locals:
            found = self._locals[function, name] = []
            for node in self.occurrences_in(function, name):
                declared = declared_by(self.forms, node)
                if declared and (scope := scope_of(self.forms, declared)):
                    found.append((declared, scope))
        return self._locals[function, name]

    def occurrences_in(self, scope: Node, name: bytes) -> list[Node]:
        return [node for node in self.tokens(name, *scope.byte_range) if _NAME_NODE.search(node.type)]


def _maybe_bound(lines: set[bytes]) -> set[bytes]:
    """The words of those parts of the lines that may bind or import a name."""
    text = b"\n" + b"\n".join(line[:500] for line in lines)
    return word_set(b" ".join(map(b"".join, _MAY_BIND.findall(text))))
