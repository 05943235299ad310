"""Text that both sides' changes leave well formed, and that has lost what it stood for: a label or a translation."""

from collections.abc import Iterator, Sequence

from merge_system.plugin import Finding, Language, ScanContext, Severity
from merge_system.syntax.comments import split_comments
from merge_system.syntax.labels import declared_labels, dropped_labels
from merge_system.syntax.languages import checked_as
from merge_system.syntax.translations import stale_translations
from merge_system.text.secrets import excerpt


def undeclared_labels(path: str, language: Language, result: bytes, parents: Sequence[bytes]) -> Iterator[Finding]:
    if not dropped_labels(language, result, parents):
        return
    live, *live_parents = (split_comments(path, text)[0] for text in (result, *parents))
    is_strict = language.traits.labels_come_first
    for label, offset in dropped_labels(language, live, live_parents).items():
        where = "above that line" if is_strict else "in this file"
        message = f"{excerpt(label)} is used, but is no longer declared {where}"
        line = live.count(b"\n", 0, offset) + 1
        yield Finding(path, message, "veto" if is_strict else "warning", line, f"label {excerpt(label)}")


def has_moved(context: ScanContext, finding: Finding) -> bool:
    """Whether a label that another file may declare is now in one. Only a changed file can have gained it."""
    language = checked_as(finding.path)
    if language is None or language.traits.labels_come_first or not finding.key.startswith("label "):
        return False
    for path in context.changes:
        if checked_as(path) is language:
            labels = declared_labels(language, context.blobs.content(context.result.get(path)))
            if finding.key in {f"label {excerpt(label)}" for label in labels}:
                return True
    return False


def outdated_translations(
    path: str, language: Language, result: bytes, parents: Sequence[bytes], severity: Severity
) -> Iterator[Finding]:
    for entry, written_for in stale_translations(language, result, parents):
        source = excerpt(entry.source)
        message = f"the translation of {source} was written for {excerpt(written_for)}, which the other side rewrote"
        yield Finding(path, message, severity, result.count(b"\n", 0, entry.start) + 1, f"stale {source}")
