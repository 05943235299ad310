"""Assertions, tests and conditions that a side has, and that the result has in a weaker form or not at all."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from merge_system.analysis.changes import Change
from merge_system.analysis.checks import has_assertion, has_condition, has_test, is_test_file
from merge_system.analysis.tokens import IN_STRING, line_tokens
from merge_system.plan.file_kinds import file_type
from merge_system.scan.account.lines import plain_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.text.diff import word_set
from merge_system.text.draft import merge_lines

from .faults import Fault

_OR = frozenset((b"||", b"or"))
_AND = frozenset((b"&&", b"and"))
_NOT = frozenset((b"!", b"not"))
_COMPARISONS = frozenset(b"== === != !== < <= > >=".split())
_MATCHER = re.compile(
    rb"(?i:\w*assert\w+|expect_\w+)|to[A-Z]\w+|not_to|to_not|eql?|be|be_\w+|have_\w+|Equal\w*|NoError|Fatalf?|Errorf?"
)
_TOLERANCE = re.compile(rb"(?i)approx|[ar]tol|delta|epsilon|anything|any|objectContaining")
_REFUSAL = re.compile(rb"\b(?:raise|throw|panic|abort|bail|return (?:\w+, )*(?:[eE]rr|fmt\.Errorf|[fF]alse))")


class WeakenedChecks:
    def __init__(self, path: str, versions: LiveVersions, changes: Sequence[Change]) -> None:
        self._path, self._versions, self._changes = path, versions, changes

    def faults(self) -> Iterator[Fault]:
        if file_type(self._path) == "prose":
            return
        for change in self._changes:
            if change.kind == "deletion" or change.status == "new" or change.is_import:
                continue
            problem = self._as_weakened(change) if _can_run(change) else self._as_lost(change)
            if problem and (lines := self._versions.lines_of(change)):
                yield Fault(change.line, (lines[0].text,), problem)

    def _as_lost(self, change: Change) -> str | None:
        if change.status != "lost" or self._is_contested(change):
            return None
        is_test = has_test(change.tokens)
        if is_test_file(self._path) or (is_test and has_assertion(change.tokens)):
            is_check = is_test or change.is_in_assertion or has_assertion(change.tokens)
        else:
            # Outside tests, an assertion may go with the code that it was about.
            is_check = change.is_in_assertion and not self._goes_with_other_code(change)
        return "is a test or an assertion that nothing contradicts; keep it" if is_check else None

    def _goes_with_other_code(self, change: Change) -> bool:
        for other in self._changes:
            is_near = other.seen_from == change.seen_from and abs(other.line - change.line) <= 1
            if is_near and other.status in ("lost", "overruled") and not other.is_in_assertion:
                return True
        return False

    def _is_contested(self, change: Change) -> bool:
        lines = self._versions.lines_of(change)
        return change.side is not None and any(line.text in self._rewritten_by_both for line in lines)

    @cached_property
    def _rewritten_by_both(self) -> set[bytes]:
        """The sides' lines in each conflict where both replaced an assertion, and the result has one side's."""
        versions = self._versions
        found: set[bytes] = set()
        for region in merge_lines(versions.base.live, versions.fork.live, versions.upstream.live).regions:
            base, fork, upstream = (plain_lines([text]) for text in (region.base, region.fork, region.upstream))
            if not _assertions(base - fork - upstream):
                continue
            for kept, dropped in ((fork, upstream), (upstream, fork)):
                if _assertions(kept) <= versions.result.counts.keys():
                    found |= dropped - base
        return found

    def _as_weakened(self, change: Change) -> str | None:
        # In a macro's body an assertion is no unit of its own.
        edited = {line.text for line in self._versions.lines_of(change)}
        if (change.is_in_assertion or _assertions(edited)) and _is_looser(change):
            return "is looser in the result; keep each side's assertions as strict as they are"
        if not has_condition(change.standing):
            return None
        if not _NOT.isdisjoint(change.lost_signs) and not change.words and change.status != "overruled":
            return "has lost a negation; keep the condition as its side has it"
        if _OR.isdisjoint(change.new_signs) and (_AND.isdisjoint(change.new_signs) or not self._refuses(change)):
            return None
        if {word.removeprefix(IN_STRING) for word in change.novel} <= self._words_of_the_sides:
            return None  # It may join the two sides' conditions, which is a choice.
        return "lets through what neither side does; keep the condition as strict as it is"

    def _refuses(self, change: Change) -> bool:
        """A further condition makes a check that raises an error do so less often."""
        lines = range(change.standing_lines.start, change.standing_lines.stop + 1)
        return any(_REFUSAL.search(line.text) for line in self._versions.result.within(lines))

    @cached_property
    def _words_of_the_sides(self) -> set[bytes]:
        versions = self._versions
        return word_set(b"\n".join((versions.fork.counts | versions.upstream.counts) - versions.base.counts))


def _can_run(change: Change) -> bool:
    return bool(change.standing) and change.detail != "disabled"


def _assertions(lines: set[bytes]) -> set[bytes]:
    return {line for line in lines if has_assertion(line_tokens(line))}


def _is_looser(change: Change) -> bool:
    """Another expected value is no looser. It is a choice."""
    if not _OR.isdisjoint(change.new_signs) or any(map(_TOLERANCE.fullmatch, change.novel)):
        return True
    if change.status == "overruled":
        return False
    if not (_COMPARISONS | _AND | _NOT).isdisjoint(change.lost_signs) or any(map(_MATCHER.fullmatch, change.words)):
        return True
    return bool(change.words) and not change.novel and change.side is None
