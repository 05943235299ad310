"""The usual ways to get past a check. The account refuses any new code; these say what it is."""

import re

from merge_system.analysis.tokens import line_tokens

# Each is matched against a line's code, with one space between tokens and without commas or closing brackets.
_WEAKENINGS = {
    "is a Markdown fence; give only the file's own text": r"^(?:` ` `|~ ~ ~)",
    "is a placeholder; write the code out in full": (
        r"^(?:\.\.\.|…)|NotImplemented|\b(?:todo|unimplemented) ! \(|\bTODO \("
    ),
    "skips or singles out tests, which neither side does": (
        r"(?:\.|@|^) ?(?:skip(?:[iI]f|Unless|Test)?|xfail|importorskip|expectedFailure|only|Skip(?:f|Now)?)\b"
        r"|^(?:xit|xdescribe|xtest|fit|fdescribe|pending)\b|(?:@|\[) (?:ignore|Ignore|Disabled)\b"
        r"|markTest(?:Skipped|Incomplete)|GTEST_SKIP|\bDISABLED_|XCTSkip|\bassume(?:True|False)\b"
    ),
    "suppresses a check, which neither side does": (
        r"\[ (?:allow|expect) \(|@ Suppress|SuppressMessage|# pragma .*(?:disable|ignored)|\bas any\b"
        r"|continue - on - error|\|\| true$"
    ),
    "catches more errors than either side does": (
        r"^except :|\b(?:except|catch|rescue|suppress)\b.*\b(?:(?:Base|Runtime)?Exception|Throwable|StandardError)\b"
        r"|\bcatch \( \.\.\.|^(?:rescue|catch)$|\brecover \("
    ),
    "makes a check that cannot fail": (r"(?i:assert\w*|expect)(?: !)?(?: \()? (?:[Tt]rue|1)\b|(?:\bor|\|\|) [Tt]rue\b"),
    "switches code off": r"\b(?:if|while)(?: \()? (?:[Ff]alse|0)\b|(?:\band|&&) [Ff]alse\b",
}
_KINDS = {
    "is an assertion that neither side makes; keep each side's assertions as strict as they are": (
        r"(?i)\b(?:\w*assert\w*|expect\w*|should)\b"
    ),
    "handles errors in a way that neither side does": r"^(?:try|except|catch|rescue)\b|^_ = ",
    "leaves early, where neither side does": r"^(?:return|continue|break)$",
    "is talk, not part of the file": r"^(?:Here(?: is| s)|Sure|Certainly|I (?:have|ve|kept|merged)|The merged)\b",
}


def name_fault(line: bytes) -> str | None:
    kept = (token for token in line_tokens(line[:500]) if token not in b",)]" and not token.startswith(b"\0"))
    code = b" ".join(kept).decode(errors="replace")
    return next((problem for problem, pattern in (_WEAKENINGS | _KINDS).items() if re.search(pattern, code)), None)
