"""Accounting for one side's changes to one text: each is kept in some form, or it is lost."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, filterfalse, islice
from typing import Literal, NamedTuple

from msgspec import Struct

from merge_system.plugin import MAX_LINE_BYTES, differing_zones, hunks, similarity, tokens

from .versions import Versions, is_superseded, versions_by_shape

# Formatters add, drop and swap these freely.
_LAYOUT = frozenset((b",", b";", b"\\", b'"', b"'", b"`", b"import"))
_BRACKETS = frozenset((b"(", b")", b"[", b"]", b"{", b"}"))
_WORD = re.compile(rb"[\w\x80-\xff]")
LINE_END_COMMENT = re.compile(rb"[ \t](?://|#) .*")
_ALIKE = 0.6
_MAX_COMPARED = 100


class Line(Struct, frozen=True, gc=False):
    number: int
    text: bytes


class Loss(NamedTuple):
    """`missing` lines of the side are not in the result; `restored` lines that it removed are.

    `altered` means that something close to them is there, and `order` that only their place differs.
    `stale` means that the edit is there, but not in a copy of the line that the other side made.
    `moved` means that the restored lines are back in a place to which the other side moved them,
    and `elsewhere` that the other side may have a need of its own for them there.
    """

    kind: Literal["lost", "altered", "order", "stale", "moved", "elsewhere"]
    missing: list[Line]
    restored: list[Line]
    line: int


def significant_lines(text: bytes) -> list[Line]:
    """Lines with their white space squeezed and no last comma, apart from those that hold only brackets or a rule."""
    lines = enumerate(map(b" ".join, map(bytes.split, shortened(text).split(b"\n"))), 1)
    return [Line(number, line.removesuffix(b",")) for number, line in lines if line.strip(b" (){}[],;-=~")]


def overlong_lines(text: bytes) -> set[bytes]:
    lines = text.split(b"\n") if len(text) > MAX_LINE_BYTES else [b""]
    return {line for line in lines if len(line) > MAX_LINE_BYTES} if max(map(len, lines)) > MAX_LINE_BYTES else set()


def shortened(text: bytes) -> bytes:
    """A line that is too long to compare word by word becomes its start and a digest, so it is compared whole."""
    short = {
        line: b"%b ... %b" % (line[:200], hashlib.sha256(line.strip()).hexdigest().encode())
        for line in overlong_lines(text)
    }
    return b"\n".join([short.get(line, line) for line in text.split(b"\n")]) if short else text


def terms(text: bytes) -> list[bytes]:
    return list(filterfalse(_LAYOUT.__contains__, tokens(text)))


def _words(items: Iterable[bytes]) -> list[bytes]:
    """The words among `items`; where there are none, the operators."""
    meaningful = [item for item in items if item not in _BRACKETS]
    return [item for item in meaningful if _WORD.match(item)] or meaningful


class _Part:
    """One version's lines within a zone."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self.texts = [line.text for line in lines]
        self.counts = Counter(self.texts)

    @cached_property
    def terms_by_line(self) -> list[list[bytes]]:
        return [terms(text) for text in self.texts]

    @cached_property
    def terms(self) -> list[bytes]:
        return terms(b"\n".join(self.texts))

    @cached_property
    def term_counts(self) -> Counter[bytes]:
        return Counter(self.terms)

    @cached_property
    def versions(self) -> Versions:
        return versions_by_shape(self.texts)

    @cached_property
    def _stream(self) -> bytes:
        return _joined(self.terms)

    def occurrences(self, run: Sequence[bytes]) -> int:
        return self._stream.count(_joined(run))

    def by_line(self, positions: Iterable[int]) -> list[list[bytes]]:
        """The terms at `positions`, sorted into their lines."""
        owners = [index for index, line in enumerate(self.terms_by_line) for _ in line]
        found: list[list[bytes]] = [[] for _ in self.lines]
        for position in positions:
            found[owners[position]].append(self.terms[position])
        return found


class Lookup:
    """Lines as terms, searchable by likeness."""

    def __init__(self, lines: list[list[bytes]]) -> None:
        self.lines = lines
        self.terms = set(chain.from_iterable(lines))
        self._holding: dict[bytes, list[int]] = defaultdict(list)
        for index, line in enumerate(lines):
            for term in set(line):
                self._holding[term].append(index)

    def nearest(self, line: list[bytes], limit: int) -> Iterable[int]:
        """Found through the line's rarest terms, so that a large rewrite does not take quadratic time."""
        places = sorted((self._holding[term] for term in dict.fromkeys(line) if term in self.terms), key=len)
        return dict.fromkeys(islice(chain.from_iterable(places), limit))

    def alike(self, line: list[bytes]) -> list[list[bytes]]:
        nearest = self.nearest(line, _MAX_COMPARED)
        return [self.lines[index] for index in nearest if similarity(line, self.lines[index]) >= _ALIKE]


def _joined(run: Iterable[bytes]) -> bytes:
    kept = list(filterfalse(_BRACKETS.__contains__, run))
    return b"\0%b\1" % b"\1\0".join(kept) if kept else b""


