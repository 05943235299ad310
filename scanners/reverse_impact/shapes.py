"""The shape of a function: what an override must repeat, and what a caller gets back."""

import re
from collections.abc import Sequence

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.inference import listed_types
from merge_system.analysis.symbols.signatures import Arguments, Parameter, misfit, plain_parameters
from merge_system.plugin import Severity

_SPELLINGS = {b"optional", b"union", b"none", b"typing", b"t"}


def type_words(text: bytes) -> list[bytes]:
    """Without package names and the ways of spelling one type."""
    return [word for word in re.findall(rb"(\w+)(?![\w.]|::)|(?<=\[)\]", text.lower()) if word not in _SPELLINGS]


def result_types(function: Definition) -> list[bytes]:
    """A type for each of its results."""
    return [text_of(found.node) for found in listed_types(function.source, function.result) if found]


def severity_of(*functions: Definition) -> Severity:
    """A decorated function may take other arguments than it declares."""
    return "warning" if any("decorated" in function.flags for function in functions) else "veto"


def shape(method: Definition) -> object:
    """Equal for two methods of which one can override the other."""
    parameters = method.parameters or ()
    rules = method.source.calls
    if not rules.typed:
        return len(parameters), method.is_async
    types = [parameter.type.split()[-1:] for parameter in parameters]
    results = result_types(method) if rules.multiple_results else []
    return types, [type_words(result) for result in results]


def keeps_old_shape(method: Definition, old: Definition, overloads: Sequence[Definition]) -> bool:
    """Whether `method`, which overrode `old`, fits none of the `overloads` that stand in its place."""
    if any(shape(overload) in (shape(old), shape(method)) for overload in overloads):
        return False
    new = overloads[0]
    if method.parameters is None or new.parameters is None:
        return False
    old_parameters = old.parameters or ()
    if method.source.calls.typed:
        has_old_count = len(method.parameters) == len(old_parameters) and len(old_parameters) != len(new.parameters)
        return has_old_count or shape(method) == shape(old)
    if method.is_async == old.is_async and new.is_async != old.is_async:
        return True
    took_old_calls = not misfit(_shortest_call(plain_parameters(old_parameters)), method.parameters)
    return took_old_calls and bool(misfit(_shortest_call(new.parameters), method.parameters))


def _shortest_call(parameters: Sequence[Parameter]) -> Arguments:
    required = [parameter for parameter in parameters if parameter.required]
    by_name = frozenset(parameter.name for parameter in required if parameter.kind == "keyword")
    return Arguments(len(plain_parameters(required)), by_name)
