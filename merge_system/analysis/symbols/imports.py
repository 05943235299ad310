"""Import statements, in one form for every language."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

ALL = b"*"


class Import(NamedTuple):
    """`local` stands for `name` in `module`, or with no `name` for the module itself.

    `ALL` as the name brings every name. `shared` means that importers of this file get it too.
    """

    local: bytes
    module: bytes
    name: bytes | None
    start: int
    end: int
    shared: bool = False


def _aliased(item: bytes, separator: bytes = rb"\s+as\s+") -> tuple[bytes, bytes]:
    name, *alias = re.split(separator, item.strip())
    return name, alias[0] if alias else name


def _python(live: bytes) -> Iterator[Import]:
    for found in re.finditer(
        rb"(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;])+)", live
    ):
        for item in filter(bytes.strip, re.sub(rb"[()\\]", b" ", found[2]).split(b",")):
            name, local = _aliased(item)
            if found[1]:
                yield Import(local, found[1], name, *found.span(), True)
            else:
                yield Import(local, name, None, *found.span(), True)


def _javascript(live: bytes) -> Iterator[Import]:
    # A pattern that starts with its word is searched for many times faster than one that starts with `\b`.
    statements = rb"""(import|export)(?<!\w.{6})\s+(?:type\s+)?([\w$\s,*]*(?:\{[^}]*\})?)\s*from\s*['"]([^'"\n]+)['"]"""
    required = rb"""\b(const|let|var)\s+([\w$]+|\{[^}]*\})\s*=\s*require\(['"]([^'"\n]+)['"]\)(?![.(])"""
    patterns = [statements, required] if b"require(" in live else [statements]
    for found in (found for pattern in patterns for found in re.finditer(pattern, live)):
        keyword, clause, module = found.groups()
        outside, _, inside = clause.rstrip(b"} \t\n").partition(b"{")
        for item in filter(bytes.strip, outside.split(b",")):
            name, local = _aliased(item)
            whole = local != ALL and (name == ALL or keyword not in (b"import", b"export"))
            yield Import(
                local,
                module,
                None if whole else ALL if local == ALL else b"default",
                *found.span(),
                keyword == b"export",
            )
        for item in filter(bytes.strip, inside.split(b",")):
            name, local = _aliased(item.strip().removeprefix(b"type "), rb"\s+as\s+|\s*:\s*")
            yield Import(local, module, name, *found.span(), keyword == b"export")
    for found in re.finditer(rb"""(?:import(?<!\w.{6})\s*\(?|require(?<!\w.{7})\()\s*['"]([^'"\n]+)['"]""", live):
        yield Import(b"", found[1], None, *found.span())
    for listed in re.finditer(
        rb"export(?<!\w.{6})(?:\s*\{([^}]*)\}(?!\s*from)"
        rb"|\s+default\s+(?:async\s+)?(?:function\*?\s+|class\s+)?([\w$]+))",
        live,
    ):
        # A name under another name, from this very file.
        pairs = [(listed[2], b"default")] if listed[2] else map(_aliased, listed[1].split(b","))
        yield from (Import(local, b"", name, *listed.span(), True) for name, local in pairs if name != local)


def _go(live: bytes) -> Iterator[Import]:
    for block in re.finditer(rb"(?m)^import\s*(?:\([^)]*\)|[^\n]*)", live):
        for found in re.compile(rb'(?:([\w.]+)[ \t]+)?"([^"]+)"').finditer(live, block.start() + 6, block.end()):
            local = found[1] or re.sub(rb"/v\d+$", b"", found[2]).rpartition(b"/")[2]
            yield Import(local, found[2], ALL if local == b"." else None, *found.span())


def _expand(tree: bytes, separator: bytes) -> Iterator[bytes]:
    """`a::{b, c::{d}}` gives `a::b` and `a::c::d`."""
    prefixes, current = [b""], b""
    for token in re.findall(rb"[{},]|[^{},]+", tree + b","):
        if token == b"{":
            prefixes.append(prefixes[-1] + current)
        elif token in b"},":
            if current:
                yield (prefixes[-1] + current).removesuffix(separator + b"self")
            del prefixes[max(1, len(prefixes) - (token == b"}")) :]
        current = b"" if token in b"{}," else token.strip()


def _paths(statement: bytes, separator: bytes) -> Callable[[bytes], Iterator[Import]]:
    """For languages that import `a.b.Name`, with or without an alias."""

    def read(live: bytes) -> Iterator[Import]:
        for found in re.finditer(statement, live, re.MULTILINE):
            for item in _expand(found[1], separator):
                path, alias = _aliased(item)
                module, _, name = path.rpartition(separator)
                local = name if alias == path else alias
                # In Rust a child module sees its parent's private imports too, but not those of an inner module.
                shared = found[0].startswith(b"pub") or (
                    found[0].startswith(b"use") and separator == b"::" and name != ALL
                )
                yield Import(local, module or name, name if module else None, *found.span(), shared)

    return read


def _files(statement: bytes) -> Callable[[bytes], Iterator[Import]]:
    """For languages that name a file, and bind nothing by it."""
    return lambda live: (
        Import(b"", found[1], None, *found.span()) for found in re.finditer(statement, live, re.MULTILINE)
    )


_JVM = _paths(rb"^import\s+(?:static\s+)?([\w.*]+(?: as \w+)?)", b".")
_INCLUDES = _files(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"')
READERS: Mapping[str, Callable[[bytes], Iterator[Import]]] = {
    "python": _python,
    "javascript": _javascript,
    "typescript": _javascript,
    "go": _go,
    "rust": _paths(rb"^[ \t]*(?:pub(?:\([\w ]+\))?\s+)?use\s+([^;]+);", b"::"),
    "java": _JVM,
    "kotlin": _JVM,
    "php": _paths(rb"^use\s+(?:function\s+|const\s+)?\\?([^;]+);", b"\\"),
    "c": _INCLUDES,
    "cpp": _INCLUDES,
    "ruby": _files(rb"""^[ \t]*require_relative[ \t(]+['"]([^'"\n]+)['"]"""),
    "bash": _files(rb"""^[ \t]*(?:source|\.)[ \t]+["']?(?:\$\([^\n]*\)/|\$\{?\w+\}?/)?([\w./-]+)"""),
}
