"""The patterns in a config: paths in the syntax of `.gitignore`, and regular expressions."""

import math
import re
import time
from collections.abc import Callable
from functools import cache
from typing import Any, AnyStr, Generic

from merge_system.errors import MergeError

_MAX_REPEATS = 100_000
_SECONDS = 2.0
_SECONDS_PER_CHARACTER = 1e-6
# `regex` would take `{e}` or `{s}` for a fuzzy match. In `re`, a brace that starts no count is plain text.
_PLAIN_BRACE = re.compile(r"(\\N\{|\\.)|\{(?!\d*,?\d*\})", re.DOTALL)


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """A test that is truthy for the paths that `patterns` select."""
    if not patterns:
        return lambda _path: False
    from pathspec import PathSpec  # slow to import, and the defaults have no patterns

    spec = PathSpec.from_lines("gitignore", patterns, backend="simple")
    rules = [rule for rule in spec.patterns if rule.include is not None]
    if not rules or not all(rule.include for rule in rules):
        return spec.match_file
    # With no negation, order has no meaning, and one expression is many times faster than a loop.
    sources = (re.sub(r"\(\?P<\w+>", "(?:", rule.regex.pattern) for rule in rules if rule.regex)
    return re.compile("|".join(f"(?:{source})" for source in sources), re.DOTALL).search


def check_expressions(expressions: tuple[str, ...], *, on_bytes: bool = True) -> None:
    """Raises `ValueError`, as a config's checks do."""
    for expression in expressions:
        try:
            re.compile(expression.encode() if on_bytes else expression)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"'{expression}' is not a regular expression: {error}.") from error
        # The library that searches writes out each repeat that a count demands.
        of_groups, of_others = (map(int, re.findall(rf"{before}\{{(\d+)", expression)) for before in (r"\)", r"[^)]"))
        if math.prod(filter(None, of_groups)) * max((1, *of_others)) > _MAX_REPEATS:
            raise ValueError(f"'{expression}' demands too many repeats: over {_MAX_REPEATS:,}.")


class RunawayPattern(MergeError):
    """A regular expression has used up its time."""


class Expression(Generic[AnyStr]):
    """A user's regular expression, in the syntax of `re`. Each method may raise `RunawayPattern`.

    All searches draw on one allowance of processor time, so many slow ones end as surely as one endless one.
    """

    def __init__(self, pattern: AnyStr, flags: int = 0) -> None:
        import regex  # slow to import, and most configs have no pattern

        source = pattern.decode("latin-1") if isinstance(pattern, bytes) else pattern
        source = _PLAIN_BRACE.sub(lambda found: found[1] or r"\{", source)
        # The two libraries give this one flag different numbers.
        flags = flags & ~re.ASCII | (regex.ASCII if flags & re.ASCII else 0)
        self._compiled: Any = regex.compile(source.encode("latin-1") if isinstance(pattern, bytes) else source, flags)
        self._shown = pattern.decode(errors="replace") if isinstance(pattern, bytes) else pattern
        self._seconds = _SECONDS

    def search(self, text: AnyStr) -> re.Match[AnyStr] | None:
        found: re.Match[AnyStr] | None = self._timed(text, lambda limit: self._compiled.search(text, timeout=limit))
        return found

    def find_all(self, text: AnyStr) -> list[re.Match[AnyStr]]:
        return list(self._timed(text, lambda limit: list(self._compiled.finditer(text, timeout=limit))))

    def sub(self, new: AnyStr, text: AnyStr) -> AnyStr:
        result: AnyStr = self._timed(text, lambda limit: self._compiled.sub(new, text, timeout=limit))
        return result

    def _timed(self, text: AnyStr, search: Callable[[float], Any]) -> Any:
        if self._seconds > 0:
            self._seconds = min(self._seconds, _SECONDS) + (len(text) + 50) * _SECONDS_PER_CHARACTER
            start = time.process_time()
            try:
                result = search(self._seconds)
            except (TimeoutError, MemoryError):
                self._seconds = 0
            else:
                self._seconds -= time.process_time() - start
                return result
        raise RunawayPattern(f"the config's pattern '{self._shown}' takes too long. Simplify its repeats")
