"""Following a lost change to today's tree, in search of code that does its job."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import PurePosixPath

from merge_system.analysis.line_units import IMPORT
from merge_system.git.repo import encode
from merge_system.history.audit.fates import Successor
from merge_system.history.audit.losses import Loss, LostChange
from merge_system.history.audit.places import Place, Places
from merge_system.history.audit.today import Today
from merge_system.history.audit.wording import (
    best_passage,
    has_text,
    joined,
    likeness,
    names_in,
    parts_of,
    share_in,
    span,
    targets,
)
from merge_system.plan.file_kinds import file_type, is_manifest
from merge_system.scan.account.imports import imported_names, words_by_place
from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveText
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.languages import symbols_of
from merge_system.text.diff import word_set
from merge_system.text.names import suffix

# Code that has this share of a change's words is that change in another form. In its very place, less will do.
_SHARE = 0.7
_SHARE_IN_PLACE = 0.5
_ALIKE = 0.5
_SAME_STATEMENT = 0.6
_NEAR_COPY = 0.8
# A shorter line, such as `return`, is in another file by chance. So are fewer names, or fewer lines.
_TELLING_LINE = 12
_TELLING = 3
# A name that more files have does not point to any of them.
_RARE = 12
_FEW_FILES = 3
_MAX_FILES = 6
# Code that replaces a statement may be this many lines below it.
_NEAR = 20
# Among more new lines than this, it no longer matters which are edits of which.
_MAX_SORTED = 12
_DIGEST = re.compile(rb"[0-9a-f]{20,}")
_QUOTES_CODE = ("patch", "diff", "orig", "rej", "bak", "snap")


class Trail:
    """One loss, and the file at `path`, in which it would stand today. `commit` is its side's parent of the sync."""

    def __init__(self, today: Today, loss: Loss, commit: str, path: str) -> None:
        self._today, self._loss, self._commit, self.path = today, loss, commit, path
        self.base = today.text(loss.path, loss.inputs[0])
        self.own = today.text(loss.path, loss.own)
        self.other = today.text(loss.path, loss.other)
        self.then = today.text(loss.path, loss.result)
        self.now = today.text(path, today.tree.get(path))
        self._lost_numbers = {line.number for lost in loss.changes for line in lost.lines}
        self._places = cache(self._match_with)

    def _match_with(self, later: LiveText) -> Places:
        return Places(self.own, later)

    def place_of(self, lost: LostChange, later: LiveText | None = None) -> Place:
        return self._places(later or self.now).of(lost.lines, self._lost_numbers)

    def successor_of(self, lost: LostChange) -> Successor | None:
        change = lost.change
        if change.detail in ("disabled", "overwritten"):
            return None  # Its text never left, so only the account can tell whether it works again.
        if change.detail in ("order", "owner") or has_text(self.now, lost.lines, beyond=self.then):
            return Successor("restored", self.path)
        if self._places(self.now).has_in_place(lost.lines) and self.place_of(lost).is_intact:
            return Successor("restored", self.path)
        if change.is_import:
            return None if self.lacks_import(lost) else Successor("unneeded")
        if change.is_definition and not change.owners and change.name in self._newly_imported:
            return Successor("moved")
        if self._is_imported_elsewhere(lost):
            return None
        if self.is_still_used(lost):
            return self._moved(lost) if change.is_definition else None
        if self._has_another_name(lost) or self._has_another_digest(lost) or self._has_upstreams_words(lost):
            return Successor("rewritten", self.path, self.place_of(lost).line)
        return self._rewritten_in_place(lost) or self._rewritten_in_file(lost) or self._moved(lost)

    def _has_upstreams_words(self, lost: LostChange) -> bool:
        """The statement has all that upstream wrote, and more that the fork has kept."""
        if self._loss.side != "upstream" or not lost.change.standing:
            return False
        return word_set(b" ".join(lost.change.words)) <= word_set(joined(self.place_of(lost).between))

    def _has_another_name(self, lost: LostChange) -> bool:
        """All that is lost is a name that nothing asks for: a definition's, or one whose twin stands there."""
        change = lost.change
        if not (change.standing and change.novel and change.words):
            return False
        if names_in(b" ".join(change.words)) != set(change.words):
            return False  # It has a number or a string.
        if any(map(self._today.index.count_files, change.words)):
            return False
        if change.is_definition and change.words == (change.name,):
            return True
        return share_in(parts_of(change.words), change.novel) >= _SHARE

    def _has_another_digest(self, lost: LostChange) -> bool:
        """A tool has written the same key with a newer hash."""
        names = names_in(b" ".join(lost.change.words))
        if not names or not all(map(_DIGEST.fullmatch, names)) or is_manifest(self.path):
            return False
        there = {_DIGEST.sub(b"", line.text) for line in self._fresh_lines}
        return all(_DIGEST.sub(b"", line.text) in there for line in lost.lines)

    @cached_property
    def _newly_imported(self) -> set[bytes]:
        return words_by_place(self.now)[0] - words_by_place(self.own)[0]

    def lacks_import(self, lost: LostChange) -> bool:
        """Whether today's file uses a name that it neither imports nor defines. Or the import is for its effect."""
        if lost.change.standing and not lost.change.words:
            return False
        names = imported_names(lost.change)
        imported, used = words_by_place(self.now)
        if b"include" in lost.change.tokens[:2]:
            return self._lacks_header(lost, imported, used)
        if names.isdisjoint(words_by_place(self.own)[1]):
            return self._imports_run_code and share_in(parts_of(self.brought(lost)), imported) < 1
        # A line that is new to the file and has the name may be its definition.
        old_uses = word_set(joined(line for line in self.now.lines if line.text in self.own.counts))
        return bool((names & used & old_uses) - imported)

    @property
    def _imports_run_code(self) -> bool:
        """Where a module is a package of declarations, as in Java, an import only binds a name."""
        symbols = symbols_of(self.path)
        return symbols is None or symbols.modules.scope != "package"

    def _lacks_header(self, lost: LostChange, imported: set[bytes], used: set[bytes]) -> bool:
        """An include does not say what it declares, so the header's own name stands for that."""
        stem = lost.lines[0].text.rpartition(b"/")[2].removeprefix(b"#include").partition(b".")[0]
        names = word_set(stem)
        return not names <= imported and share_in(parts_of(names), used) == 1

    def is_left_dangling(self, lost: LostChange) -> bool:
        """Whether today's file has the other half of it: a style that is used, or a key that is now only written."""
        if lost.change.is_import:
            return False
        words = names_in(b" ".join(self.brought(lost))) & self._words_now
        if self.other.content != self.base.content:
            words -= word_set(self.other.live)
        head = lost.lines[0].text
        for word in words:
            if self._today.index.count_files(word) > _RARE:
                continue
            uses = [line for line in self.now.lines if word in line.text and word in word_set(line.text)]
            if head.endswith(b"{") and word_set(head) == {word} and head not in self.now.counts:
                return True
            if len(uses) == 1 and not self._is_fresh(uses[0]) and self._today.index.count_files(word) <= _FEW_FILES:
                return True
        return False

    @cached_property
    def is_reworked_by_hand(self) -> bool:
        """The other side left the file alone, and the person who merged wrote new lines in it."""
        return self.other.content == self.base.content and any(map(self.is_from_neither_side, self.then.lines))

    def adaptation(self, lost: LostChange, *, is_deliberate: bool) -> Line | None:
        """A line that the sync brought in for the change, and that today's file still has.

        Near the place, it is one that the merger wrote with the change's words. Where the change was taken out on
        purpose, any line that the merger wrote there will do, and so will the other side's lines with those words.
        """
        place = self.place_of(lost, self.then)
        nearby = self.then.within(range(place.line - _NEAR, place.line + span(place.between) + _NEAR))
        new = [line for line in nearby if line.text in self.now.counts and line.text not in self.own.counts]
        by_hand = [line for line in new if self.is_from_neither_side(line)]
        parts = parts_of(self.key_words(lost))
        alike = [line for line in new if share_in(parts, [line.text]) >= _SHARE_IN_PLACE]
        found = [line for line in by_hand if line in alike]
        if is_deliberate:
            found = found or by_hand or alike
        if not found:
            return None
        return next(line for line in self.now.lines if line.text == found[0].text)

    def brought(self, lost: LostChange) -> set[bytes]:
        """The words that make the change. An edit of a line is told by those that it added."""
        change = lost.change
        if change.words:
            words = word_set(b" ".join(change.words))
        else:
            words = word_set(joined(lost.lines))
            if change.kind == "update":
                words -= word_set(joined(self.base.within(change.base_lines)))
        return words - KEYWORDS or words

    def key_words(self, lost: LostChange) -> set[bytes]:
        """Those of its words that were new to the file. In `hooks.add(ours)`, the others are in any such line."""
        brought = self.brought(lost)
        return names_in(b" ".join(brought - self._words_of_base)) or brought

    @cached_property
    def _words_of_base(self) -> set[bytes]:
        return word_set(self.base.live)

    def vanished(self, lost: LostChange) -> set[bytes]:
        """The names that it brought, and that today's file has nowhere."""
        return names_in(b" ".join(self.brought(lost))) - self._words_now

    def has_lost_name(self, name: bytes) -> bool:
        return not word_set(name) <= self._words_now

    def is_still_used(self, lost: LostChange) -> bool:
        """Whether today's file uses a name that only the lost change defined or imported."""
        if lost.change.is_import:
            return not imported_names(lost.change).isdisjoint(words_by_place(self.now)[1])
        if self._is_imported_elsewhere(lost):
            return True
        if "name still used" not in lost.signs:
            return False
        if lost.change.definition and not lost.change.is_definition and self.stand_ins(lost):
            return False  # A function's variable may be bound in many ways.
        names = names_in(lost.change.name)
        uses = [line for line in self.now.lines if lost.change.name in line.text and names <= word_set(line.text)]
        # A line that is new to the file may define it again, and a common name may be anyone's.
        return self._is_telling(names) and bool(uses) and not any(map(self._is_fresh, uses))

    def _is_imported_elsewhere(self, lost: LostChange) -> bool:
        """Whether another file still imports a lost definition from this one."""
        change, today = lost.change, self._today
        if not change.is_definition or change.owners or not self.has_lost_name(change.name):
            return False
        module = word_set(encode(PurePosixPath(self.path).stem))
        paths = [path for path in today.index.files_with([change.name], 1) if suffix(path) == suffix(self.path)]
        for path in paths[:_MAX_FILES]:
            lines = today.text(path, today.tree[path]).lines
            if any(IMPORT.match(line.text) and {change.name, *module} <= word_set(line.text) for line in lines):
                return True
        return False

    def is_from_neither_side(self, line: Line) -> bool:
        return not any(line.text in version.counts for version in (self.base, self.own, self.other))

    @cached_property
    def _words_now(self) -> set[bytes]:
        return word_set(self.now.live)

    def stand_ins(self, lost: LostChange) -> list[Line]:
        """Today's lines in its place, apart from the base's, its side's, and edits of its neighbours."""
        place = self.place_of(lost)
        fresh = [line for line in place.between if self._is_fresh(line)]
        if len(fresh) > _MAX_SORTED:
            return fresh
        return [
            line for line in fresh if likeness([line], place.displaced) <= max(_ALIKE, likeness([line], lost.lines))
        ]

    def _is_fresh(self, line: Line) -> bool:
        return self.now.counts[line.text] > max(self.own.counts[line.text], self.base.counts[line.text])

    def _rewritten_in_place(self, lost: LostChange) -> Successor | None:
        change, stand_ins = lost.change, self.stand_ins(lost)
        if not stand_ins:
            return None
        found = Successor("rewritten", self.path, stand_ins[0].number)
        words, room = self.key_words(lost), _room_for(lost.lines)
        if best_passage(words, stand_ins, room)[0] >= _SHARE_IN_PLACE:
            return found
        # A like line of upstream's is a rival. Any other was written by someone who had the change before them.
        adapted = stand_ins
        if self._loss.side == "fork":
            adapted = [line for line in stand_ins if line.text not in self.other.counts]
        if best_passage(words, adapted, room, loosely=True)[0] >= _SHARE_IN_PLACE:
            return found
        if change.standing and change.words and KEYWORDS.issuperset(change.words):
            return found  # As where `if` has become `elif`.
        if self.is_plain_omission(lost):
            return None
        if likeness(lost.lines, adapted) >= _ALIKE:
            return found
        is_reworked = any(line.text not in self.then.counts for line in stand_ins) and not self.place_of(lost).is_intact
        return found if is_reworked and not change.is_definition else None

    def has_counterpart(self, lost: LostChange) -> bool:
        """Whether the statement that it edited is still in its place, in some form."""
        between = self.place_of(lost).between
        original = self.base.within(lost.change.base_lines)
        return likeness(lost.lines, between) >= _ALIKE or likeness(original, between) >= _SHARE

    def has_rival(self, lost: LostChange) -> bool:
        """Whether what stands in its place may have its job, and is not merely an addition at the same place."""
        stand_ins = self.stand_ins(lost)
        if lost.change.is_definition:
            return best_passage({lost.change.name}, stand_ins, 1, loosely=True)[0] > 0
        first = self.place_of(lost).line
        nearby = [line for line in self._fresh_lines if first <= line.number < first + _NEAR]
        if not targets(lost.lines).isdisjoint(targets([*stand_ins, *nearby])):
            return True
        if any(line.text not in self.own.counts for line in self.place_of(lost, self.base).between):
            return bool(stand_ins)  # Both took the place of the same lines.
        later = [line for line in stand_ins if line.text not in self.then.counts]
        return not names_in(joined(later)).isdisjoint(names_in(joined(lost.lines))) and bool(lost.change.definition)

    def is_plain_omission(self, lost: LostChange) -> bool:
        """The sync kept the statement without a name, such as an argument, and put nothing there instead."""
        change = lost.change
        if change.status != "lost" or not change.standing or change.novel or change.detail:
            return False
        added = set(change.standing) - set(change.tokens) - word_set(self.other.live)
        if names_in(b" ".join(added)) or not self.vanished(lost):
            return False
        place = self.place_of(lost)
        return place.is_intact and likeness(lost.lines, place.between) >= _SAME_STATEMENT

    def _rewritten_in_file(self, lost: LostChange) -> Successor | None:
        """Few words prove little, so they count only near the place, unless one of them is rare."""
        lines = self._fresh_lines
        if number := self._near_copy(lost):
            return Successor("rewritten", self.path, number)
        if not self._is_telling(self.key_words(lost)):
            place, room = self.place_of(lost), _room_for(lost.lines)
            near = range(place.line - room, place.line + span(place.between) + room)
            lines = [line for line in lines if line.number in near]
        number = self._find_in(lost, lines)
        return Successor("rewritten", self.path, number) if number else None

    def _near_copy(self, lost: LostChange) -> int | None:
        """Away from its place, the fork has written a line that is much like the change's longest."""
        longest = max(lost.lines, key=lambda line: len(line.text))
        names = names_in(longest.text)
        if len(names) < _TELLING or self._loss.side != "fork":
            return None
        here = self.place_of(lost).between
        for line in self._fresh_lines:
            if line in here or line.text in self.other.counts or len(names - word_set(line.text)) > 1:
                continue
            if (
                self.key_words(lost) <= self._words_of_base | word_set(line.text)
                and likeness([longest], [line]) >= _NEAR_COPY
            ):
                return line.number
        return None

    def _find_in(self, lost: LostChange, lines: Sequence[Line], least_likeness: float = 0) -> int | None:
        """Where some of these lines have the change's words, or have its shape and most of its names."""
        room = _room_for(lost.lines)
        words = self.key_words(lost)
        if lost.change.is_definition and not lost.change.standing:
            if number := _namesake(lost, lines):
                return number
            words = self.brought(lost)  # Its name alone may be a call.
        share, number = best_passage(words, lines, room)
        if share >= _SHARE and likeness(lost.lines, _around(lines, number, room)) >= least_likeness:
            return number
        written = [line for line in lines if line.text not in self.other.counts]
        share, number = best_passage(self.brought(lost), written, room, loosely=True)
        if share >= _SHARE and likeness(lost.lines, _around(written, number, room)) >= _SHARE and len(words) > 1:
            return number
        return None

    @cached_property
    def _fresh_lines(self) -> list[Line]:
        return [line for line in self.now.lines if self._is_fresh(line)]

    def _is_telling(self, words: set[bytes]) -> bool:
        names = names_in(b" ".join(words))
        return len(names) >= _TELLING or any(self._today.index.count_files(name) <= _RARE for name in names)

    def _moved(self, lost: LostChange) -> Successor | None:
        names = names_in(joined(lost.lines))
        if not self._is_telling(names):
            return None
        is_telling = self._is_telling(self.key_words(lost))
        # While its surroundings stay where they were, the same words in another file are likely another use of them.
        least_likeness = _SHARE if self.place_of(lost).is_intact else 0
        searches = [names, names_in(b" ".join(self.key_words(lost)))]
        if lost.change.is_definition:
            searches.append(names_in(lost.change.name))
        for wanted in filter(self._is_telling, searches):
            for path, text, before in self._other_files(wanted):
                number = _copy_in(text, before, lost.lines)
                if is_telling and not number:
                    fresh = [line for line in text.lines if line.text not in before.counts]
                    number = self._find_in(lost, fresh, least_likeness)
                if number:
                    return Successor("moved", path, number)
        return None

    def new_home(self, lost: LostChange) -> str | None:
        """The other file to which the code around the change has moved."""
        left = [line for line in _telling(self.place_of(lost).neighbours) if line.text not in self.now.counts]
        if len(left) < _TELLING - 1:
            return None
        for path, text, before in self._other_files(names_in(joined(left))):
            there = [line for line in left if text.counts[line.text] > before.counts[line.text]]
            if len(there) >= _SHARE * len(left):
                return path
        return None

    def _other_files(self, names: set[bytes]) -> Iterator[tuple[str, LiveText, LiveText]]:
        """Those that have most of the names, each as it is today and as it was before the sync."""
        today = self._today
        paths = today.index.files_with(names, _SHARE_IN_PLACE)
        for path in [path for path in paths if path != self.path and can_hold(path, self.path)][:_MAX_FILES]:
            before = today.tree_at(self._commit).get(path)
            yield path, today.text(path, today.tree[path]), today.text(path, before)


