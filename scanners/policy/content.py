"""Patterns that no line may match if the merge brings it into a file."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from merge_system.plugin import Finding, ScanContext, Unchecked
from merge_system.syntax.languages import language_of
from merge_system.text.diff import is_binary
from merge_system.text.display import count
from merge_system.text.patterns import Expression, RunawayPattern, matcher
from merge_system.text.secrets import excerpt

from .changes import PathChange, once_per_change
from .findings import Rule, digest, unreadable


class _Denied(NamedTuple):
    """A file's new lines that match: the number of the first, and how many they are."""

    first: int
    lines: int
    digest: str


class _TooSlow(Exception):
    """The pattern ran out of time. That ends its search, and is not kept for a later scan."""

    def __init__(self, path: str, reason: str) -> None:
        self.gap = Unchecked(path, reason, blocks=True)


def check_content(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    for number, denied in enumerate(context.config.policy.deny_content, 1):
        demand = denied.reason or f"the policy denies new lines that match {excerpt(denied.pattern.encode())}"
        rule, covers = Rule("deny_content", demand, number), matcher(denied.paths)
        pattern = Expression(denied.pattern)
        covered = [change for change in changes if change.new and covers(change.path)]
        find = partial(_denied_lines, pattern, covers)
        try:
            for change, found in once_per_change(context, f"deny_content {number}", find, covered):
                if isinstance(found, _Denied):
                    # A pattern is often for the fork's own kind of secret, so the line is never quoted.
                    effect = f"the merge brings {count(found.lines, 'such line')}"
                    yield rule.broken(change.path, effect, f"{denied.pattern} {found.digest}", found.first)
                elif found and context.natures.get(change.path) != "binary":
                    yield found
        except _TooSlow as error:
            yield error.gap


def _denied_lines(
    pattern: Expression[str], covers: Callable[[str], object], change: PathChange, old: bytes | None, new: bytes | None
) -> _Denied | Unchecked | None:
    if new is None:
        return unreadable(change.path, "deny_content")
    if not _is_text(change.path, old, new):
        return None
    # What was allowed under the old name is new to this rule.
    known = old if old and covers(change.old_path) else b""
    try:
        lines = list(_new_matches(pattern, known, new))
    except RunawayPattern as error:
        raise _TooSlow(change.path, str(error)) from error
    return _Denied(lines[0][0], len(lines), digest(sorted(text for _, text in lines))) if lines else None


def _is_text(path: str, old: bytes | None, new: bytes) -> bool:
    """One NUL byte from upstream must not hide source code, or a file that was text, from the rule."""
    if not is_binary(new) or language_of(path):
        return True
    return bool(old and not is_binary(old))


def _new_matches(pattern: Expression[str], old: bytes, new: bytes) -> Iterator[tuple[int, bytes]]:
    """A line that only moved, or was indented, is not new. One more copy of it is."""
    known = Counter(text for _, text in _matches(pattern, old))
    for number, text in _matches(pattern, new):
        known[text] -= 1
        if known[text] < 0:
            yield number, text


def _matches(pattern: Expression[str], content: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(content.decode("utf-8-sig", "replace").split("\n"), 1):
        if pattern.search(line.removesuffix("\r")):
            yield number, line.strip().encode()
