"""A list of numbered records inside one file, such as inline migrations, to which both sides added the same number.

Lists are told by indentation, so that this holds in any language.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from merge_system.analysis.checks import is_test_file
from merge_system.analysis.reading import read_versions
from merge_system.analysis.units import Unit
from merge_system.git.repo import encode
from merge_system.plugin import Finding, Severity
from merge_system.syntax.project_files import name_of
from merge_system.text.regexes import lazy_regex
from merge_system.text.secrets import excerpt

from .texts import NUMBER, Texts, words

# What stands before a number: `version: `, `Migration(`, `oldVersion < `, `id="`, or only a bracket.
_LEAD_BACKWARDS = lazy_regex(rb"(\W*)(\w*)")
_LEAD_BYTES = 60
# The keys of a table and the labels of a switch are checked as names.
_AS_KEY = lazy_regex(rb"""["']?\s*(?::|=>|->|=|\]\s*=)""")
_STEP_WORDS = frozenset(b"version ver revision rev migration migrate upgrade".split())
_QUALIFIERS = frozenset(
    b"add auto create cur current data database db from get id new number old prev previous register schema start "
    b"stored target to user".split()
)
_KEY_WORDS = frozenset(b"id idx index number seq sequence step from to".split())
_ABOUT_MIGRATIONS = lazy_regex(rb"(?i)migrat|upgrade|changeset|journal|(?:old|schema|db|user)_?version|\bup\b\W?[:(=]")
_ABOUT_DATABASES = lazy_regex(rb"(?i)\b(?:sql|db|(?:create|alter) table)\b")
_OTHER_CALL = lazy_regex(rb"\s*(?![\w.]*[Mm]igrat)[a-z][\w.]*\(")
# The number is the first thing in a tuple or a call, or in Kotlin's `5 to step`.
_OPENS_RECORD = lazy_regex(rb"""\s*(?:(?:new )?[\w.:&@]*[({\[]\s*)*["']?""")

# Among migrations, a name that elsewhere says nothing stands for the version.
_TESTS_VERSION = lazy_regex(rb"\s*if[ (]+\$?(?:v|cur|current|old|stored) *(?:<=?|===?) *")


class _Slot(NamedTuple):
    """The place that a number has in its record."""

    word: bytes
    signs: bytes


class _Use(NamedTuple):
    slot: _Slot
    number: int
    offset: int


def _use(text: bytes, found: re.Match[bytes]) -> _Use | None:
    start = found.start()
    before = text[max(0, start - _LEAD_BYTES) : start].rpartition(b"\n")[2]
    lead = _LEAD_BACKWARDS.match(before[::-1])
    assert lead is not None
    slot = _Slot(lead[2][::-1], b"".join(lead[1][::-1].split()))
    if not slot.signs and _AS_KEY.match(text, found.end()):
        return None
    return _Use(slot, int(found[0]), start)


def _uses(text: bytes, only: Collection[bytes] | None = None) -> Iterator[_Use]:
    for found in NUMBER.finditer(text):
        if (only is None or found[0] in only) and (use := _use(text, found)):
            yield use


def _added_by_both(texts: Texts) -> set[tuple[_Slot, int]]:
    """The numbers that each side put in the same place of a record, on lines that are not the other side's."""
    own, theirs = texts.added
    # A line that both sides added counts only if the result has it once for each.
    taken_once = _not_repeated(texts, frozenset(filter(NUMBER.search, own & theirs)))
    own_text, their_text = (b"\n".join(lines - taken_once) for lines in texts.added)
    common = set(NUMBER.findall(min(own_text, their_text, key=len)))
    if not common:
        return set()
    return {use[:2] for use in _uses(own_text, common)} & {use[:2] for use in _uses(their_text, common)}


def _not_repeated(texts: Texts, lines: frozenset[bytes]) -> set[bytes]:
    if not lines:
        return set()
    fork, upstream, result = (Counter(text.split(b"\n")) for text in texts.contents[1:])
    return {line for line in lines if result[line] <= max(fork[line], upstream[line])}


def repeated_records(texts: Texts) -> Iterator[Finding]:
    repeated = _added_by_both(texts)
    if repeated and not _is_about_migrations(encode(texts.path) + texts.result):
        repeated = {(slot, number) for slot, number in repeated if _is_named(slot)}
    if not repeated:
        return
    [root] = read_versions(texts.path, [texts.result], by_lines=True)
    # A minified bundle has many thousands of slots.
    numbers: dict[_Slot, set[int]] = defaultdict(set)
    for slot, number in repeated:
        numbers[slot].add(number)
    in_slot: dict[_Slot, list[_Use]] = defaultdict(list)
    for use in _uses(root.file.source):
        in_slot[use.slot].append(use)
    reported = set()
    for slot in sorted(numbers):
        for owner, uses in _lists(root, in_slot[slot]).items():
            finding = _judge(texts.path, owner, uses, numbers[slot])
            # `Migration(4, 5)` twice is one fault, and not one for each number.
            if finding and owner not in reported:
                reported.add(owner)
                yield finding


def _is_about_migrations(text: bytes) -> bool:
    """A quick search of a whole file."""
    lower = text.lower()
    return any(word in lower for word in (b"migrat", b"upgrade", b"changeset", b"oldversion", b"old_version"))


def _is_step(slot: _Slot) -> bool:
    """`oldVersion` and `newMigration` are, and `python_version` is not."""
    named = set(words(slot.word)) - _QUALIFIERS
    return bool(named) and named <= _STEP_WORDS


def _is_named(slot: _Slot) -> bool:
    return _is_step(slot) or slot.word.lower() in _KEY_WORDS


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
    is_step = _is_step(use.slot)
    if not _is_named(use.slot):
        if _TESTS_VERSION.fullmatch(source, line_start, use.offset):
            return "veto" if is_next and not is_test_file(path) and _is_in_migrations(owner, use) else None
        opens_record = _OPENS_RECORD.fullmatch(source, line_start, use.offset)
        is_call = use.slot.word[:1].islower() and not is_step
        return "veto" if opens_record and is_next and not is_call and _is_in_migrations(owner, use) else None
    if is_test_file(path):
        return None
    if not is_step and _OTHER_CALL.match(source, line_start):
        return None  # The id in `insert("roles", id=2)` is that of a row.
    if _is_in_migrations(owner, use) or _ABOUT_MIGRATIONS.search(encode(name_of(path))):
        return "veto" if is_next or is_step or not others else None
    if is_next and is_step and (_ABOUT_MIGRATIONS.search(owner.text) or _ABOUT_DATABASES.search(owner.text)):
        return "veto"
    return "warning" if is_next and use.number - 2 in others else None


def _is_in_migrations(owner: Unit, use: _Use) -> bool:
    """Ask this last: in a minified file, a heading is the whole text."""
    headings = [b" ".join(unit.tokens) for unit in (owner, *owner.owners())]
    return any(map(_ABOUT_MIGRATIONS.search, (*headings, use.slot.word)))
