"""Whether constants are a table in which each number names one thing, as with opcodes or flags."""

from collections.abc import Sequence

from merge_system.syntax.language import Role
from merge_system.text.regexes import lazy_regex

_FAMILY = lazy_regex(rb"[A-Za-z][a-z]+|[A-Z]+(?=_)|.+")
_WORD = lazy_regex(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SMALLEST_TABLE = 4
_QUANTITIES = frozenset(
    b"attempts bytes capacity cost count days default delay depth duration gas height interval len length limit "
    b"margin max maximum millis min minimum minutes ms num padding retries seconds secs size threshold timeout ttl "
    b"version weight width".split()
)
_IDENTIFIERS = frozenset(
    b"action cmd code command err errno error event flag id kind message msg op opcode port request state status tag "
    b"type".split()
)


def family_of_constant(name: bytes) -> bytes:
    """`FLAG` for `FLAG_READ`, and `op` for `opAdd`."""
    found = _FAMILY.match(name)
    return found[0] if found else b""


def is_table(family: Sequence[Role], sharing: Sequence[Role]) -> bool:
    """Whether it is a fault that some constants of a family are `sharing` a number."""
    numbers = {role.number for role in family if role.number is not None}
    # Constants that are few, or that often share a value, are settings.
    repeats = len(family) - len(numbers)
    if len(family) < _SMALLEST_TABLE or repeats > 1 + len(family) // 10:
        return False
    names = [_words(role.name) for role in sharing]
    if all(words[0] in _QUANTITIES or words[-1] in _QUANTITIES for words in names):
        return False
    if all(words[0] in _IDENTIFIERS or words[-1] in _IDENTIFIERS for words in names):
        return True
    return _is_counted(numbers, sharing[0].number or 0) or all(number.bit_count() <= 1 for number in numbers)


def _words(name: bytes) -> list[bytes]:
    return [word.lower() for word in _WORD.findall(name)] or [name]


def _is_counted(numbers: set[int], shared: int) -> bool:
    """Whether the numbers have few gaps, or the shared one is the next in a run."""
    if max(numbers) - min(numbers) < 2 * len(numbers):
        return True
    return {shared - 1, shared - 2, shared - 3} <= numbers