def _namesake(lost: LostChange, lines: Sequence[Line]) -> int | None:
    """A definition may come back with a new body. Its first line then starts in the same way."""
    name = lost.change.name
    start = next((line.text.partition(name)[0] for line in lost.lines if name in line.text), None)
    if not name or start is None:
        return None
    for line in lines:
        if name not in line.text or not word_set(name) <= word_set(line.text):
            continue
        if (start and line.text.startswith(start + name)) or likeness(lost.lines[:1], [line]) >= _SHARE:
            return line.number
    return None


def _copy_in(text: LiveText, before: LiveText, lines: Sequence[Line]) -> int | None:
    """Where another file has most of the lines. A line or two that it always had is a look-alike, not a successor."""
    telling = _telling(lines)
    there = [line.text for line in telling if line.text in text.counts]
    if 2 * len(there) <= len(telling):
        return None
    if len(there) < _TELLING and all(text.counts[line] <= before.counts[line] for line in there):
        return None
    return next(line.number for line in text.lines if line.text == there[0])


def _around(lines: Sequence[Line], number: int, room: int) -> list[Line]:
    return [line for line in lines if abs(line.number - number) < room]


def _telling(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if len(line.text) >= _TELLING_LINE]


def can_hold(home: str, path: str) -> bool:
    """Code that a document or a patch quotes does not run."""
    return suffix(home) not in _QUOTES_CODE and (file_type(home) == "prose") == (file_type(path) == "prose")


def _room_for(lines: Sequence[Line]) -> int:
    """How many lines of a file a change may take up when it is written anew."""
    return 2 * span(lines) + 3
