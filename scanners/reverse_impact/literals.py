"""Literals and matches that named all that their type demanded, and no longer do."""

from collections.abc import Iterator

from tree_sitter import Node

from merge_system.analysis.symbols.captures import Form, text_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.hierarchy import required_fields
from merge_system.analysis.symbols.inference import Inference
from merge_system.analysis.symbols.lookup import definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use, given_keys, name_parts
from merge_system.text.diff import word_set
from merge_system.text.secrets import excerpt

from .file_pair import FilePair
from .misfit import Misfit


def check_literals(pair: FilePair, use: Use) -> Iterator[Misfit]:
    """Those whose type comes from the name that is used."""
    for literal in _typed_by(pair.source, use):
        lacking = _lacking_fields(pair.after, pair.source, literal)
        own = pair.own.forms.of(pair.own_node(literal.node), "literal") if lacking else None
        if own is None or _lacking_fields(pair.before, pair.own, own) != []:
            continue
        for field in lacking or ():
            pair.reached.add((field.source.path, use.name))
            yield Misfit(
                literal.node.start_point.row + 1, field.name, f"does not give {excerpt(field.name)}", None, field
            )


def _typed_by(source: Source, use: Use) -> Iterator[Form]:
    forms = source.forms
    expression = forms.wrapped(use.expression)
    if literal := forms.holder(expression, "type", "literal") or forms.holder(expression, "callee", "literal"):
        yield literal
        return
    for value in _values_given(source, use):
        literal = forms.of(value, "literal")
        if literal and not literal.part("type"):
            yield literal
            # The items of a list.
            yield from filter(None, (forms.of(item, "literal") for item in value.named_children))


def _values_given(source: Source, use: Use) -> list[Node]:
    """A call's arguments, or the values of the variable or the function in whose type the name stands."""
    if use.call and (arguments := use.call.part("arguments")):
        return arguments.named_children
    typed = next(source.forms.around(use.node, "variable", "function"), None)
    stated = typed.part("type") if typed else None
    if typed is None or stated is None or not stated.start_byte <= use.node.start_byte < stated.end_byte:
        return []
    if typed.kind == "variable":
        return typed.parts("value")
    returns = (source.forms.of(word.parent, "return") for word in source.tokens(b"return", *typed.node.byte_range))
    return [value for statement in returns if statement for value in statement.parts("value")]


def _lacking_fields(inference: Inference, source: Source, literal: Form) -> list[Definition] | None:
    """None where its type or its keys are not known."""
    keys = given_keys(source.forms, literal)
    classes = definitions_in(inference.class_of(inference.literal_type(source, literal)))
    # A React component's `defaultProps` fill in what an element leaves out.
    if keys is None or len(classes) != 1 or b"defaultProps" in classes[0].source.content:
        return None
    return [field for field in required_fields(inference.index, classes[0]) if field.name not in keys]


def check_match(pair: FilePair, use: Use) -> Iterator[Misfit]:
    """If the use names the enum in a label of a match that has no default: the enumerators that it now lacks."""
    match = next(pair.source.forms.around(use.node, "match"), None)
    if match is None or "open" in match.flags:
        return
    labels = match.parts("label")
    # Only where the enum is the whole subject, and not in a tuple or an option, do the labels tell what is covered.
    if not any(label.start_byte == use.expression.start_byte for label in labels):
        return
    own_use = pair.own_use(use)
    if own_use is None or name_parts(pair.source.forms, use.expression) is None:
        return
    named = word_set(b" ".join(map(text_of, labels)))
    old = _enumerators(pair.before, pair.own, own_use)
    if not old or not named.issuperset(member.name for member in old):
        return
    for member in _enumerators(pair.after, pair.source, use):
        if member.name not in named:
            yield Misfit(
                match.node.start_point.row + 1, member.name, f"has no case for {excerpt(member.name)}", None, member
            )


def _enumerators(inference: Inference, source: Source, use: Use) -> list[Definition]:
    enums = definitions_in(inference.index.named_type(source, use.expression))
    if len(enums) != 1 or not enums[0].is_class:
        return []
    return [member for member in enums[0].members if "enumerator" in member.flags and "optional" not in member.flags]
