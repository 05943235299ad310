"""Readers for `name_rules.py`. Each lists the names that a file declares or uses, with their offsets."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from merge_system.syntax.keys.nested import bracketed, indented
from merge_system.syntax.language import Key

Named = tuple[bytes, int]
Reader = Callable[[bytes], Iterable[Named]]

ANY_NAME = b"*"

_NAMED_ELEMENT = rb"""<(?P<tag>[\w-]++)[^<>]*?\sname\s*=\s*["'](?P<name>[\w.]++)["'][^<>]*+"""
_CATALOG_PREFIXES = {b"libraries": b"", b"versions": b"versions.", b"plugins": b"plugins.", b"bundles": b"bundles."}
_TOML_LINE = rb"""(?m)^[ \t]*(?:\[+(?P<table>[^\]\n]+)\]|["']?(?P<key>[\w.-]+)["']?[ \t]*=)"""
_GRADLE_INCLUDE = rb"""\binclude\b\s*\(?((?:\s*["'][\w:.-]+["']\s*,?)+)"""
_C_TOKEN = rb"(?m)^(?P<end>\})|^(?=[A-Za-z_])[^\n;(]*?\b(?P<function>\w++)[ \t]*\((?![^\n]*;[ \t\r]*$)|"


def matches(pattern: bytes) -> Reader:
    """A name is the pattern's groups, with a slash between them. A pattern without groups gives `ANY_NAME`."""

    def read(content: bytes) -> Iterator[Named]:
        for found in re.finditer(pattern, content, re.MULTILINE):
            name = b"/".join(filter(None, found.groups()))
            yield name or ANY_NAME, found.start(found.lastindex or 0)

    return read


def listed(pattern: bytes, item: bytes) -> Reader:
    """The first group of `pattern` is a list, in which `item` matches each name."""

    def read(content: bytes) -> Iterator[Named]:
        for found in re.finditer(pattern, content, re.MULTILINE):
            for name in re.finditer(item, found[1]):
                yield name[0], found.start(1) + name.start()

    return read


def keys(reader: Callable[[bytes], Iterable[Key]]) -> Reader:
    return lambda content: ((key.name, key.start) for key in reader(content))


def android_values(content: bytes) -> Iterator[Named]:
    """As in `string/retry`. Most merges change the large file of strings, and an XML parser is several times slower."""
    for element in re.finditer(_NAMED_ELEMENT, content):
        resource_type = element["tag"].rpartition(b"-")[2]
        # A bare `attr` may only refer to a library's.
        if resource_type == b"attr" and element[0].endswith(b"/") and b"format" not in element[0]:
            continue
        if resource_type == b"item":
            # An item without a type is a setting of a style.
            stated = re.search(rb"""\stype\s*=\s*["'](\w+)""", element[0])
            if not stated:
                continue
            resource_type = stated[1]
        yield b"%b/%b" % (resource_type, element["name"]), element.start()


def catalog_aliases(content: bytes) -> Iterator[Named]:
    """As a build script has them after `libs.`."""
    prefix = None
    for line in re.finditer(_TOML_LINE, content):
        if line["table"]:
            table, _, alias = line["table"].partition(b".")
            prefix = _CATALOG_PREFIXES.get(table)
            # `[libraries.a]` declares `a`, and the keys below it are its settings.
            if alias and prefix is not None:
                yield prefix + alias, line.start()
                prefix = None
        elif prefix is not None:
            yield prefix + re.sub(rb"\.(?:module|group|name|id|version(?:\.ref)?)$", b"", line["key"]), line.start()


def catalog_version_uses(content: bytes) -> Iterator[Named]:
    for found in re.finditer(rb"""version\.ref\s*=\s*["']([\w.-]+)""", content):
        yield b"versions." + found[1], found.start()


def gradle_projects(content: bytes) -> Iterator[Named]:
    """Including `:a:b` makes `:a` too."""
    for project, offset in listed(_GRADLE_INCLUDE, rb"[\w:.-]+")(content):
        while project:
            yield project, offset
            project = project.rpartition(b":")[0]


def workflow_jobs(content: bytes) -> Iterator[Named]:
    return _children(list(indented(content)), rb"jobs")


def npm_dependencies(content: bytes) -> Iterator[Named]:
    return _children(list(bracketed(content)), rb"(?:dev|peer|optional)?[dD]ependencies")


def _children(entries: list[Key], parent: bytes) -> Iterator[Named]:
    """The keys of the tables that stand under the top-level keys which match `parent`."""
    tables = set()
    for key, following in pairwise(entries):
        is_top_level = key.scope == entries[0].scope
        if is_top_level and following.scope != key.scope and re.fullmatch(parent, key.name):
            tables.add(following.scope)
    return ((key.name, key.start) for key in entries if key.scope in tables)


def cargo_dependencies(content: bytes) -> Iterator[Named]:
    is_listing = False
    for line in re.finditer(_TOML_LINE, content):
        if line["table"]:
            is_listing = line["table"].endswith(b"dependencies")
            if own_table := re.search(rb"dependencies\.([\w-]+)$", line["table"]):
                yield own_table[1], line.start()
        elif is_listing:
            yield line["key"].partition(b".")[0], line.start()


def go_imported_modules(content: bytes) -> Iterator[Named]:
    """Each module that may hold an imported package. `a/b/v2` is not part of `a/b`."""
    for package, offset in listed(rb"^import\s*(\([^)]*|[^\n]*)", rb'(?<=")[\w.-]+/[\w./~-]+(?=")')(content):
        while b"/" in package:
            yield package, offset
            package, _, last = package.rpartition(b"/")
            if re.fullmatch(rb"v\d+", last):
                break


def in_c_functions(pattern: bytes) -> Reader:
    """For names that belong to one function, as in `main/out`. `pattern` has the group `name`."""

    def read(content: bytes) -> Iterator[Named]:
        function = None
        for token in re.finditer(_C_TOKEN + pattern, content):
            if token["end"]:
                function = None
            elif token["function"]:
                function = function or token["function"]
            elif function:
                yield b"%b/%b" % (function, token["name"]), token.start("name")

    return read
