"""The account of one file. `docs/architecture.md` explains it with an example."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial

from merge_system.analysis.changes import Change, Kind, Side, all_tokens, callee_of, definition_of, noun_of, owners_of
from merge_system.analysis.checks import is_in_assertion
from merge_system.analysis.compare import Comparison
from merge_system.analysis.dead_code import disabled_units
from merge_system.analysis.matching import Matching
from merge_system.analysis.order import misordered, past_replacements
from merge_system.analysis.owners import judge_moved_deletion, judge_owner
from merge_system.analysis.pairings import Pairings
from merge_system.analysis.passages import Passages
from merge_system.analysis.reading import read_versions
from merge_system.analysis.tokens import PUNCTUATION, Tokens
from merge_system.analysis.units import Unit
from merge_system.analysis.verdicts import KEPT, Verdict, due
from merge_system.syntax.languages import language_of
from merge_system.text.regexes import lazy_regex

_TRANSLATION = lazy_regex(r"(?i)(?:\b|_)(?:locali[sz]ation|locales?|i18n|l10n|langs?|translations?|strings|po)\b")
_MANIFEST = lazy_regex(r"requirements|constraints|package\.json$|composer\.json$|\.(?:toml|mod|gradle|kts)$|Gemfile")


def take_account(path: str, versions: Sequence[bytes], *, by_lines: bool = False) -> list[Change]:
    """The changes that are not kept. `versions` are the base, the fork, upstream and the result."""
    base, fork, upstream, result = read_versions(path, versions, by_lines=by_lines)
    made = {"fork": Matching(base, fork), "upstream": Matching(base, upstream)}
    kept = {"fork": Matching(fork, result), "upstream": Matching(upstream, result)}
    in_result = Passages(path, result.file.source)
    found: dict[object, Change] = {}
    sides: tuple[tuple[Side, Side, Unit], ...] = (("fork", "upstream", fork), ("upstream", "fork", upstream))
    for side, other, root in sides:
        pairs = Pairings(made[side], kept[side], made[other], kept[other])
        seen: Counter[object] = Counter()
        for change in _Walk(path, side, pairs, Passages(path, root.file.source), in_result).visit(root):
            # What both sides did alike, and what the result changed by itself, is seen from both sides.
            is_missing = change.status in ("lost", "overruled")
            identity = (change.line, change.tokens if is_missing else change.standing)
            seen[identity] += 1
            known = found.setdefault((identity, seen[identity]), change)
            if known.side is None and change.side:
                found[identity, seen[identity]] = change
    return list(found.values())


class _Walk:
    """Goes through one side's units, and follows each into the base, the other side and the result."""

    def __init__(self, path: str, side: Side, pairs: Pairings, in_side: Passages, in_result: Passages) -> None:
        self._side, self._pairs = side, pairs
        self._in_side, self._in_result = in_side, in_result
        self._made, self._kept = pairs.made, pairs.kept
        self._other_made, self._other_kept = pairs.other_made, pairs.other_kept
        self._twins = cache(_twins_among_children)
        language = language_of(path)
        self._is_data = language is not None and language.data
        self._is_translation = bool(_TRANSLATION.search(path))
        self._is_manifest = bool(_MANIFEST.search(path))

    def visit(self, own: Unit) -> Iterator[Change]:
        if self._is_plainly_merged(own):
            return
        base = self._made.old(own)
        other = self._other_made.new(base)
        result = self._standing(own, other)
        if result is None:
            if not self._is_untouched(own):
                yield from self._absent(own, base, other)
            return
        verdict = self._compare(own, base, other, result) if own.parent else KEPT
        if verdict.status in ("kept", "reworded"):
            verdict = judge_owner(self._pairs, own, result) or verdict
        if verdict.status != "kept" and (verdict.detail == "disabled" or not self._is_untouched(own, result)):
            yield self._change(own, base, verdict, result)
        for child in own.children:
            yield from self.visit(child)
        if own.text != result.text:
            yield from self._misplaced_children(own, result)
            yield from self._additions(result, base)
        if base and base.text != own.text:
            yield from self._deletions(base, own)

    def _misplaced_children(self, own: Unit, result: Unit) -> Iterator[Change]:
        for child, standing, verdict in misordered(self._pairs, own, result):
            if not self._is_untouched(child):
                yield self._change(child, self._made.old(child), verdict, standing)
        for child, standing, verdict in past_replacements(self._pairs, own):
            yield self._change(child, None, verdict, standing)
        for child, standing, verdict in disabled_units(own, result, self._kept):
            yield self._change(child, self._made.old(child), verdict, standing)

    def _is_untouched(self, own: Unit, result: Unit | None = None) -> bool:
        """Whether the result has its lines in their place. One neighbour tells that of a unit that both sides added."""
        # Two like functions can have the same passage, so it must be in the one that it was in.
        function = next((owner for owner in own.owners() if owner.is_definition and owner.name), None)
        standing = self._kept.new(function)
        scopes = (function.lines, standing.lines) if function and standing else None
        is_intact = partial(self._in_side.is_intact_in, self._in_result, own.lines, scopes)
        theirs = self._other_kept.old(result)
        if theirs and own.is_like(theirs) and not (self._made.old(own) or self._other_made.old(theirs)):
            return is_intact(above=False) or is_intact(below=False)
        return is_intact()

    def _standing(self, own: Unit, other: Unit | None) -> Unit | None:
        """Its unit in the result. A neighbour by the other side may look like an edit of it, and is none."""
        result = self._kept.new(own)
        if result and other and not own.is_like(result):
            theirs = self._other_kept.old(result, moves=False)
            if theirs and theirs is not other and theirs.is_like(result):
                result = None
        if result:
            return result
        result = self._other_kept.new(other)
        twin = self._kept.old(result, moves=False)
        return None if twin and result and twin.text == result.text else result

    def _is_plainly_merged(self, own: Unit) -> bool:
        """Whether at most one side changed the unit, and the result has just that, in its place."""
        result = self._kept.new(own, moves=False)
        base = self._made.old(own, moves=False)
        other = self._other_made.new(base, moves=False)
        if result and result.text == own.text:
            return base is None or other is None or base.text in (own.text, other.text)
        if base is None or base.text != own.text:
            return False
        if other is None:
            return self._other_made.new(base.parent) is not None
        return result is not None and result.text == other.text

    def _compare(self, own: Unit, base: Unit | None, other: Unit | None, result: Unit) -> Verdict:
        if own.tokens == result.tokens:
            return KEPT
        if base and base.tokens == own.tokens and (other is None or other.tokens != base.tokens):
            return KEPT  # Only the other side changed it, and its own walk judges that.
        if base is None or other is None:
            other = self._other_kept.old(result)
        old = base.tokens if base else ()
        is_setting = bool(other and own.name and own.name == other.name and not own.is_definition)
        one_value = is_setting and (self._is_data or base is None)
        comparison = Comparison(
            old,
            own.tokens,
            other.tokens if other else old,
            result.tokens,
            one_value=one_value,
            is_manifest=self._is_manifest,
            is_prose=own.file.is_prose,
            is_translation=self._is_translation,
        )
        return comparison.verdict(is_ordered=not own.is_import and not own.file.is_prose)

    def _absent(self, own: Unit, base: Unit | None, other: Unit | None) -> Iterator[Change]:
        if self._has_enough_copies(own):
            return
        if base is None:
            is_in_deleted_code = self._pairs.is_in_deleted_code(own)
            yield self._change(own, None, Verdict("overruled" if is_in_deleted_code else "lost"), None)
        elif other is None:
            # What the side only took out of the unit is gone with the rest.
            if added := _added(own.tokens, base.tokens):
                yield self._change(own, base, Verdict("overruled", words=added), None)
            for child in own.children if own.text != base.text else ():
                yield from self.visit(child)
        elif not own.is_like(base) or self._pairs.is_moved(own, base):
            yield self._change(own, base, Verdict("lost"), None)
        elif other.is_like(base) and not self._pairs.is_moved_by_other(base, other):
            yield self._change(own, base, Verdict("lost", is_shared=True), None)

    def _copies(self, unit: Unit, parent: Unit) -> tuple[int, int, int]:
        """How many like `unit` the result has under the side's `parent`, and the fewest and most that are due."""
        base = self._made.old(parent)
        owners = (base, parent, self._other_made.new(base), self._kept.new(parent))
        old, own, other, result = (self._pairs.copies(unit, owner) for owner in owners)
        return result, *due(old, own, other)

    def _has_enough_copies(self, own: Unit) -> bool:
        """Of several equal siblings, the matchings need not agree on which one is new."""
        assert own.parent is not None
        present, fewest, _ = self._copies(own, own.parent)
        return present >= max(fewest, 1)

    def _deletions(self, base: Unit, own: Unit) -> Iterator[Change]:
        for old in base.children:
            if edited := self._made.new(old, moves=False):
                yield from self._old_version(old, edited)
                continue
            if old.tokens == (b"pass",):
                continue
            other = self._other_made.new(old)
            result = self._other_kept.new(other)
            if other is None or result is None:
                continue
            twin = self._kept.old(result)
            if twin and (twin.tokens == result.tokens or self._made.old(twin) in (None, old)):
                continue
            if verdict := self._judge_deletion(old, own, other):
                yield self._change(old, old, verdict, result, "deletion")

    def _old_version(self, old: Unit, edited: Unit) -> Iterator[Change]:
        """The result may have a unit as it was, beside the side's edit of it."""
        if old.text == edited.text:
            return
        result = self._other_kept.new(self._other_made.new(old, moves=False), moves=False)
        if (
            result
            and self._kept.new(edited) not in (None, result)
            and not self._kept.old(result)
            and result.is_like(old)
        ):
            yield self._change(old, old, Verdict("lost", "removal"), result, "deletion")

    def _judge_deletion(self, old: Unit, own: Unit, other: Unit) -> Verdict | None:
        """The side took `old` out of `own`, and the result has the `other` side's version of it."""
        if self._pairs.is_moved_by_other(old, other):
            return judge_moved_deletion(self._pairs, old, other)
        if not other.is_like(old):
            return Verdict("overruled", "removal")
        present, _, most = self._copies(old, own)
        return Verdict("lost", "removal") if present > most or not present else None

    def _additions(self, result: Unit, base: Unit | None) -> Iterator[Change]:
        for new in result.children:
            sources = (self._kept, self._other_kept)
            partner = next(
                filter(None, (kept.old(new, moves=moves) for moves in (False, True) for kept in sources)), None
            )
            if partner and not self._is_mistaken_for(new, partner):
                continue
            old = next((old for old in base.children if old.words == new.words), None) if base else None
            if old and self._made.new(old) is None and old.is_like(new):
                yield self._change(old, old, Verdict("lost", "removal"), new, "deletion")
            elif new.tokens or new.children:
                verdict = Verdict("new", "repeated" if self._is_repeated(new) else "", is_shared=True)
                yield self._change(new, None, verdict, new, "none")

    def _is_mistaken_for(self, new: Unit, partner: Unit) -> bool:
        """A second copy of a side's line may look like an edit of a line that this side removed."""
        if partner.text == new.text or not self._is_repeated(new):
            return False
        copies = [child for child in new.parent.children if child.text == new.text] if new.parent else []
        sources = (kept.old(copy) for copy in copies for kept in (self._kept, self._other_kept))
        return 0 < len([source for source in sources if source and source.is_like(new)]) < len(copies)

    def _is_repeated(self, new: Unit) -> bool:
        """Whether it follows or precedes a side's unit with the same text, with nothing between but other copies."""
        if new.parent is None or not new.words or new.file.line_counts[new.text.partition(b"\n")[0].strip()] < 2:
            return False
        for twin in self._twins(new.parent)[new]:
            if twin is not new and (self._kept.old(twin) or self._other_kept.old(twin)):
                return True
        return False

    def _change(
        self, unit: Unit, base: Unit | None, verdict: Verdict, result: Unit | None, kind: Kind | None = None
    ) -> Change:
        kind = kind or self._kind(unit, base, is_whole=result is None)
        is_whole = result is None or kind == "deletion" or verdict.status == "new"
        return Change(
            None if verdict.is_shared or kind == "none" else self._side,
            self._side,
            kind,
            verdict.status,
            verdict.detail,
            unit.lines if is_whole else _own_lines(unit),
            result.lines.start if result else self._pairs.line_near(unit),
            noun_of(unit),
            unit.name,
            owners_of(unit),
            definition_of(unit),
            all_tokens(unit) if is_whole else unit.tokens,
            () if result is None else all_tokens(result) if is_whole else result.tokens,
            _own_lines(result) if result else range(0),
            self._base_lines(unit, base, verdict),
            verdict.words,
            verdict.novel,
            callee_of(unit),
            unit.is_import,
            unit.is_definition,
            lost_signs=verdict.lost_signs,
            new_signs=verdict.new_signs,
            is_in_assertion=is_in_assertion(unit),
        )

    def _base_lines(self, unit: Unit, base: Unit | None, verdict: Verdict) -> range:
        if base is None and verdict.status == "overruled":
            base = next(filter(None, map(self._made.old, unit.owners())))
        return _own_lines(base) if base and base.parent else range(0)

    def _kind(self, own: Unit, base: Unit | None, *, is_whole: bool) -> Kind:
        if base is None:
            return "insertion"
        if own.tokens != base.tokens or (is_whole and not own.is_like(base)):
            return "update"
        return "move" if self._pairs.is_moved(own, base) else "none"


def _twins_among_children(parent: Unit) -> dict[Unit, list[Unit]]:
    """For each child, those with its text from which no child with a text of its own parts it. It is one of them."""
    copies = Counter(child.text for child in parent.children)
    twins = {}
    in_run: dict[bytes, list[Unit]] = {}
    for child in parent.children:
        if copies[child.text] == 1:
            in_run = {}
        twins[child] = in_run.setdefault(child.text, [])
        twins[child].append(child)
    return twins


def _added(own: Tokens, base: Tokens) -> Tokens:
    return tuple(token for token in Counter(own) - Counter(base) if token not in PUNCTUATION)


def _own_lines(unit: Unit) -> range:
    """Its lines, up to the first child that starts a line and has the rest of it."""
    lines = unit.lines
    body = [child.lines.start for child in unit.children[:20] if not child.text.startswith((b"@", b"#["))]
    if body and (unit.is_definition or unit.children[-1].is_ordered or unit.children[-1].lines.stop >= lines.stop - 1):
        return range(lines.start, max(lines.start + 1, next((line for line in body if line > lines.start), lines.stop)))
    return lines
