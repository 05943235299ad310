"""What every repaired file must pass: it parses, and has no new conflict marker and nothing newly twice."""

from collections.abc import Sequence

from merge_system.plan.file_kinds import file_type
from merge_system.syntax.languages import checked_as
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.diff import is_binary
from merge_system.text.limits import BeyondLimits
from merge_system.text.markers import new_marker_line
from merge_system.text.repeats import bracket_balance


def is_well_formed(path: str, content: bytes, before: bytes, parents: Sequence[bytes]) -> bool:
    """`before` is the file without the repair. `parents` set the bar for syntax."""
    if is_binary(content) or new_marker_line(content, [before, *parents], path):
        return False
    language = checked_as(path)
    is_parsed = language is not None and language.has_tree
    is_balanced = bracket_balance(content) in map(bracket_balance, parents)
    if not (is_parsed or is_balanced or file_type(path) == "prose"):
        return False
    if language is None:
        return True
    document = Document(language, content)
    others = [Document(language, parent) for parent in parents if parent]
    try:
        if not parses_as_well(document, others):
            return False
        if language.traits.declarations_only and _statements(document) > max(map(_statements, others), default=0):
            # The grammar accepts a statement outside any function, and the compiler does not.
            return False
        duplicates = new_duplicates(document, [Document(language, before), *others])
        return not any(duplicate.is_fault for duplicate in duplicates)
    except BeyondLimits:
        return False


def _statements(document: Document) -> int:
    kinds = ("statement", "short_var_declaration", "let_declaration", "block")
    return len([node for node in document.root.children if node.kind.endswith(kinds)])
