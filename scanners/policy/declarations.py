"""A file's public declarations, as `reverse_impact` reads them, by each language's idea of public."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.signatures import Parameter, plain_parameters
from merge_system.analysis.symbols.source import Source


class Shape(NamedTuple):
    """What a user of a declaration depends on. Its `repr` is part of a finding's id."""

    is_class: bool
    is_async: bool
    parameters: tuple[Parameter, ...] | None
    type: bytes

    def extends(self, old: "Shape") -> bool:
        """Whether the only news is optional parameters, so that every call still fits."""
        if self.parameters is None or old.parameters is None or self._replace(parameters=old.parameters) != old:
            return False
        added = [parameter for parameter in self.parameters if parameter not in old.parameters]
        kept = tuple(parameter for parameter in self.parameters if parameter in old.parameters)
        if kept != old.parameters or any(parameter.required for parameter in added):
            return False
        by_position = plain_parameters(old.parameters)
        return plain_parameters(self.parameters)[: len(by_position)] == by_position


Declarations = dict[str, dict[Shape, Definition]]


def public_declarations(source: Source, names: Iterable[bytes]) -> Declarations:
    """Those with one of `names`, by full name. Overloads share a name."""
    found: Declarations = defaultdict(dict)
    for name in sorted(names):
        for definition in filter(_is_public, source.definitions(name)):
            full_name = b".".join(filter(None, (definition.owner, name))).decode(errors="replace")
            found[full_name].setdefault(_shape(definition), definition)
    return dict(found)


def _shape(definition: Definition) -> Shape:
    parameters = definition.parameters
    if parameters and not definition.source.calls.by_name:
        parameters = tuple(parameter._replace(name=b"") for parameter in parameters)
    stated = definition.returns or definition.stated_type
    is_alias = "alias" in definition.flags
    if is_alias:
        stated = text_of(definition.node.child_by_field_name("type"))
    return Shape(
        definition.is_class and not is_alias,
        definition.is_async,
        parameters,
        b"".join(stated.split()).replace(b",)", b")"),
    )


def _is_public(definition: Definition) -> bool:
    """A member of a private class is private too."""
    owners = definition.source.definitions(definition.owner) if definition.owner else []
    classes = [owner for owner in owners if owner.is_class]
    return definition.is_public and (not classes or any(owner.is_public for owner in classes))
