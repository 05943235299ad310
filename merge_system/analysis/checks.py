"""Telling assertions, tests and conditions from other code, by their words."""

from collections.abc import Iterable

from merge_system.analysis.tokens import IN_STRING
from merge_system.analysis.units import Unit
from merge_system.text.regexes import lazy_regex

_TEST_PATH = lazy_regex(r"(?i:(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures?)[/_.-])|Tests?[./]")
# These are matched against code as `spaced` gives it. Rust's `.expect(` is no assertion.
_ASSERTION = lazy_regex(
    rb"\b(?:\w+_)?(?:assert|Assert|ASSERT|XCTAssert)(?:[A-Z_]\w*)?\b"
    rb"|(?<!\. )\b(?:expect|EXPECT_\w+|is_expected)\b(?! [=:])"
    rb"|\brequire \. [A-Z]|\bt \. (?:Error|Fatal|Fail)\w* \(|\. [sS]hould\w*(?: \.| \( \) \.)|\bshould(?:Be|Equal)\w*"
    rb"|\bpytest \. raises\b|\bexpectException"
)
_TEST = lazy_regex(rb"\b(?:def|func|fn|function) [tT]est|@ Test\b|\[ (?:\w+ :: )?test\b|^(?:it|test) (?:\( )?\"")
_CONDITION = lazy_regex(rb"\b(?:if|elif|elsif|elseif|unless|while|guard)\b")
_STEERING = lazy_regex(rb"\b(?:try|except|catch|rescue|return|continue|break|exit|goto)\b|^_ = ")
_HEAD = 4


def spaced(tokens: Iterable[bytes]) -> bytes:
    """With a quote for each word of a string, so that no text is taken for code."""
    return b" ".join(b'"' if token.startswith(IN_STRING) else token for token in tokens)


def is_test_file(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def has_assertion(tokens: Iterable[bytes]) -> bool:
    return bool(_ASSERTION.search(spaced(tokens)))


def has_test(tokens: Iterable[bytes]) -> bool:
    return bool(_TEST.search(spaced(tokens)))


def has_condition(tokens: Iterable[bytes]) -> bool:
    return bool(_CONDITION.search(spaced(tokens)))


def decides_something(tokens: Iterable[bytes]) -> bool:
    """Whether it asserts, branches, handles an error or leaves."""
    code = spaced(tokens)
    return any(pattern.search(code) for pattern in (_ASSERTION, _CONDITION, _STEERING))


def is_in_assertion(unit: Unit) -> bool:
    """Whether it is an assertion, or a part of one such as an expected key."""
    if unit.file.is_prose or unit.is_import:
        return False
    for part in (unit, *unit.owners()):
        if part.is_definition or part.parent is None:
            return False
        if has_assertion(part.tokens[:_HEAD]) and not part.name:
            return True
    return False
