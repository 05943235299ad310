"""Lock files and manifests that list packages."""

import re
from collections.abc import Iterator

from merge_system.syntax.language import Key

_TOML_PACKAGE = rb"(?m)^\[\[package\]\]\r?\n((?:(?!\[)[^\n]*+\n?)*+)"
_TOML_IDENTITY = rb"(?m)^(name|version|source|markers|resolution-markers) = (\[[^\]]*+\]|[^\r\n]*+)"


def toml_packages(content: bytes) -> Iterator[Key]:
    """The `[[package]]` tables of Cargo, Poetry, PDM and uv. A package may be there in several versions."""
    for table in re.finditer(_TOML_PACKAGE, content):
        fields = dict(re.findall(_TOML_IDENTITY, table[1]))
        name = b"%b %b" % (fields.pop(b"name", b""), fields.pop(b"version", b""))
        # PDM lists a package once more for each set of extras.
        extras = re.findall(rb"(?m)^extras = .*", table[1])
        yield Key("package", name.replace(b'"', b""), table.start(), table.end(), (*fields.values(), *extras))


def yarn_packages(content: bytes) -> Iterator[Key]:
    """An entry's heading lists the ranges that it serves, and each range has one entry."""
    for heading in re.finditer(rb"(?m)^([^\s#][^\n]*):\r?$", content):
        for wanted in heading[1].replace(b'"', b"").split(b", "):
            yield Key("package", wanted, heading.start(), heading.end())


def locked_gems(content: bytes) -> Iterator[Key]:
    """In `Gemfile.lock`, each source has a gem once for each platform."""
    section = 0
    for line in re.finditer(rb"(?m)^[A-Z]|^    ([\w.-]++) \([^-)\n]*+([^)\n]*+)\)", content):
        if line[1]:
            yield Key("gem", line[1], line.start(1), line.end(), (section, line[2]))
        else:
            section = line.start()


def go_modules(content: bytes) -> Iterator[Key]:
    """All `require` blocks and lines of a `go.mod` are one list."""
    for directive in re.finditer(rb"(?m)^require[ \t]*+(?:\(((?:(?!\))[^\n]*+\n?)*+)|([^\n]*+))", content):
        body = directive.lastindex or 0
        for module in re.finditer(rb"(?m)^[ \t]*+([\w.~-][^\s]*+)[ \t]++v\S++", directive[body]):
            offset = directive.start(body)
            yield Key("dependency", module[1], offset + module.start(1), offset + module.end())
