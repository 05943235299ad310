"""One edit to a passage that has moved: how to make it in the new place, and whether it fits there."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from merge_system.resolve.reindent import indentation, reindented
from merge_system.syntax.comments import split_comments
from merge_system.syntax.languages import language_of
from merge_system.syntax.scopes import function_at, names_in_scope, nodes_at
from merge_system.syntax.tree import Node, parse
from merge_system.syntax.usage import assigned_in, jumps_in, usage_of
from merge_system.text.diff import split_lines, tokens, word_set
from merge_system.text.display import excerpt

_TELLING_LINES = 4
_MIN_TELLING_BYTES = 15


class MovedEdit(NamedTuple):
    """`old` lines, which include some context, are to become `new`."""

    old: list[bytes]
    new: list[bytes]

    @property
    def telling_lines(self) -> list[bytes]:
        """The longest few, of which one is likely to stand unchanged wherever the code went."""
        lines = sorted({line.strip() for line in self.old}, key=lambda line: (-len(line), line))
        return [lines[0], *(line for line in lines[1:_TELLING_LINES] if len(line) >= _MIN_TELLING_BYTES)]


class EditedFile(NamedTuple):
    """A file in which the edit has been made. `offset` is where, if that is known."""

    path: str
    content: bytes
    offset: int | None


class _Location(NamedTuple):
    """Where the edited passage starts in a file."""

    path: str
    root: Node
    offset: int


def places_of(passage: Sequence[bytes], lines: Sequence[bytes]) -> list[int]:
    """Each index at which `lines` have the passage, at any indentation."""
    stripped = [line.strip() for line in lines]
    wanted = [line.strip() for line in passage]
    starts = (index for index, line in enumerate(stripped) if line == wanted[0])
    return [start for start in starts if stripped[start : start + len(wanted)] == wanted]


def patched(text: bytes, edit: MovedEdit) -> bytes | None:
    """None unless `text` has the old lines exactly once, all shifted alike."""
    lines = split_lines(text)
    places = places_of(edit.old, lines)
    if len(places) != 1:
        return None
    start, end = places[0], places[0] + len(edit.old)
    found = lines[start:end]
    first = next(index for index, line in enumerate(edit.old) if line.strip())
    before, after = indentation(edit.old[first]), indentation(found[first])
    new = reindented(edit.new, before, after)
    if new is None or reindented(edit.old, before, after) != found:
        return None
    return b"".join(lines[:start] + new + lines[end:])


def misfit(edit: MovedEdit, source: EditedFile, target: EditedFile, remains: bytes) -> str:
    """Why an edit that fits in its author's file, the `source`, may not fit in the `target`. Empty if it fits.

    `remains` is the author's file after the move. May raise `BeyondLimits`.
    """
    language = language_of(source.path)
    if language is None or language_of(target.path) is not language:
        return "the code moved, and what the edit needs in its new place cannot be checked"
    runs_in_order = language.traits.variable_uses is not None or language.traits.template
    if language.outline and not language.data and not runs_in_order:
        return ""
    old_root, new_root = parse(language, source.content), parse(language, target.content)
    if source.offset is None or target.offset is None:
        return "the code moved, and the edit stands in more than one place"
    old, new = _Location(source.path, old_root, source.offset), _Location(target.path, new_root, target.offset)
    if (language.data or language.outline) and _innermost_key(old) != _innermost_key(new):
        return "the settings moved under another key, for which the edit may not be meant"
    if language.data:
        return ""
    return _misfit_in_code(edit, old, new, remains, stays_in_file=remains == target.content)


def _misfit_in_code(edit: MovedEdit, old: _Location, new: _Location, remains: bytes, *, stays_in_file: bool) -> str:
    old_code, _ = split_comments(old.path, b"".join(edit.old))
    new_code, _ = split_comments(old.path, b"".join(edit.new))
    length = len(b"".join(edit.new))
    known_before = names_in_scope(old.path, old.root, old.offset, length, with_later=True)
    needed = _names_brought(old_code, new_code) & known_before
    if missing := needed - names_in_scope(new.path, new.root, new.offset, length):
        return f"the edit uses {excerpt(min(missing))}, which the code's new place in {new.path} may lack"

    old_owners, new_owners = function_at(old.root, old.offset), function_at(new.root, new.offset)
    if old_owners[-1:] == new_owners[-1:]:
        return ""
    if old_owners and new_owners and _is_left_behind(old_owners[-1], new_owners, remains, stays_in_file):
        return f"{excerpt(old_owners[-1])} is still there, and does not seem to use the code that moved"
    if jumps := jumps_in(new_code) - jumps_in(old_code):
        return f"the edit's {excerpt(min(jumps))} would leave another function than it did"
    if assigned := needed & assigned_in(new_code):
        return f"the edit sets {excerpt(min(assigned))}, which would be another function's variable"
    return ""


def _names_brought(old_code: bytes, new_code: bytes) -> set[bytes]:
    """What only the new code refers to: variables, `self` or `this`, and capitalised names such as types."""
    words = word_set(new_code)
    capitalised = {word for word in words if word[:1].isupper()}
    names = capitalised | usage_of(new_code).names | (words & {b"self", b"this"})
    return names - word_set(old_code)


def _innermost_key(location: _Location) -> bytes | None:
    key = None
    for node in nodes_at(location.root, location.offset):
        if node.role and node.start < location.offset:
            key = node.role.name
    return key


def _is_left_behind(function: bytes, new_owners: Sequence[bytes], remains: bytes, stays_in_file: bool) -> bool:
    """Whether the `function` that the code came from lives on, in a file that never refers to the code's new owners."""
    words = Counter(tokens(remains))
    definitions = 1 if stays_in_file else 0
    return function in words and all(words[name] <= definitions for name in new_owners)


def offset_of(text: bytes, edit: MovedEdit) -> int | None:
    """Where the edited passage starts, after its indentation, if `text` has it once."""
    lines = split_lines(text)
    places = places_of(edit.new, lines) if edit.new else []
    if len(places) != 1:
        return None
    rest = b"".join(lines[places[0] :])
    return len(text) - len(rest.lstrip())
