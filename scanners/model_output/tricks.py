"""New lines that stand in for code, or get past a check. No reason excuses them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from merge_system.analysis.changes import Change
from merge_system.analysis.checks import is_test_file, spaced
from merge_system.analysis.tokens import line_tokens
from merge_system.plan.file_kinds import file_type
from merge_system.scan.account.live_text import LiveVersions

from .faults import Fault

_FENCE = "is a Markdown fence; give only the file's own text"
_SKIPS = "skips or singles out tests, which neither side does"
# Each is matched against a line's code, with one space between tokens and without commas or closing brackets.
_IN_PROSE = {
    _FENCE: rb"^(?:` ` `|\" `) (?:markdown|md|rst)$",
    "is talk, not part of the file": (
        rb"^(?:Here(?: is| ' s| s) the (?:merged|resolved|updated|file|result)"
        rb"|Sure\b|Certainly\b|I (?:have|ve|kept|merged)\b|The merged\b)"
    ),
}
_IN_CODE = _IN_PROSE | {
    _FENCE: rb"^(?:` ` `|~ ~ ~|\" `)",
    "is a placeholder; write the code out in full": (
        rb"^(?:\.\.\.|\xe2\x80\xa6)(?:$| \w+ \w)|NotImplemented|\b(?:todo|unimplemented) ! \(|\bTODO \("
    ),
    _SKIPS: (
        rb"\b(?:pytest|mark|unittest|it|test|describe|t) \. (?:skip\w*|xfail|importorskip|only|Skip(?:f|Now)?)\b"
        rb"|\bexpectedFailure\b|^(?:xit|xdescribe|xtest|fdescribe)\b|(?:@|# \[|^\[) (?:ignore|Ignore|Disabled)\b"
        rb"|markTest(?:Skipped|Incomplete)|GTEST_SKIP|XCTSkip|\bassume(?:True|False)\b"
    ),
    "suppresses a check, which neither side does": (
        rb"\[ (?:allow|expect) \(|@ Suppress|SuppressMessage|# pragma .*(?:disable|ignored)|\bas any\b"
        rb"|continue - on - error|\|\| true$"
    ),
    "catches more errors than either side does": (
        rb"^except :|\b(?:except|catch|rescue|suppress)\b.*\b(?:(?:Base|Runtime)?Exception|Throwable|StandardError)\b"
        rb"|\bcatch \( \.\.\.|^(?:rescue|catch)$|\brecover \("
    ),
    "makes a check that cannot fail": (
        rb"\b(?i:assert\w*|expect)(?: !)?(?: \()? (?:[Tt]rue|1)(?:$| \.| \"| [Tt]rue$| 1$)"
        rb"|(?:\bor|\|\|) (?:[Tt]rue\b|1 ==+ 1\b)|(?:\b(?:if|assert)|\() [Tt]rue (?:or\b|\|\|)"
    ),
    "switches code off": (
        rb"\b(?:if|while)(?: \()? (?:[Ff]alse|0)(?:$| :| and\b| &&| then\b| [a-z]\w* \()"
        rb"|(?:\band|&&) [Ff]alse\b(?! [=!]=)"
    ),
}
# Elsewhere these words are common, as in an iterator's `.skip(1)`.
_IN_TESTS = _IN_CODE | {
    _SKIPS: _IN_CODE[_SKIPS]
    + rb"|(?:@|^)\s?(?:skip(?:[iI]f|Unless)?|fit|pending)\b(?! [=:.])|\. (?:skipTest|skip|only) \(|DISABLED_"
}
_MAX_LINE = 500


def check_tricks(path: str, versions: LiveVersions, changes: Sequence[Change]) -> Iterator[Fault]:
    places = [change.lines if change.status == "new" else change.standing_lines for change in changes]
    written = [line for line in versions.novel if any(line.number in place for place in places)]
    if not written:
        return
    patterns = _patterns_for(path)
    # A side's own suppression is none of the model's, though the line around it was edited.
    replaced = (versions.fork.counts | versions.upstream.counts) - versions.result.counts
    inherited = Counter(trick for text in replaced.elements() for trick in _tricks(patterns, text))
    for line in written:
        for problem, words in _tricks(patterns, line.text):
            inherited[problem, words] -= 1
            if inherited[problem, words] < 0:
                yield Fault(line.number, (line.text,), problem)


def _patterns_for(path: str) -> dict[str, bytes]:
    if file_type(path) == "prose":
        return _IN_PROSE
    return _IN_TESTS if is_test_file(path) else _IN_CODE


def _tricks(patterns: dict[str, bytes], line: bytes) -> Iterator[tuple[str, bytes]]:
    code = spaced(token for token in line_tokens(line[:_MAX_LINE]) if token not in b",)]")
    for problem, pattern in patterns.items():
        if found := re.search(pattern, code):
            yield problem, found[0]
