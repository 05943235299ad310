"""Path patterns, in the syntax of `.gitignore`."""

import re
from collections.abc import Callable
from functools import cache

from pathspec import PathSpec


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """A test that is truthy for the paths that `patterns` select."""
    spec = PathSpec.from_lines("gitignore", patterns, backend="simple")
    rules = [rule for rule in spec.patterns if rule.include is not None]
    if not rules or not all(rule.include for rule in rules):
        return spec.match_file
    # With no negation, order has no meaning, and one expression is many times faster than a loop.
    sources = (re.sub(r"\(\?P<\w+>", "(?:", rule.regex.pattern) for rule in rules if rule.regex)
    return re.compile("|".join(f"(?:{source})" for source in sources), re.DOTALL).search
