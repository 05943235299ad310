"""A list of numbered records inside one file, such as inline migrations, to which both sides added the same number.

Lists are told by indentation, so that this holds in any language.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.analysis.reading import read_versions
from merge_system.analysis.units import Unit
from merge_system.git.repo import encode
from merge_system.plugin import Finding, ScanContext, Severity
from merge_system.text.secrets import excerpt

from .texts import NUMBER, Texts, is_test, words

# What stands before a number: `version: `, `Migration(`, `oldVersion < `, `id="`, or only a bracket.
_LEAD = re.compile(rb"(?:\b(\w+))?(\W*)$")
_LEAD_BYTES = 60
# The keys of a table and the labels of a switch are checked as names.
_AS_KEY = re.compile(rb"""["']?\s*(?::|=>|->|=|\]\s*=)""")
_STEP_WORDS = frozenset(b"version ver revision rev migration migrate upgrade".split())
_KEY_WORDS = frozenset(b"id idx index number seq sequence step from to".split())
_ABOUT_MIGRATIONS = re.compile(rb"(?i)migrat|upgrade|changeset|journal|(?:old|schema|db|user)_?version|\bup\b\W?[:(=]")
# The number is the first thing in a tuple or a call, or in Kotlin's `5 to step`.
_OPENS_RECORD = re.compile(rb"""\s*(?:(?:new )?[\w.:&@]*[({\[]\s*)*["']?""")


class _Slot(NamedTuple):
    """The place that a number has in its record."""

    word: bytes
    signs: bytes


class _Use(NamedTuple):
    slot: _Slot
    number: int
    offset: int


def repeated_records(context: ScanContext, merged: Sequence[Texts]) -> Iterator[Finding]:
    known: dict[object, list[Finding]] = context.memo.setdefault(__name__, {})
    for texts in merged:
        key = (texts.path, context.result[texts.path])
        if key not in known:
            known[key] = list(_check(texts))
        yield from known[key]


def _uses(text: bytes) -> Iterator[_Use]:
    for found in NUMBER.finditer(text):
        start = found.start()
        before = text[max(0, start - _LEAD_BYTES) : start].rpartition(b"\n")[2]
        lead = _LEAD.search(before)
        assert lead is not None
        slot = _Slot(lead[1] or b"", b"".join(lead[2].split()))
        if slot.signs or not _AS_KEY.match(text, found.end()):
            yield _Use(slot, int(found[0]), start)


def _added_by_both(texts: Texts) -> set[tuple[_Slot, int]]:
    """The numbers that each side put in the same place of a record. Only the lines that they added are read."""
    base = Counter(texts.base.split(b"\n"))
    own, theirs = (b"\n".join(Counter(text.split(b"\n")) - base) for text in (texts.fork, texts.upstream))
    if set(NUMBER.findall(own)).isdisjoint(NUMBER.findall(theirs)):
        return set()
    return {use[:2] for use in _uses(own)} & {use[:2] for use in _uses(theirs)}


def _check(texts: Texts) -> Iterator[Finding]:
    about_migrations = _ABOUT_MIGRATIONS.search(encode(texts.path)) or _ABOUT_MIGRATIONS.search(texts.result)
    suspects = _added_by_both(texts)
    if not about_migrations:
        suspects = {(slot, number) for slot, number in suspects if _is_named(slot)}
    if not suspects:
        return
    roots = read_versions(texts.path, (texts.fork, texts.upstream, texts.result), by_lines=True)
    fork, upstream, result = (list(_uses(root.file.source)) for root in roots)
    own, theirs, merged = (Counter(use[:2] for use in uses) for uses in (fork, upstream, result))
    repeated = {item for item in suspects if merged[item] > max(own[item], theirs[item])}
    reported = set()
    for slot in sorted({slot for slot, _ in repeated}):
        numbers = {number for other, number in repeated if other == slot}
        for owner, uses in _lists(roots[2], [use for use in result if use.slot == slot]).items():
            finding = _judge(texts.path, owner, uses, numbers)
            # `Migration(4, 5)` twice is one fault, and not one for each number.
            if finding and owner not in reported:
                reported.add(owner)
                yield finding


def _is_named(slot: _Slot) -> bool:
    return not (_STEP_WORDS | _KEY_WORDS).isdisjoint(words(slot.word)[-1:])


def _lists(root: Unit, uses: Sequence[_Use]) -> dict[Unit, list[_Use]]:
    """Each use belongs to the innermost block that has another."""
    owners = {use: [root, *root.units_at(use.offset)] for use in uses}
    held = Counter(unit for units in owners.values() for unit in units)
    lists = defaultdict(list)
    for use, units in owners.items():
        if shared := [unit for unit in units if held[unit] > 1]:
            lists[shared[-1]].append(use)
    return lists


def _judge(path: str, owner: Unit, uses: Sequence[_Use], suspects: set[int]) -> Finding | None:
    counts = Counter(use.number for use in uses)
    repeated = sorted(number for number, times in counts.items() if times > 1)
    if not repeated or not suspects.issuperset(repeated):
        return None  # Where older records share a number, it does not identify them.
    twins = [use for use in uses if use.number == repeated[0]]
    severity = _severity(path, owner, twins[0], counts.keys() - set(repeated))
    if severity is None:
        return None
    file = owner.file
    lines = [file.line_at(use.offset) for use in twins]
    shown = excerpt(file.source.split(b"\n")[lines[0] - 1].strip())
    places = " and ".join(map(str, lines))
    message = f"each side added a record with the number {repeated[0]}, on lines {places} ({shown}); renumber one"
    key = f"number {repeated[0]} in {owner.name.decode(errors='replace')}"
    return Finding(path, message, severity, lines[-1], key)


def _severity(path: str, owner: Unit, use: _Use, others: set[int]) -> Severity | None:
    """None where nothing shows that the number is a place in a sequence, as with a port or a priority."""
    source = owner.file.source
    line_start = source.rfind(b"\n", 0, use.offset) + 1
    is_next = use.number - 1 in others
    is_step = not _STEP_WORDS.isdisjoint(words(use.slot.word))
    headings = [b" ".join(unit.tokens) for unit in (owner, *owner.owners())]
    is_in_migrations = any(map(_ABOUT_MIGRATIONS.search, (*headings, use.slot.word)))
    if not _is_named(use.slot):
        opens_record = _OPENS_RECORD.fullmatch(source, line_start, use.offset)
        is_call = use.slot.word[:1].islower() and not is_step
        return "veto" if opens_record and is_next and is_in_migrations and not is_call else None
    if is_test(path):
        return None
    if is_in_migrations or _ABOUT_MIGRATIONS.search(encode(path.rpartition("/")[2])):
        return "veto" if is_next or is_step or not others else None
    if is_next and is_step and _ABOUT_MIGRATIONS.search(owner.text):
        return "veto"
    return "warning" if is_next and use.number - 2 in others else None
