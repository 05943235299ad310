"""Values as YAML text, which means the same in YAML 1.1, as the config is read, and in 1.2, as ruamel.yaml writes."""

import io
import re
import sys
import textwrap
from typing import Any, NamedTuple

import yaml
from msgspec import Struct
from msgspec.structs import fields
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from merge_system.errors import InvalidDocument

_WORD = re.compile(r"[A-Za-z_][\w./-]*", re.ASCII)


class Indents(NamedTuple):
    """Columns: from a key to the keys under it, from a key to its list's dashes, and from a dash to its item."""

    keys: int = 2
    dash: int = 2
    item: int = 2


def stated_fields(section: Struct) -> dict[str, object]:
    """Those that differ from their defaults."""
    stated = {}
    for field in fields(section):
        value = getattr(section, field.name)
        if value != field.default:
            stated[field.name] = value
    return stated


def inline(value: object) -> str:
    """On one line, and valid inside brackets too."""
    # In a list, a mapping with one key would be written without its braces.
    holder = CommentedMap(key=_styled(value))
    holder.fa.set_flow_style()
    return _dump(holder, Indents()).removeprefix("{key: ").removesuffix("}")


def block_lines(value: object, indents: Indents) -> list[str]:
    """A list has an item to a line, and a tuple stands in brackets."""
    return textwrap.dedent(_dump(_styled(value), indents)).split("\n")


def quoted_like(text: str, quote: str | None, *, in_brackets: bool) -> str:
    """With the quotes of the value that it replaces, or with none, unless that would change its meaning."""
    if quote == '"' or not text.isprintable():
        return inline(DoubleQuotedScalarString(text))
    if quote == "'":
        return inline(SingleQuotedScalarString(text))
    if in_brackets:
        written = _dump(_in_brackets([text]), Indents())
        bare = written[1:-1]
    else:
        written = _dump([text], Indents(dash=0))
        bare = written.removeprefix("- ")
    return bare if reads_as(written, [text]) else inline(DoubleQuotedScalarString(text))


def reads_as(written: str, value: object) -> bool:
    """In YAML 1.1, where a bare `on`, `no` or `1:30` is not text."""
    try:
        return bool(yaml.load(written, Loader=yaml.CSafeLoader) == value)
    except (yaml.YAMLError, ValueError):
        return False


def _styled(value: object) -> Any:
    match value:
        case Struct():
            return _styled(stated_fields(value))
        case dict():
            return {key: _styled(item) for key, item in value.items()}
        case list():
            return [_styled(item) for item in value]
        case tuple():
            return _in_brackets([_styled(item) for item in value])
        case str() if type(value) is str:
            return _styled_text(value)
    return value


def _styled_text(text: str) -> object:
    if re.search("[\ud800-\udfff]", text):
        raise InvalidDocument("a config is UTF-8, and cannot hold other bytes. In a pattern, write ? for each.")
    if _WORD.fullmatch(text) and reads_as(text, text):
        return text
    return DoubleQuotedScalarString(text)


def _in_brackets(items: list[Any]) -> CommentedSeq:
    sequence = CommentedSeq(items)
    sequence.fa.set_flow_style()
    return sequence


def _dump(data: object, indents: Indents, *, ascii_only: bool = False) -> str:
    writer = YAML()
    writer.width = sys.maxsize
    writer.allow_unicode = not ascii_only
    writer.indent(mapping=indents.keys, sequence=indents.dash + indents.item, offset=indents.dash)
    stream = io.StringIO()
    writer.dump(data, stream)
    text = stream.getvalue().removesuffix("\n")
    # ruamel.yaml leaves invisible characters, such as a right-to-left mark, unescaped.
    if not ascii_only and not text.replace("\n", "").isprintable():
        return _dump(data, indents, ascii_only=True)
    return text
