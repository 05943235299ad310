"""git merges a changelog cleanly even where that puts the fork's entries under upstream's new release."""

from collections.abc import Iterator

from merge_system.plan.survey import Survey
from merge_system.resolve.resolution import Resolution, Step
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, Node
from merge_system.text.draft import Draft


def _entries(node: Node, release: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
    """Each entry with the release that it stands under, if any."""
    for child in node.children:
        if child.kind == "item":
            yield child.text, release
        yield from _entries(child, child.role.name if child.role and child.role.kind == "entry" else release)


def _slid_entries(base: Node, fork: Node, result: Node) -> bool:
    old = dict(_entries(base))
    known_releases = {release for _, release in _entries(fork)}
    own = {text for text, _ in _entries(fork) if text not in old}
    return any(text in own and release and release not in known_releases for text, release in _entries(result))


def keep_entries_in_place(survey: Survey) -> dict[str, Resolution]:
    resolutions = {}
    for path, change in survey.files.items():
        language = language_of(path) if change.category == "C" and not change.conflicted else None
        if language is None or language.name != "changelog":
            continue
        texts = [survey.blobs.read(entry) for entry in (*change.versions, change.merged)]
        if not all(texts):
            continue
        base, fork, upstream, merged = (Document(language, text or b"").root for text in texts)
        if _slid_entries(base, fork, merged) and not _slid_entries(base, fork, upstream):
            draft = merge_trees(path, base, fork, upstream).draft
            proposal = None if draft.regions else draft.render()
            doubt = "git puts the fork's entries under a release that upstream made without them"
            resolutions[path] = Resolution(Draft((merged.source,)), (Step("released-heading"),), proposal, doubt)
    return resolutions
