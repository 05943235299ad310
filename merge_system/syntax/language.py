"""What the engine needs to know about a language."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

RoleKind = Literal["import", "definition", "member", "element", "entry", "listed"]
FileType = Literal["source", "config", "prose"]


class Role(NamedTuple):
    """What a node is among its siblings. `docs/plugins.md` explains the kinds, which are capture names.

    `key` tells it from its siblings. `repeats` means that two siblings may lawfully share a key.
    `number` is its integer value, which `unique_number` forbids a sibling to share.
    `ordered` means that its place among new items of its kind has a meaning, as that of a struct's field has.
    """

    kind: RoleKind
    name: bytes
    key: bytes
    repeats: bool = False
    number: int | None = None
    unique_number: bool = False
    ordered: bool = False


class Part(NamedTuple):
    """A node of a format that is read line by line, without a grammar."""

    kind: str
    start: int
    end: int
    role: Role | None = None
    children: Sequence["Part"] = ()


class Language(Struct, frozen=True, eq=False):
    """Either `grammar` (`module:function` of a tree-sitter wheel) with `queries`, or an `outline` function.

    files: patterns for file names, such as `*.py`.
    inlined: node kinds with no brackets of their own, whose children count as their parent's.
    notes: node kinds that, like comments, belong to the node after them.
    embedded: for a node kind, the language of its `raw_text` child.
    data: two versions with no common base may be joined key by key.
    indented: indentation has meaning.
    check: the real parser, which raises on text that the grammar may let pass.
    file_type: what its files are for. Source gets the strictest checks, and its findings rank first.
    argument_lists: endings of the node kinds that hold a call's arguments.
    """

    name: str
    files: Sequence[str]
    grammar: str = ""
    queries: Sequence[Path] = ()
    outline: Callable[[bytes], Sequence[Part]] | None = None
    inlined: Sequence[str] = ()
    notes: Sequence[str] = ()
    embedded: Mapping[str, str] = {}
    data: bool = False
    indented: bool = False
    check: Callable[[bytes], object] | None = None
    file_type: FileType | None = None
    argument_lists: tuple[str, ...] = ("arguments", "argument_list")
