"""Catalogs of translated messages: gettext, Fluent and XLIFF."""

import re
from collections.abc import Iterator

from merge_system.syntax.language import Key, Translation

_PO_STRINGS = rb'(?:[ \t\r\n]*+"(?:[^"\\\n]|\\.)*+")++'
_PO_ENTRY = (
    rb"(?m)^(?P<comments>(?:#[^~\n][^\n]*+\n){0,50}+)(?:msgctxt(?P<context>%b)\s*+)?msgid(?P<id>%b)\s*+"
    rb"(?:msgid_plural%b\s*+)?(?P<text>(?:\s*+msgstr(?:\[\d++\])?%b)*+)" % ((_PO_STRINGS,) * 4)
)
_XLIFF_UNIT = rb"<source>((?:[^<]++|<(?!/?source>))*+)</source>\s*+<target([^>/]*+)>([^\n]*+)"


def _joined(strings: bytes | None) -> bytes:
    """gettext's tools wrap a text at any place."""
    return b"".join(re.findall(rb'"((?:[^"\\\n]|\\.)*+)"', strings or b""))


def po_keys(content: bytes) -> Iterator[Key]:
    for entry in re.finditer(_PO_ENTRY, content):
        start = entry.start("id")
        yield Key("msgid", _joined(entry["id"]), start, entry.end(), _joined(entry["context"]))


def po_translations(content: bytes) -> Iterator[Translation]:
    for entry in re.finditer(_PO_ENTRY, content):
        is_fuzzy = re.search(rb"(?m)^#,.*\bfuzzy\b", entry["comments"])
        text = b"" if is_fuzzy else _joined(entry["text"])
        yield Translation(_joined(entry["id"]), text, entry.start("id"))


def xliff_translations(content: bytes) -> Iterator[Translation]:
    for unit in re.finditer(_XLIFF_UNIT, content):
        needs_work = re.search(rb"""state=["'](?:needs|new)""", unit[2])
        text = b"" if needs_work else unit[3].partition(b"</target>")[0].strip()
        yield Translation(b" ".join(unit[1].split()), text, unit.start())


def fluent_keys(content: bytes) -> Iterator[Key]:
    """Messages and terms, and the attributes of each."""
    if b"<#" in content:
        return  # FreeMarker's templates have the same suffix.
    message = 0
    for line in re.finditer(rb"(?m)^(?:(-?[A-Za-z][\w-]*+)| ++(\.[A-Za-z][\w-]*+)) *+=[^\n]*+", content):
        if line[1]:
            message = line.start()
            yield Key("message", line[1], line.start(), line.end())
        else:
            yield Key("attribute", line[2], line.start(2), line.end(), message)
