"""Parameters, arguments, and whether the one fits the other."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from merge_system.analysis.symbols.captures import text_of
from merge_system.syntax.symbol_rules import Calls

_WORD = re.compile(rb"\w+")
_MODIFIERS = {b"const", b"final", b"mut", b"readonly", b"public", b"private", b"protected", b"val", b"var", b"struct"}


ParameterKind = Literal["plain", "keyword", "rest", "keywords"]
"""`keyword` can be passed only by name. `rest` collects the remaining arguments, and `keywords` the named ones."""


class Parameter(NamedTuple):
    name: bytes
    required: bool
    kind: ParameterKind
    type: bytes


class Arguments(NamedTuple):
    """`spread` means that some are unpacked, and `block` that a lambda follows the brackets."""

    positional: int
    keywords: frozenset[bytes]
    spread: bool = False
    block: bool = False


def first_field(node: Node, *fields: str) -> Node | None:
    """The child under the first of these field names that the node has."""
    for field in fields:
        if child := node.child_by_field_name(field):
            return child
    return None


def _items(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith(("comment", "attribute_item"))]


def read_parameters(node: Node, rules: Calls) -> tuple[Parameter, ...]:
    """`node` holds the list of parameters."""
    parameters = []
    keyword_only = False
    rest_is_next = False
    for child in node.children:
        text = text_of(child)
        if text in (b"vararg", b"params"):
            # Kotlin and C# put this modifier beside the parameter, and not within it.
            rest_is_next = True
        elif text == b"*":
            keyword_only = True
        elif text == b"...":
            parameters.append(Parameter(b"", False, "rest", b""))
        elif _is_parameter(child, node, rules):
            for parameter in _declared_parameters(child, rules):
                if parameter.kind == "keywords":
                    parameters.append(parameter)
                elif rest_is_next or parameter.kind == "rest":
                    parameters.append(parameter._replace(required=False, kind="rest"))
                    keyword_only = rules.keywords_after_rest
                    rest_is_next = False
                else:
                    parameters.append(parameter._replace(kind="keyword") if keyword_only else parameter)
    return tuple(parameters)


def _is_parameter(node: Node, listed: Node, rules: Calls) -> bool:
    """Whether a call passes an argument for it within its brackets."""
    kind, text = node.type, text_of(node)
    if kind in ("self_parameter", "block_parameter", "type_parameters") or text == b"void" or text.startswith(b"this:"):
        return False
    if "parameter" in kind and not kind.endswith("modifiers"):
        return True
    return kind.endswith(("identifier", "pattern")) and (rules.bare_parameters or listed.type == "preproc_params")


def _declared_parameters(node: Node, rules: Calls) -> list[Parameter]:
    """What one node declares, regardless of its siblings."""
    names = _names(node, rules)
    declared = text_of(node).partition(b"=")[0].strip()
    words = re.findall(rb"\w+|[*&\[]", declared)
    type_text = b" ".join(word for word in words if word not in names and word not in _MODIFIERS)
    kind = _kind(node, declared, rules)
    required = kind in ("plain", "keyword") and not _has_default(node)
    return [Parameter(name, required, kind, type_text) for name in names]


def _kind(parameter: Node, declared: bytes, rules: Calls) -> ParameterKind:
    """`declared` is its text without a default value."""
    if declared.startswith(b"**"):
        return "keywords"
    if b"..." in declared.partition(b"{")[0].partition(b"(")[0]:
        return "rest"
    if declared.startswith(b"*") and rules.star_collects:
        return "rest"
    return "keyword" if parameter.type == "keyword_parameter" else "plain"


def _has_default(parameter: Node) -> bool:
    # Kotlin and Swift put the default beside the parameter, and not within it.
    if parameter.next_sibling and parameter.next_sibling.type == "=":
        return True
    if any(part.type in ("=", "?") for part in parameter.children):
        return True
    return parameter.type == "keyword_parameter" and parameter.child_by_field_name("value") is not None


def _names(parameter: Node, rules: Calls) -> list[bytes]:
    """One empty name for a parameter that has none."""
    if rules.grouped_parameters:
        return [text_of(name) for name in parameter.children_by_field_name("name")] or [b""]
    named = first_field(parameter, "external_name", "name", "pattern", "declarator", "left")
    if named is None and rules.unnamed_parameters:
        return [b""]
    words = [word for word in _WORD.findall(text_of(named or parameter)) if word not in _MODIFIERS]
    return words[:1] or [b""]


def read_arguments(node: Node | None, *, block: bool = False) -> Arguments:
    positional, keywords, spread = 0, set(), False
    for item in _items(node) if node else ():
        text = text_of(item)
        label = re.match(rb"(\w+)\s*(?:=(?![=>])|:(?!:))", text)
        if "splat" in item.type or "spread" in item.type or item.type == "variadic_argument" or text.startswith(b"..."):
            spread = True
        elif label and item.type in ("keyword_argument", "pair", "value_argument", "argument"):
            keywords.add(label[1])
        elif item.type != "block_argument":
            positional += 1
    return Arguments(positional, frozenset(keywords), spread, block)


def read_token_arguments(node: Node) -> Arguments | None:
    """From unparsed tokens. None where a comma may belong to a closure or a generic, or the list may be a pattern."""
    tokens = [text_of(child) for child in node.children[1:-1] if not child.type.endswith("comment")]
    if not {b"|", b"<", b"$", b":", b".."}.isdisjoint(tokens):
        return None
    positional = tokens.count(b",")
    if tokens and tokens[-1] != b",":
        positional += 1
    return Arguments(positional, frozenset())


def misfit(arguments: Arguments, parameters: Sequence[Parameter], earlier: Sequence[Parameter] = ()) -> str:
    """Why the call does not fit, or nothing. With the `earlier` parameters, it names the one that is new."""
    kinds = {parameter.kind for parameter in parameters}
    unknown = arguments.keywords - {parameter.name for parameter in parameters}
    if unknown and "keywords" not in kinds:
        return f"passes `{min(unknown).decode()}`, which is no longer a parameter"
    slots = _not_named(arguments, parameters, "plain")
    if arguments.positional > len(slots) and "rest" not in kinds:
        return f"passes {arguments.positional} by position, where {len(slots)} can be"
    if arguments.spread:
        return ""
    if arguments.block:
        slots = slots[:-1]
    unfilled = slots[arguments.positional :] + _not_named(arguments, parameters, "keyword")
    lacking = [parameter for parameter in unfilled if parameter.required]
    if not lacking:
        return ""
    blamed = (_newly_required(parameters, earlier) or lacking)[0]
    return f"does not pass `{(blamed.name or blamed.type).decode()}`"


def _not_named(arguments: Arguments, parameters: Sequence[Parameter], kind: ParameterKind) -> list[Parameter]:
    """The parameters of this kind that the call does not pass by name."""
    return [
        parameter for parameter in parameters if parameter.kind == kind and parameter.name not in arguments.keywords
    ]


def _newly_required(parameters: Sequence[Parameter], earlier: Sequence[Parameter]) -> list[Parameter]:
    if not earlier:
        return []
    old_names = {parameter.name for parameter in earlier}
    return [parameter for parameter in parameters if parameter.required and parameter.name not in old_names]


def plain_parameters(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Those that take one argument by position."""
    return [parameter for parameter in parameters if parameter.kind == "plain"]


def shifted(arguments: Arguments, old: Sequence[Parameter], new: Sequence[Parameter]) -> str:
    """The count still fits, but an argument now lands on another parameter."""
    before = [parameter.name for parameter in plain_parameters(old)]
    after = [parameter.name for parameter in plain_parameters(new)]
    for name, now in zip(before[: arguments.positional], after, strict=False):
        if name == now or not name.strip(b"_") or not now.strip(b"_"):
            continue
        # If neither name is in the other list, the parameter was only renamed.
        if name in after or now in before:
            return f"passes `{name.decode()}` in the place of `{now.decode()}`"
    return ""
