"""Parameters, arguments, and whether the one fits the other."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

_WORD = re.compile(rb"\w+")
_MODIFIERS = {b"const", b"final", b"mut", b"readonly", b"public", b"private", b"protected", b"val", b"var", b"struct"}


class Parameter(NamedTuple):
    name: bytes
    required: bool
    kind: Literal["plain", "keyword", "rest", "keywords"]
    type: bytes


class Arguments(NamedTuple):
    """`spread` means that some are unpacked, and `block` that a lambda follows the brackets."""

    positional: int
    keywords: frozenset[bytes]
    spread: bool = False
    block: bool = False


def text_of(node: Node | None) -> bytes:
    return (node.text or b"") if node else b""


def _items(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith(("comment", "attribute_item"))]


def read_parameters(node: Node, language: str) -> tuple[Parameter, ...]:
    return tuple(_parameters(node, language))


def _parameters(node: Node, language: str) -> Iterator[Parameter]:
    keyword_only = rest_next = False
    for child in node.children:
        text, kind = text_of(child), child.type
        # Kotlin, Swift and C# put a parameter's modifier or default beside it.
        if text in (b"vararg", b"params"):
            rest_next = True
        elif text == b"*":
            keyword_only = True
        elif text == b"...":
            yield Parameter(b"", False, "rest", b"")
        elif (
            kind in ("self_parameter", "block_parameter", "type_parameters")
            or text == b"void"
            or text.startswith(b"this:")
        ):
            continue
        elif ("parameter" in kind and not kind.endswith("modifiers")) or (
            kind.endswith(("identifier", "pattern"))
            and (language in ("python", "javascript", "ruby") or node.type == "preproc_params")
        ):
            names = _names(child, language)
            declared = text.partition(b"=")[0].strip()
            type_text = b" ".join(
                word for word in re.findall(rb"\w+|[*&\[]", declared) if word not in (*names, *_MODIFIERS)
            )
            defaulted = (child.next_sibling is not None and child.next_sibling.type == "=") or any(
                part.type in ("=", "?") for part in child.children
            )
            optional = defaulted or (kind == "keyword_parameter" and child.child_by_field_name("value") is not None)
            for name in names:
                if text.startswith(b"**"):
                    yield Parameter(name, False, "keywords", type_text)
                elif (
                    rest_next
                    or b"..." in declared.partition(b"{")[0].partition(b"(")[0]
                    or (text[:1] == b"*" and language in ("python", "ruby"))
                ):
                    yield Parameter(name, False, "rest", type_text)
                    keyword_only, rest_next = language == "python", False
                else:
                    by_keyword = keyword_only or kind == "keyword_parameter"
                    yield Parameter(name, not optional, "keyword" if by_keyword else "plain", type_text)


def _names(parameter: Node, language: str) -> list[bytes]:
    if language == "go":
        return [text_of(name) for name in parameter.children_by_field_name("name")] or [b""]
    fields = ("external_name", "name", "pattern", "declarator", "left")
    named = next((found for field in fields if (found := parameter.child_by_field_name(field))), None)
    if named is None and language in ("c", "cpp"):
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
    return Arguments(tokens.count(b",") + (tokens[-1:] not in ([], [b","])), frozenset())


def misfit(arguments: Arguments, parameters: Sequence[Parameter], earlier: Sequence[Parameter] = ()) -> str:
    """Why the call does not fit, or nothing. With the `earlier` parameters, it names the one that is new."""
    kinds = {parameter.kind for parameter in parameters}
    slots = [p for p in parameters if p.kind == "plain" and p.name not in arguments.keywords]
    if "keywords" not in kinds and (unknown := arguments.keywords - {p.name for p in parameters}):
        return f"passes `{min(unknown).decode()}`, which is no longer a parameter"
    if arguments.positional > len(slots) and "rest" not in kinds:
        return f"passes {arguments.positional} by position, where {len(slots)} can be"
    unfilled = slots[arguments.positional : len(slots) - arguments.block]
    unfilled += [p for p in parameters if p.kind == "keyword" and p.name not in arguments.keywords]
    lacking = [] if arguments.spread else [p for p in unfilled if p.required]
    if lacking and earlier:
        lacking[:0] = [p for p in parameters if p.required and p.name not in (old.name for old in earlier)]
    return f"does not pass `{(lacking[0].name or lacking[0].type).decode()}`" if lacking else ""


def shifted(arguments: Arguments, old: Sequence[Parameter], new: Sequence[Parameter]) -> str:
    """The count still fits, but an argument now lands on another parameter."""
    before, after = ([p.name for p in parameters if p.kind == "plain"] for parameters in (old, new))
    for name, now in zip(before[: arguments.positional], after, strict=False):
        if name != now and name.strip(b"_") and now.strip(b"_") and (name in after or now in before):
            return f"passes `{name.decode()}` in the place of `{now.decode()}`"
    return ""
