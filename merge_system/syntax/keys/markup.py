"""Kinds of XML in which some elements are the entries of a table."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from merge_system.syntax.language import Key


class _Table(NamedTuple):
    """Which elements are entries, and what tells them apart. `@a` is an attribute, `a` a child, and `.` the own text.

    tags: the entries' tags. If empty, any tag.
    name: the entry's name. Without that part, the element is no entry. If empty, its tag is its name.
    also: what else must be equal for two entries to collide.
    """

    noun: str
    tags: tuple[str, ...]
    name: str
    also: tuple[str, ...] = ()


_MAVEN_ARTIFACT = ("groupId", "type", "classifier")
_COMPONENTS = ("activity", "activity-alias", "service", "receiver", "provider", "meta-data")
# By the tags of the root and of the entries' parent.
_TABLES: Mapping[tuple[str, str], _Table] = {
    ("resources", "resources"): _Table("resource", (), "@name", ("@type", "@product", "@android:featureFlag")),
    ("resources", "style"): _Table("item", ("item",), "@name"),
    ("resources", "plurals"): _Table("quantity", ("item",), "@quantity"),
    ("manifest", "application"): _Table("component", _COMPONENTS, "@android:name"),
    ("project", "dependencies"): _Table("dependency", ("dependency",), "artifactId", _MAVEN_ARTIFACT),
    ("project", "plugins"): _Table("plugin", ("plugin",), "artifactId", ("groupId",)),
    ("project", "modules"): _Table("module", ("module",), "."),
    ("project", "properties"): _Table("property", (), ""),
    ("project", "project"): _Table("element", ("properties", "dependencies", "modules", "build", "version"), ""),
    ("Project", "ItemGroup"): _Table("dependency", ("PackageReference", "PackageVersion"), "@Include", ("@Condition",)),
    ("root", "root"): _Table("resource", ("data",), "@name"),
    ("plist", "dict"): _Table("key", ("key",), "."),
    ("configuration", "appSettings"): _Table("key", ("add",), "@key"),
    ("xliff", "body"): _Table("id", ("trans-unit",), "@id"),
    ("xliff", "file"): _Table("id", ("unit",), "@id"),
}
# Under these roots, no two elements at any depth may have one `id`.
_ROOTS_WITH_IDS = ("svg", "document")
_SYNONYMS = {"string-array": "array", "integer-array": "array"}


class _Element:
    def __init__(self, tag: str, attributes: Mapping[str, str], start: int) -> None:
        self.tag, self.start, self.end = tag, start, start
        self.parts = {f"@{name}": value for name, value in attributes.items()}
        self.parts["."] = ""


class _Reader:
    def __init__(self) -> None:
        from xml.parsers.expat import ParserCreate

        self.keys: list[Key] = []
        self._open: list[_Element] = []
        self.parser = ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.CharacterDataHandler = self._text
        self.parser.EndElementHandler = self._end

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(_Element(tag, attributes, self.parser.CurrentByteIndex))

    def _text(self, text: str) -> None:
        parts = self._open[-1].parts
        if not parts["."]:
            parts["."] = text.strip()

    def _end(self, _tag: str) -> None:
        element = self._open.pop()
        element.end = self.parser.CurrentByteIndex
        if not self._open:
            return
        root, parent = self._open[0], self._open[-1]
        parent.parts[element.tag] = element.parts["."]
        if root.tag in _ROOTS_WITH_IDS and "@id" in element.parts:
            self.keys.append(Key("id", element.parts["@id"].encode(), element.start, element.end))
        table = _TABLES.get((root.tag, parent.tag))
        if table and (not table.tags or element.tag in table.tags):
            self._add(table, element, parent is root, parent.start)

    def _add(self, table: _Table, element: _Element, is_top_level: bool, parent: int) -> None:
        name = element.parts.get(table.name) if table.name else element.tag
        if not name:
            return
        # The scope of a top-level entry is the same in every file, so that several files can share it.
        scope = [None if is_top_level else parent, _SYNONYMS.get(element.tag, element.tag)]
        scope += map(element.parts.get, table.also)
        self.keys.append(Key(table.noun, name.encode(), element.start, element.end, tuple(scope)))


def xml_keys(content: bytes) -> Iterator[Key]:
    """Up to the first syntax error."""
    from xml.parsers.expat import ExpatError

    reader = _Reader()
    # An encoding that Python or expat does not know gives one of the last two.
    with suppress(ExpatError, LookupError, ValueError):
        reader.parser.Parse(content, True)
    yield from reader.keys
