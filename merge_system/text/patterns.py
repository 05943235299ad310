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

# An escaped character, which is passed over, or brackets: Next.js's and SvelteKit's double ones, or a class.
_BRACKETS = re.compile(r"\\.|(\[\[[\w.=-]+\]\]|\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*\])")
_ROUTE = re.compile(r"\[(?:\[[\w.=-]+\]|\.\.\.[\w=-]+)\]")
_WORD = re.compile(r"\[[^\W\d_][\w=]+(?:-[\w=]{2,})*\]")
_CLASS_ITEM = re.compile(r"\[:(\w+):\]|(.)-(.)|(.)", re.DOTALL)
_NAMED_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """A test that is truthy for the paths that `patterns` select. Raises `ValueError`, as a config's checks do."""
    rules = []
    for pattern in patterns:
        try:
            rule = _translate(pattern)
        except ValueError as error:
            raise ValueError(f"'{pattern}' is not a path pattern: {error}.") from error
        if rule:
            rules.append(rule)
    if not rules:
        return lambda _path: False
    if all(selects for _, selects in rules):
        # With no negation, order has no meaning, and one expression is many times faster than a loop.
        return re.compile("|".join(f"(?:{source})" for source, _ in rules), re.DOTALL).search
    last_first = [(re.compile(source, re.DOTALL), selects) for source, selects in reversed(rules)]

    def is_selected(path: str) -> bool:
        for expression, selects in last_first:
            if expression.search(path):
                return selects
        return False

    return is_selected


def _translate(pattern: str) -> tuple[str, bool] | None:
    """The regular expression, and whether it selects paths or takes them out. None for a comment or a blank."""
    # Slow to import, and the defaults have no patterns.
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    if pattern.startswith("#"):
        return None
    if "\0" in pattern:
        raise ValueError("it holds a NUL character")
    translated = []

    def set_aside(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        translated.append(_translate_brackets(found))
        return "\0"

    # The library knows brackets only as classes, so a NUL holds their place while it translates the rest.
    plain = _BRACKETS.sub(set_aside, pattern)
    try:
        source, selects = GitIgnoreBasicPattern.pattern_to_regex(plain)
    except ValueError as error:
        raise ValueError("it names nothing, or a name ends in a backslash. Write / between folders") from error
    if source is None:
        return None
    for brackets in translated:
        source = source.replace("\0", brackets, 1)
    return source, bool(selects)


def _translate_brackets(found: re.Match[str]) -> str:
    """Brackets match themselves, as in `app/[id]/`. Unless they are clearly a name, they are a class too."""
    text = found[0]
    literal = re.escape(text)
    if text in ("[]", "[!]", "[^]") or _is_name(found):
        return literal
    try:
        return f"(?:{literal}|{_translate_class(text)})"
    except ValueError:
        # `[post-id]` has the backward range t-i, but ends in a word, which `[z-a]` does not.
        if text[-3:-1].isalpha():
            return literal
        raise


def _is_name(found: re.Match[str]) -> bool:
    """As a class, `app/[slug]/` would select `app/s/` and `app/u/`, which may well be other routes."""
    text = found[0]
    if _ROUTE.fullmatch(text):
        return True
    before, after = found.string[: found.start()], found.string[found.end() :]
    starts_name = before in ("", "!") or before.endswith("/")
    ends_name = after == "" or after.startswith(("/", "."))
    if not (starts_name and ends_name and _WORD.fullmatch(text)):
        return False
    # People list a class in order, as in `[abc]` or `[aAbB]`.
    letters = list(text[1:-1].lower())
    return letters != sorted(letters)


def _translate_class(text: str) -> str:
    inside = text[1:-1]
    source = ""
    if inside.startswith(("!", "^")):
        source, inside = "^", inside[1:]
    for name, first, last, single in _CLASS_ITEM.findall(inside):
        if single:
            source += re.escape(single)
        elif name in _NAMED_CLASSES:
            source += _NAMED_CLASSES[name]
        elif name:
            raise ValueError(f"there is no class [:{name}:]")
        elif first <= last:
            source += f"{re.escape(first)}-{re.escape(last)}"
        else:
            raise ValueError(f"the range {first}-{last} runs backwards. Write \\[ for a bracket in a name")
    return f"(?!/)[{source}]"


def check_expressions(expressions: tuple[str, ...], *, on_bytes: bool = True) -> None:
    """Raises `ValueError`, as a config's checks do."""
    for expression in expressions:
        try:
            re.compile(expression.encode() if on_bytes else expression)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"'{expression}' is not a regular expression: {error}.") from error
        # The library that searches writes out each repeat that a count demands.
        of_groups = map(int, re.findall(r"\)\{(\d+)", expression))
        of_others = map(int, re.findall(r"[^)]\{(\d+)", expression))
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
        if flags & re.ASCII:
            flags = (flags & ~re.ASCII) | regex.ASCII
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