def _due(base: int, side: int, other: int) -> int:
    """How many of something a merge has. What both sides add or remove may be one and the same."""
    if side >= base and other >= base:
        return max(side, other)
    return min(side, other) if side <= base and other <= base else side + other - base


def words_are_back(
    removed: Sequence[bytes], base: Counter[bytes], side: Counter[bytes], other: Counter[bytes], result: Counter[bytes]
) -> bool:
    """Whether words that the side removed are in the result, with no claim to them by the other side."""
    contested = [word for word in removed if side[word] < base[word]]
    back = [word for word in contested if result[word] > _due(base[word], side[word], other[word])]
    return bool(back) and len(back) * 2 >= len(contested) and max(contested, key=len) in back


class _Zone:
    """The lines between two that all four versions share."""

    def __init__(self, parts: Sequence[Sequence[Line]], line: int) -> None:
        self.base, self.side, self.other, self.result = map(_Part, parts)
        self.line = line

    def due(self, text: bytes) -> int:
        return _due(self.base.counts[text], self.side.counts[text], self.other.counts[text])

    @cached_property
    def surplus(self) -> Counter[bytes]:
        """Lines of the result that neither side accounts for here."""
        return +Counter({text: number - self.due(text) for text, number in self.result.counts.items()})

    @cached_property
    def novel(self) -> "Lookup":
        """Lines of the result that no version has here."""
        known = (self.base.counts, self.side.counts, self.other.counts)
        return Lookup([terms(text) for text in self.result.counts if not any(text in counts for counts in known)])

    @cached_property
    def from_other(self) -> "Lookup":
        """Lines that the other side wrote and the result kept."""
        return Lookup([terms(text) for text in self.other.counts - self.base.counts if text in self.result.counts])

    @cached_property
    def edits(self) -> tuple[list[list[bytes]], list[list[bytes]]]:
        """The terms that the side removed from each base line, and those it added to each of its own."""
        removed: list[int] = []
        added: list[int] = []
        old_offsets, new_offsets = ([0, *accumulate(map(len, part.terms_by_line))] for part in (self.base, self.side))
        for lines in hunks(self.base.texts, self.side.texts):
            old, new = old_offsets[lines.old_start], new_offsets[lines.new_start]
            before = list(chain.from_iterable(self.base.terms_by_line[lines.old_start : lines.old_end]))
            after = list(chain.from_iterable(self.side.terms_by_line[lines.new_start : lines.new_end]))
            for hunk in hunks(before, after):
                removed += range(old + hunk.old_start, old + hunk.old_end)
                added += range(new + hunk.new_start, new + hunk.new_end)
        return self.base.by_line(removed), self.side.by_line(added)


def _zones(versions: Sequence[Sequence[Line]]) -> list[_Zone]:
    zones = []
    for spans in differing_zones([[line.text for line in version] for version in versions]):
        parts = [version[span] for version, span in zip(versions, spans, strict=True)]
        near = parts[3][:1] or versions[3][max(0, spans[3].start - 1) : spans[3].start]
        zones.append(_Zone(parts, near[0].number if near else 1))
    return zones


def find_losses(
    base: Sequence[Line], side: Sequence[Line], other: Sequence[Line], result: Sequence[Line]
) -> Iterator[Loss]:
    ledger = _Ledger(_zones((base, side, other, result)), *(_Part(lines) for lines in (base, side, other, result)))
    return ledger.losses()


