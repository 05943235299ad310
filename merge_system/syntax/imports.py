"""Import statements, in one form for every language, and the pieces from which a language builds its reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

ALL = b"*"


class Import(NamedTuple):
    """`local` stands for `name` in `module`, or with no `name` for the module itself.

    `ALL` as the name brings every name. `start` and `end` are the statement's offsets in the text that was read.
    `shared` means that importers of this file get the name too.
    """

    local: bytes
    module: bytes
    name: bytes | None
    start: int
    end: int
    shared: bool = False


ImportReader = Callable[[bytes], Iterable[Import]]
"""It is given a file's text without its comments."""


def split_alias(item: bytes, separator: bytes = rb"\s+as\s+") -> tuple[bytes, bytes]:
    """The name, and what the importing file calls it."""
    name, *alias = re.split(separator, item.strip())
    return name, alias[0] if alias else name


def listed_items(text: bytes) -> list[bytes]:
    return [item for item in text.split(b",") if item.strip()]


def without_module(statement: bytes) -> bytes:
    """An import statement up to the quoted name of its module, if it has one."""
    return re.sub(rb"""(?s)\bfrom\s*['"].*|['"].*""", b"", statement)


def file_imports(statement: bytes) -> ImportReader:
    """For a language that names a file, and binds nothing by it. The pattern's first group is the file."""

    def read(live: bytes) -> Iterator[Import]:
        for found in re.finditer(statement, live, re.MULTILINE):
            yield Import(b"", found[1], None, *found.span())

    return read


def path_imports(statement: bytes, separator: bytes) -> ImportReader:
    """For a language that imports `a.b.Name`, with or without an alias. The pattern's first group is that path."""

    def read(live: bytes) -> Iterator[Import]:
        for found in re.finditer(statement, live, re.MULTILINE):
            for item in _expand_braces(found[1], separator):
                path, alias = split_alias(item)
                module, _, name = path.rpartition(separator)
                local = name if alias == path else alias
                if module:
                    yield Import(local, module, name, *found.span())
                else:
                    yield Import(local, name, None, *found.span())

    return read


def _expand_braces(tree: bytes, separator: bytes) -> Iterator[bytes]:
    """`a::{b, c::{d}}` gives `a::b` and `a::c::d`."""
    prefixes = [b""]
    current = b""
    for token in re.findall(rb"[{},]|[^{},]+", tree + b","):
        if token not in (b"{", b"}", b","):
            current = token.strip()
            continue
        if token == b"{":
            prefixes.append(prefixes[-1] + current)
        elif current:
            yield (prefixes[-1] + current).removesuffix(separator + b"self")
        if token == b"}" and len(prefixes) > 1:
            prefixes.pop()
        current = b""
