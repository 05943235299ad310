"""A patch that puts lost changes back into today's file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from merge_system.history.audit.losses import LostChange
from merge_system.history.audit.wording import has_text
from merge_system.scan.account.imports import words_by_place
from merge_system.scan.account.live_text import LiveText
from merge_system.scan.fixes.check import is_well_formed
from merge_system.scan.fixes.restore import Loss, in_place_of_rivals, restored
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, split_lines, tokens, word_set
from merge_system.text.draft import Region, merge_lines

_KEY = re.compile(rb".+?(?:(?<!:):(?!:)|(?<![=!<>])=(?![=>]))")


class _Target(NamedTuple):
    """Today's file. The lost lines come from `own`, which is a change of `base`."""

    path: str
    content: bytes
    base: bytes
    own: bytes


def restore(path: str, versions: Sequence[bytes], changes: Sequence[LostChange]) -> tuple[bytes | None, bool]:
    """Today's file with the changes, if that is sound, and whether later work left their place alone.

    `versions` are the base, the side that lost, the sync's result and today's file.
    """
    base, own, then, now = versions
    lines = [line for lost in changes for line in lost.lines]
    absent = _significant_lines(b"\n".join(line.text for line in lines))
    fixed = restored(Loss(base, own, then, {line.number for line in lines}))
    draft = merge_lines(then, now, _only_passages_with(absent, then, fixed))
    # Where later work has changed the place, the lost lines go in beside it.
    proposal = draft.render(lambda region: _lines_to_restore(region, absent) + region.fork)
    repaired = in_place_of_rivals(path, now, proposal, base, own)
    if repaired is not None and not _is_sound(_Target(path, now, base, own), repaired, changes):
        repaired = None
    return repaired, not draft.regions


def _is_sound(target: _Target, repaired: bytes, changes: Sequence[LostChange]) -> bool:
    path, now = target.path, target.content
    if repaired == now or not is_well_formed(path, repaired, now, [now or target.own]):
        return False
    before, after = LiveText(path, now), LiveText(path, repaired)
    if not all(_is_back(lost, after, before) for lost in changes):
        return False
    return _only_restores(target, repaired, changes) and not _lacks_imports(target, repaired)


def _lacks_imports(target: _Target, repaired: bytes) -> bool:
    """Whether the restored lines use a name that their side imported, and that today's file does not have."""
    imported_by_side, _ = words_by_place(LiveText(target.path, target.own))
    imported, used = words_by_place(LiveText(target.path, repaired))
    new_words = used - word_set(LiveText(target.path, target.content).live)
    return not new_words.isdisjoint(imported_by_side - imported - KEYWORDS)


def _only_restores(target: _Target, repaired: bytes, changes: Sequence[LostChange]) -> bool:
    """Whether it adds only lost lines, and each line that it takes out is the rival of one that it adds."""
    base, own = LiveText(target.path, target.base), LiveText(target.path, target.own)
    lost = {line.text for item in changes for line in (*item.lines, *own.within(item.change.lines))}
    old, new = (_code_lines(target.path, content) for content in (target.content, repaired))
    edits = list(hunks(old, new))
    # An edit of a line must take the place of what stands there, and means nothing beside it.
    if any(lost.change.standing for lost in changes) and all(hunk.old_start == hunk.old_end for hunk in edits):
        return False
    for hunk in edits:
        added = new[hunk.new_start : hunk.new_end]
        removed = old[hunk.old_start : hunk.old_end]
        if len(removed) == len(added) == 1 and removed[0] in base.counts and removed[0] not in own.counts:
            removed = []  # The change itself had replaced this line.
        for line in removed:
            rival = next((other for other in added if _may_replace(line, other)), None)
            if rival is None:
                return False
            added.remove(rival)
        if not lost.issuperset(added):
            return False
    return True


def _code_lines(path: str, content: bytes) -> list[bytes]:
    return [line.text for line in LiveText(path, content).lines]


def _may_replace(old: bytes, new: bytes) -> bool:
    """The new line gives the same key another value, or is the old one with more in it."""
    key = _KEY.match(old)
    if key and new.startswith(key[0]):
        return True
    rest = iter(tokens(new))
    return all(token in rest for token in tokens(old))


def _is_back(lost: LostChange, text: LiveText, before: LiveText) -> bool:
    """A line that is combined with another edit of it has the change's words, and not its text."""
    if has_text(text, lost.lines, beyond=before):
        return True
    words = [word.lstrip(b"\0") for word in lost.change.words]
    return bool(words) and all(text.live.count(word) > before.live.count(word) for word in words)


def _significant_lines(content: bytes) -> set[bytes]:
    """Its lines without white space or a last comma, apart from those that hold only brackets."""
    lines = (b"".join(line.split()).rstrip(b",") for line in content.split(b"\n"))
    return {line for line in lines if line.strip(b"(){}[],;")}


def _only_passages_with(absent: set[bytes], then: bytes, fixed: bytes) -> bytes:
    """The rest of the loss is back, perhaps in another file."""
    lines, new = split_lines(then), split_lines(fixed)
    for hunk in reversed(hunks(lines, new)):
        passage = new[hunk.new_start : hunk.new_end]
        if not _significant_lines(b"".join(passage)) or _has_one_of(absent, passage):
            lines[hunk.old_start : hunk.old_end] = passage
    return b"".join(lines)


def _has_one_of(absent: set[bytes], passage: Sequence[bytes]) -> bool:
    """`absent` has lines of code, which a comment may follow in the file."""
    starts = tuple(absent)
    return any(line.startswith(starts) for line in _significant_lines(b"".join(passage)))


def _lines_to_restore(region: Region, absent: set[bytes]) -> bytes:
    """The passages that the repair adds in `region`, whole, so that their brackets close."""
    before, after = split_lines(region.base), split_lines(region.upstream)
    there = _significant_lines(region.fork)
    lines = []
    for hunk in hunks(before, after):
        passage = after[hunk.new_start : hunk.new_end]
        if _has_one_of(absent, passage):
            lines += [line for line in passage if there.isdisjoint(_significant_lines(line))]
    return b"".join(lines)
