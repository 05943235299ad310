"""Labels that a merged file uses and no longer declares, such as YAML anchors or a style sheet's variables."""

import re
from collections.abc import Sequence

from merge_system.syntax.language import Language


def dropped_labels(language: Language, result: bytes, parents: Sequence[bytes]) -> dict[bytes, int]:
    """Those that are undeclared in the result, but on neither side. Each has the offset of its first use."""
    dropped = _undeclared(language, result)
    for parent in parents:
        if dropped:
            known = _undeclared(language, parent)
            dropped = {label: offset for label, offset in dropped.items() if label not in known}
    return dropped


def declared_labels(language: Language, content: bytes) -> dict[bytes, int]:
    """Each with the offset of its first declaration."""
    if language.traits.labels is None:
        return {}
    found: dict[bytes, int] = {}
    for declaration in re.finditer(language.traits.labels[0], content):
        found.setdefault(declaration[1], declaration.start(1))
    return found


def _undeclared(language: Language, content: bytes) -> dict[bytes, int]:
    if language.traits.labels is None:
        return {}
    uses = list(re.finditer(language.traits.labels[1], content))
    declared = declared_labels(language, content) if uses else {}
    found: dict[bytes, int] = {}
    for use in uses:
        label, offset = use[1], use.start(1)
        if label not in declared or (language.traits.labels_come_first and declared[label] > offset):
            found.setdefault(label, offset)
    return found
