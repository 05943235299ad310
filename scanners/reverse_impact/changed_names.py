"""Confirming, by parsing a file, which of its names mean something else in the result."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.declared_names import may_declare
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.index import callables
from merge_system.analysis.symbols.library import File, Library
from merge_system.analysis.symbols.source import Source
from merge_system.plugin import BeyondLimits
from merge_system.syntax.project_files import name_of
from merge_system.text.diff import word_set

_TYPE_KEYWORDS = (b"class", b"enum", b"interface", b"type")


class Versions(NamedTuple):
    """One file on a side, and in the result if that has it."""

    own: File | None
    result: File | None
    has_left_package: bool


def changed_words(library: Library, versions: Versions, names: Sequence[bytes]) -> dict[bytes, list[bytes]] | None:
    """For each name, the words by which other files may use what has changed. None if the file cannot be parsed."""
    old = library.source_of(versions.own) if versions.own else None
    new = library.source_of(versions.result) if versions.result else None
    if versions.result and new is None:
        return None
    found: dict[bytes, list[bytes]] = {name: [] for name in names}
    if old is None:
        return found
    try:
        changed = [name for name in names if _has_changed(old, None if versions.has_left_package else new, name)]
    except BeyondLimits:
        return None
    for name in changed:
        found[name].append(name)
        if b"export default" in old.content and re.search(rb"export default\b[^(\n]*\b%b\b" % name, old.content):
            found[name].append(file_word((new or old).path))
    return found


def file_word(path: str) -> bytes:
    """The last word of a file's name, which any import of it has."""
    words = re.findall(rb"\w+", name_of(path).partition(".")[0].encode(errors="replace"))
    return words[-1] if words else b""


def _has_changed(old: Source, new: Source | None, name: bytes) -> bool:
    """Parsing is the cost, so each version is parsed only if the answer still depends on it."""
    imported = [item for item in old.imports if item.local == name]
    passed_on = {item.meaning for item in imported if item.shared}
    if passed_on and not passed_on <= _passed_on_by(new):
        return True
    if imported and not may_declare(old.content, name):
        return False
    had = _interfaces(old, name)
    if not had:
        return False
    return new is None or not had <= _interfaces(new, name)


def _passed_on_by(source: Source | None) -> set[object]:
    """The imports of a file that its own importers get too."""
    if source is None:
        return set()
    return {item.meaning for item in source.imports if item.shared}


def _interfaces(source: Source, name: bytes) -> set[object]:
    definitions = source.definitions(name)
    return {(found.interface, _demands_behind(found)) for found in (*definitions, *callables(definitions))}


@lru_cache(maxsize=2)
def _type_names(content: bytes) -> set[bytes]:
    return {name for keyword in _TYPE_KEYWORDS for name in re.findall(rb"%b\s+(?=([\w\x80-\xff]+))" % keyword, content)}


def _demands_behind(definition: Definition) -> frozenset[bytes]:
    """What a class in the same file demands of those who use this name without naming the class.

    That is the interface around a Go method, or the type of a component's props or of a function's options.
    """
    source = definition.source
    if source.classes.implicit_interfaces:
        names = {definition.owner or b""}
    elif source.modules.explicit_exports and definition.function:
        names = word_set(text_of(definition.function.part("parameters") or definition.function.part("parameter")))
        # Most of those words are the names of parameters, and to look each one up would cost most of the time.
        names &= _type_names(source.content)
    else:
        return frozenset()
    return frozenset().union(*(found.demands for name in names for found in source.definitions(name)))