class _Ledger:
    def __init__(self, zones: list[_Zone], base: _Part, side: _Part, other: _Part, result: _Part) -> None:
        self._zones = zones
        self._base, self._side, self._other, self._result = base, side, other, result
        self._surplus: Counter[bytes] = Counter()
        for zone in zones:
            self._surplus.update(zone.surplus)
        self._novel = Lookup([line for zone in zones for line in zone.novel.lines])

    def losses(self) -> Iterator[Loss]:
        for zone in self._zones:
            if zone.side.texts == zone.base.texts:
                continue
            if zone.side.texts == zone.result.texts:
                yield from self._stale_copies(zone)
                continue
            fates = self._additions(zone)
            restored = self._deletions(zone, bool(fates["lost"]))
            if fates["lost"] or restored:
                yield Loss("lost", fates["lost"], restored, zone.line)
            elif fates["altered"]:
                yield Loss("altered", fates["altered"], [], zone.line)
            elif (
                fates["order"]
                and zone.result.texts == zone.other.texts
                and all(self._other.counts[line.text] == 1 for line in fates["order"])
                and len(zone.other.texts) == len(zone.base.texts)
            ):
                yield Loss("order", fates["order"], [], zone.line)
            else:
                yield from self._stale_copies(zone)

    def _stale_copies(self, zone: _Zone) -> Iterator[Loss]:
        for text in zone.base.counts:
            if text in self._side.counts or text in zone.result.counts or text not in self._other.counts:
                continue
            old = terms(text)
            edits = (terms(new) for new in islice(zone.side.counts, _MAX_COMPARED) if new not in zone.base.counts)
            if text in self._result.counts and len(old) >= 8 and any(similarity(old, new) >= 0.7 for new in edits):
                copy = self._result.lines[self._result.texts.index(text)]
                yield Loss("stale", [], [copy], copy.number)

    def _additions(self, zone: _Zone) -> dict[str, list[Line]]:
        fates: dict[str, list[Line]] = {"lost": [], "altered": [], "order": [], "kept": []}
        short = {text: zone.due(text) - zone.result.counts[text] for text in zone.side.counts - zone.base.counts}
        for index, line in enumerate(zone.side.lines):
            if short.get(line.text, 0) > 0:
                short[line.text] -= 1
                fates[self._fate(zone, index)].append(line)
        return fates

    def _fate(self, zone: _Zone, index: int) -> str:
        text, own = zone.side.texts[index], zone.side.terms_by_line[index]
        if self._surplus[text]:
            self._surplus[text] -= 1
            return "order" if self._side.counts[text] == self._base.counts[text] else "kept"
        if self._result.counts[text] >= self._side.counts[text] > self._base.counts[text] == 0:
            return "kept"  # The other side added the same line elsewhere.
        if self._side.counts[text] <= self._base.counts[text] > self._other.counts[text]:
            return "kept"  # The side only moved a line that the other side changed.
        added = _words(zone.edits[1][index])
        if not added:
            # The side only laid the line out anew, or cut something from it. It must still be there in some form.
            present = self._result.occurrences(own) or any(
                similarity(own, line) >= _ALIKE for line in zone.result.terms_by_line[:_MAX_COMPARED]
            )
            contested = zone.other.texts != zone.base.texts and not zone.other.occurrences(own)
            return "kept" if present or contested or not _words(own) else "lost"
        parts = (zone.base, zone.side, zone.other)
        if zone.result.occurrences(own) >= max(1, _due(*(part.occurrences(own) for part in parts))):
            return "kept"
        if is_superseded(text, zone.base.versions, zone.result.versions):
            return "kept"
        return self._combined(zone, own, added)

    def _combined(self, zone: _Zone, own: list[bytes], added: list[bytes]) -> str:
        """Whether the words that the side added live on in a line that is not the side's own."""
        wanted = set(added)
        counts = (zone.base.term_counts, zone.side.term_counts, zone.other.term_counts)
        enough = all(zone.result.term_counts[word] >= max(1, _due(*(c[word] for c in counts))) for word in wanted)
        if enough and wanted <= zone.novel.terms:
            return "kept"
        if enough and any(wanted <= set(line) for line in zone.from_other.alike(own)):
            return "kept"
        alike, here = self._novel.alike(own), zone.novel.alike(own)
        if any(wanted <= set(line) and line not in here for line in alike):
            return "kept"
        # The other side may be replacing a name that the line mentions, or have changed the very same value.
        retired = {word for word in wanted if self._other.term_counts[word] < self._base.term_counts[word]}
        fate = "lost"
        for line in alike:
            absent = wanted.difference(line)
            # A line that merely lacks some of the words has lost them. One with others in their place is rewritten.
            replaced = not set(_words(line)) <= set(own)
            if absent < wanted and absent <= retired:
                if (
                    not absent
                    or (replaced and line in here)
                    or not any(self._other.term_counts[word] for word in absent)
                ):
                    return "kept"
                fate = "altered"
            fresh = any(not any(count[word] for count in counts) for word in _words(line))
            if line in here and fresh and (absent < wanted or zone.other.texts != zone.base.texts):
                fate = "altered"
            if replaced and len(wanted) * 2 > len(set(_words(own))) and len(absent) * 3 <= len(wanted):
                fate = "altered"
        return fate

    def _deletions(self, zone: _Zone, replacement_lost: bool) -> list[Line]:
        restored = []
        excess = {text: zone.result.counts[text] - zone.due(text) for text in zone.base.counts - zone.side.counts}
        for index, line in enumerate(zone.base.lines):
            text = line.text
            if text not in excess or self._side.counts[text] >= self._base.counts[text]:
                continue
            removed = _words(zone.edits[0][index])
            if excess[text] > 0 and (removed or replacement_lost):
                whole_file = (part.counts[text] for part in (self._base, self._side, self._other))
                if self._result.counts[text] > _due(*whole_file) and (replacement_lost or self._back(zone, removed)):
                    excess[text] -= 1
                    restored.append(line)
            elif (
                removed
                and text not in zone.result.counts
                and not is_superseded(text, {}, zone.result.versions)
                and self._back(zone, removed)
            ):
                own = zone.base.terms_by_line[index]
                if zone.from_other.alike(own) or zone.novel.alike(own):
                    restored.append(line)
        return restored

    def _back(self, zone: _Zone, removed: list[bytes]) -> bool:
        parts = (zone.base, zone.side, zone.other, zone.result)
        return words_are_back(removed, *(part.term_counts for part in parts))
