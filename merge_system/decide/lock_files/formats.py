"""Reading the packages out of each tool's lock file.

The project's own packages, such as workspace members and linked folders, are left out: manifests decide those.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from posixpath import basename
from typing import Any, NamedTuple

from merge_system.errors import InvalidDocument
from merge_system.git.repo import decode, encode

_LOCAL = ("workspace:", "link:", "portal:", "root:")
_NAME_AND_VERSION = re.compile(r"(@?[^@]+)@(.+)")
_UNINDENTED = re.compile(r"^(?=[^\s#])", re.MULTILINE)
_YARN_FIELD = re.compile(r'^  (\w+):? "?([^"\n]*)', re.MULTILINE)
_GEM = re.compile(r"^    (\S+) \((.*)\)$", re.MULTILINE)
_GEM_REVISION = re.compile(r"^  revision: (.*)$", re.MULTILINE)


class Package(NamedTuple):
    name: str
    version: str
    source: str = ""


def read_packages(path: str, content: bytes) -> list[Package]:
    """Empty for a format that is not known, or a file that does not follow its format."""
    reader = _READERS.get(basename(path))
    if reader is None:
        return []
    text = decode(content).removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        packages = list(reader(text))
    except (InvalidDocument, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # Besides bad syntax, any value may be missing or have another type than the tool writes.
        return []
    for package in packages:
        if not all(isinstance(field, str) for field in package):
            return []
    return packages


def _values(entry: Mapping[str, Any], *keys: str) -> str:
    return " ".join(entry[key] for key in keys if entry.get(key))


def _toml_packages(text: str) -> Any:
    import tomllib  # slow to import, and most runs read no lock file

    return tomllib.loads(text).get("package", [])


def _yaml_documents(text: str) -> list[Any]:
    from merge_system.config.strict_yaml import load_untyped  # YAML is slow to import

    return load_untyped(encode(text), "the lock file")


def _npm(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    if "packages" not in lock:
        yield from _npm_version_1(lock)
        return
    for folder, entry in lock["packages"].items():
        _, is_installed, name = folder.rpartition("node_modules/")
        if is_installed and not entry.get("link"):
            yield Package(name, entry.get("version", ""), entry.get("resolved") or "")


def _npm_version_1(parent: Mapping[str, Any]) -> Iterator[Package]:
    for name, entry in parent.get("dependencies", {}).items():
        version = entry.get("version", "")
        is_folder = version.startswith("file:") and "integrity" not in entry
        if not is_folder:
            yield Package(name, version, entry.get("resolved") or "")
        yield from _npm_version_1(entry)


def _pnpm(text: str) -> Iterator[Package]:
    for document in _yaml_documents(text):
        for key, entry in document.get("packages", {}).items():
            resolution = entry["resolution"]
            if "directory" in resolution:
                continue
            source = _values(resolution, "integrity", "tarball", "repo", "commit", "path")
            if "name" in entry:
                yield Package(entry["name"], entry.get("version", ""), source)
            else:
                yield Package(*_split_pnpm_key(key), source)


def _split_pnpm_key(key: str) -> tuple[str, str]:
    """Version 5 writes `/name/1.0_peer@2.0`, version 6 `/name@1.0(peer@2.0)`, and version 9 `name@1.0`."""
    found = re.match(r"/((?:@[^/]+/)?[^/@]+)/([^_]+)", key) or re.match(r"/?(@?[^@]+)@([^(]+)", key)
    if not found:
        return key, ""
    return found[1], found[2]


def _bun(text: str) -> Iterator[Package]:
    # The file is JSON with trailing commas, which YAML allows.
    for entry in _yaml_documents(text)[0]["packages"].values():
        found = _NAME_AND_VERSION.match(entry[0])
        if found and not found[2].startswith(_LOCAL):
            yield Package(found[1], found[2])


def _yarn(text: str) -> Iterator[Package]:
    """Yarn 1 has a syntax of its own. Later versions write YAML in the same layout, so one reader serves both."""
    for block in _UNINDENTED.split(text):
        found = _NAME_AND_VERSION.match(block.partition("\n")[0].lstrip('"'))
        if not found or block.startswith("#") or found[2].startswith(_LOCAL):
            continue
        fields = dict(_YARN_FIELD.findall(block))
        if fields.get("linkType") != "soft":
            yield Package(found[1], fields.get("version", ""), _values(fields, "resolved", "resolution"))


def _uv(text: str) -> Iterator[Package]:
    for entry in _toml_packages(text):
        source = entry.get("source", {})
        if source.keys().isdisjoint(("editable", "virtual", "directory")):
            yield Package(entry["name"], entry.get("version", ""), " ".join(source.values()))


def _poetry(text: str) -> Iterator[Package]:
    for entry in _toml_packages(text):
        source = entry.get("source", {})
        if source.get("type") != "directory":
            yield Package(entry["name"], entry["version"], _values(source, "url", "reference", "resolved_reference"))


def _pdm(text: str) -> Iterator[Package]:
    for entry in _toml_packages(text):
        # An archive on disk has a path too, but also a checksum.
        is_folder = "path" in entry and not entry.get("files")
        if not is_folder:
            yield Package(entry["name"], entry.get("version", ""), _values(entry, "git", "url", "path", "revision"))


def _cargo(text: str) -> Iterator[Package]:
    for entry in _toml_packages(text):
        if "source" in entry:
            yield Package(entry["name"], entry["version"], entry["source"])


def _composer(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    for entry in lock["packages"] + (lock.get("packages-dev") or []):
        source, archive = entry.get("source") or {}, entry.get("dist") or {}
        if archive.get("type") != "path":
            yield Package(entry["name"], entry["version"], source.get("reference") or archive.get("reference") or "")


def _bundler(text: str) -> Iterator[Package]:
    for section in _UNINDENTED.split(text):
        title, _, body = section.partition("\n")
        if title == "PLATFORMS":
            # Losing a platform is as bad as losing a pin.
            for platform in body.split():
                yield Package(platform, "")
        elif title != "PATH":
            revision = "".join(_GEM_REVISION.findall(body))
            for name, version in _GEM.findall(body):
                yield Package(name, version, revision)


def _go(text: str) -> Iterator[Package]:
    """go.mod has the pins, so each checksum stands alone."""
    for line in text.splitlines():
        if line.strip():
            module, version, checksum = line.split()
            yield Package(f"{module} {version}", checksum)


_READERS: dict[str, Callable[[str], Iterator[Package]]] = {
    "package-lock.json": _npm,
    "npm-shrinkwrap.json": _npm,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "bun.lock": _bun,
    "uv.lock": _uv,
    "poetry.lock": _poetry,
    "pdm.lock": _pdm,
    "Cargo.lock": _cargo,
    "composer.lock": _composer,
    "Gemfile.lock": _bundler,
    "go.sum": _go,
}
