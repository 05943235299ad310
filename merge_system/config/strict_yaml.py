"""Strict reading of the YAML that people write: every error names its line."""

import difflib
import math
from collections.abc import Collection
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect

from merge_system.errors import InvalidDocument

MAX_BYTES = 64 * 2**20
_MAX_VALUES = 2_000_000
_MAX_DEPTH = 50
_NULL = "tag:yaml.org,2002:null"
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Model = TypeVar("Model")


def load(source: bytes, model: type[Model], name: str) -> Model:
    """Keys and fixed words may be in any letter case. Text is never guessed to be a number or a flag."""
    if len(source) > MAX_BYTES:
        raise InvalidDocument(f"{name} is larger than {MAX_BYTES // 2**20} MiB.")
    try:
        _check_events(source, name)
        root = yaml.compose(source, Loader=yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise InvalidDocument(f"{name} is not valid UTF-8 YAML: {_explain(error, source)}") from error
    if root is None or root.tag == _NULL:
        root = yaml.MappingNode("", [], yaml.Mark(name, 0, 0, 0, None, 0))
    result: Model = _YamlReader(name).read(root, inspect.type_info(model))  # type: ignore[assignment]
    return result


def load_untyped(source: bytes, name: str) -> list[Any]:
    """Each document of a file that a tool wrote, as dicts, lists and strings."""
    try:
        _check_events(source, name)
        return list(yaml.load_all(source, Loader=yaml.CBaseLoader))
    except yaml.YAMLError as error:
        raise InvalidDocument(f"{name} is not valid UTF-8 YAML: {_explain(error, source)}") from error


def _explain(error: yaml.YAMLError, source: bytes) -> str:
    """The problem and its line. The line is quoted with `repr`, which shows tabs and no-break spaces."""
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return str(error).partition("\n")[0]
    number = error.problem_mark.line
    shown = [line[:80] for line in source.decode(errors="replace").split("\n")[max(0, number - 1) : number + 1]]
    said = f"line {number + 1}: {error.problem}, near {' and '.join(map(repr, shown))}"
    if any("/[" in line or "]/" in line for line in shown):
        said += ". Put a path that holds brackets in quotes."
    return said


def _check_events(source: bytes, name: str) -> None:
    """Refuse deep nesting, which overflows libyaml's stack, and a bare `!word`, which it drops as a tag."""
    depth = 0
    for event in yaml.parse(source, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _MAX_DEPTH:
            raise InvalidDocument(f"{name} is nested more than {_MAX_DEPTH} levels deep.")
        if (tag := getattr(event, "tag", None)) and tag.startswith("!") and event.start_mark:
            where = f"{name}, line {event.start_mark.line + 1}"
            raise InvalidDocument(f"{where}: YAML takes '{tag}' for a tag. Put the value in quotes.")


def nearest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word, choices, n=1, cutoff=0.5)
    return f"Did you mean '{close[0]}'?" if close else f"Expected one of: {', '.join(choices)}."


def _alternative_for(node: yaml.Node, union: inspect.UnionType) -> inspect.Type:
    """Some settings are either one value or a section."""
    is_section = isinstance(node, yaml.MappingNode)
    for kind in union.types:
        if isinstance(kind, inspect.StructType) == is_section and not isinstance(kind, inspect.NoneType):
            return kind
    return union.types[0]


class _YamlReader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._values = 0
        self._keys: list[str] = []

    def _fault(self, node: yaml.Node, problem: str) -> InvalidDocument:
        return InvalidDocument(f"{self._name}, line {node.start_mark.line + 1}: {problem}")

    def read(self, node: yaml.Node, kind: inspect.Type) -> object:
        self._values += 1
        if self._values > _MAX_VALUES:
            raise self._fault(node, f"more than {_MAX_VALUES:,} values, with aliases expanded.")
        match kind:
            case inspect.UnionType():
                return self.read(node, _alternative_for(node, kind))
            case inspect.AnyType():
                return None
            case inspect.StructType():
                return self._read_struct(node, kind)
            case inspect.VarTupleType():
                items = node.value if isinstance(node, yaml.SequenceNode) else [node]
                if empty := next((item for item in items if item.value == "" and item.tag == _NULL), None):
                    raise self._fault(empty, "this item is empty. Remove it, or put it in quotes if it starts with #.")
                return tuple(self.read(item, kind.item_type) for item in items)
        if not isinstance(node, yaml.ScalarNode):
            raise self._fault(node, "expected a single value. Put it in quotes if it holds `: ` or brackets.")
        return self._read_scalar(node, kind)

    def _read_scalar(self, node: yaml.ScalarNode, kind: inspect.Type) -> object:
        word = node.value.strip().lower()
        if isinstance(kind, inspect.LiteralType | inspect.BoolType):
            choices = _TRUTH if isinstance(kind, inspect.BoolType) else {str(v).lower(): v for v in kind.values}
            chosen = choices.get(word, choices.get(word.replace("_", "-")))
            if chosen is None:
                raise self._fault(node, f"'{node.value}' is not allowed here. {nearest(word, choices)}")
            return chosen
        if isinstance(kind, inspect.FloatType | inspect.IntType):
            with suppress(ValueError):
                if math.isfinite(float(word)):
                    return float(word) if isinstance(kind, inspect.FloatType) else int(word)
            raise self._fault(node, f"expected a number, found '{node.value}'.")
        if "\b" in node.value:
            raise self._fault(node, r"in double quotes, \b is a backspace. Use single quotes.")
        return node.value

    def _read_struct(self, node: yaml.Node, kind: inspect.StructType) -> msgspec.Struct:
        fields = {field.name: field for field in kind.fields}
        if not isinstance(node, yaml.MappingNode):
            raise self._fault(node, f"expected `key: value` pairs, with keys from: {', '.join(fields)}.")
        values = {}
        seen = set()
        for key, value in node.value:
            written = key.value if isinstance(key, yaml.ScalarNode) else "?"
            name = written.strip().lower().replace("-", "_")
            if name not in fields:
                raise self._fault(key, f"unknown key '{written}'. {nearest(name, fields)}")
            if name in seen:
                raise self._fault(key, f"'{written}' is given twice. Keep one.")
            seen.add(name)
            if name in getattr(kind.cls, "never_empty", ()) and (value.tag == _NULL or not value.value):
                raise self._fault(key, f"'{written}' is empty. Fill it in, or remove it.")
            if value.tag != _NULL and value.value != "":
                self._keys.append(name)
                values[name] = self.read(value, fields[name].type)
                self._keys.pop()
        if missing := [name for name, field in fields.items() if field.required and name not in values]:
            raise self._fault(node, f"'{missing[0]}' is missing.")
        try:
            return kind.cls(**values)
        except ValueError as error:
            raise self._refusal(node, str(error)) from error

    def _refusal(self, section: yaml.MappingNode, problem: str) -> InvalidDocument:
        """A section's own check has failed. If its message quotes a value, that value's line and key are named."""
        for key, value in section.value:
            items = value.value if isinstance(value, yaml.SequenceNode) else [value]
            for item in items:
                if isinstance(item, yaml.ScalarNode) and f"'{item.value}'" in problem:
                    return self._fault(item, f"{problem} See `{'.'.join([*self._keys, key.value])}`.")
        if self._keys:
            problem += f" See `{'.'.join(self._keys)}`."
        return self._fault(section, problem)
