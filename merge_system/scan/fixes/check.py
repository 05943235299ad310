"""The one check that a patch must pass: the file parses, the finding goes, and no new one comes."""

from collections.abc import Callable, Sequence, Set

from msgspec import Struct

from merge_system.plan.file_kinds import file_type
from merge_system.scan.fixes.rivals import without_rivals
from merge_system.syntax.languages import checked_as
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.diff import is_binary
from merge_system.text.limits import BeyondLimits
from merge_system.text.markers import new_marker_line
from merge_system.text.repeats import bracket_balance


class Target(Struct, frozen=True):
    """A file to repair. The lost lines come from `own`, which is a change of `base`.

    `parents` set the bar for syntax. `findings` names each fault that some content would have.
    """

    path: str
    content: bytes
    base: bytes
    own: bytes
    parents: Sequence[bytes]
    findings: Callable[[bytes], Set[str]]


def checked_repair(target: Target, faults: Set[str], proposal: bytes) -> bytes | None:
    """The content to offer against these `faults`, or None if the proposal would do harm or no good."""
    if is_binary(proposal):
        return None
    repaired: bytes | None = proposal
    if target.content and file_type(target.path) != "prose":
        repaired = without_rivals(target.content, proposal, target.base, target.own)
    if repaired is None or repaired == target.content or not _is_well_formed(target, repaired):
        return None
    if not target.findings(repaired) <= target.findings(target.content) - faults:
        return None
    return repaired


def _is_well_formed(target: Target, content: bytes) -> bool:
    if new_marker_line(content, [target.content, *target.parents], target.path):
        return False
    language = checked_as(target.path)
    is_parsed = language is not None and language.has_tree
    is_balanced = bracket_balance(content) in map(bracket_balance, target.parents)
    if not (is_parsed or is_balanced or file_type(target.path) == "prose"):
        return False
    if language is None:
        return True
    document = Document(language, content)
    parents = [Document(language, parent) for parent in target.parents if parent]
    try:
        if not parses_as_well(document, parents):
            return False
        if language.traits.declarations_only and _statements(document) > max(map(_statements, parents), default=0):
            # The grammar accepts a statement outside any function, and the compiler does not.
            return False
        duplicates = new_duplicates(document, [Document(language, target.content), *parents])
        return not any(duplicate.is_fault for duplicate in duplicates)
    except BeyondLimits:
        return False


def _statements(document: Document) -> int:
    kinds = ("statement", "short_var_declaration", "let_declaration", "block")
    return len([node for node in document.root.children if node.kind.endswith(kinds)])
