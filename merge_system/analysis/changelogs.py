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
    base, fork, upstream, result = (Document(language, text or b"") for text in versions)
    in_fork = set(_entries(fork.root))
    own = {text for text, _ in in_fork}
    known_releases = {b"", *(release for _, release in in_fork)}
    slid = {(text, release) for text, release in _entries(result.root) if text in own and release not in known_releases}
    if not slid:
        return []
    inherited = {text for text, _ in _entries(base.root)}
    return sorted(text for text, _ in slid - set(_entries(upstream.root)) if text not in inherited)


def _entries(node: Node, release: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
    """Each entry with the release that it stands under, if any."""
    for child in node.children:
        if child.kind == "item":
            yield child.text, release
        yield from _entries(child, child.role.name if child.role and child.role.kind == "entry" else release)
