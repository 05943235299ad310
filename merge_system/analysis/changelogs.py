"""A changelog's entry belongs to the release that it stands under."""

from collections.abc import Iterable, Iterator

from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, Node


def is_changelog(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.traits.changelog


def slid_entries(path: str, versions: Iterable[bytes | None]) -> list[bytes]:
    """The fork's new entries that the result has under a release of upstream's, and upstream itself does not.

    `versions` are the base, the fork, upstream and the result. They are read only if the file is a changelog.
    """
    language = language_of(path)
    if language is None or not is_changelog(path):
        return []
    base, fork, upstream, result = (set(_entries(Document(language, text or b"").root)) for text in versions)
    own = {text for text, _ in fork} - {text for text, _ in base}
    known_releases = {b"", *(release for _, release in fork)}
    return sorted(text for text, release in result - upstream if text in own and release not in known_releases)


def _entries(node: Node, release: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
    """Each entry with the release that it stands under, if any."""
    for child in node.children:
        if child.kind == "item":
            yield child.text, release
        yield from _entries(child, child.role.name if child.role and child.role.kind == "entry" else release)
