"""What a parser of a tool's output is given, and what it gives back."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from merge_system.config.settings import Stage

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)")
_DECODER = json.JSONDecoder()
_JSON_START = re.compile(r'^(?:\{\s*+["}]|\[\s*+[{\]"])', re.MULTILINE)


class Output(Struct, frozen=True):
    """One run of a gate. `text` has stdout and stderr as they came, without colour and with `\\n` line ends.

    `reports` has the report files that the command wrote, and `pattern` is the gate's, for the `regex` parser.
    """

    text: str
    status: int = 0
    reports: Sequence[bytes] = ()
    pattern: str = ""

    def json(self) -> Iterator[Any]:
        """Each JSON object or array that starts a line of a report or of the text, whatever stands between."""
        return (value for _, value in self._values() if value is not None)

    def damaged_json(self, *keys: str) -> str:
        """For `Reading.broken`: says so if JSON that starts with one of `keys` is cut off or garbled."""
        start = re.compile(rf'\[?\s*\{{\s*"(?:{"|".join(map(re.escape, keys))})"')
        is_damaged = any(value is None and start.match(head) for head, value in self._values())
        return "its JSON output is cut off or garbled" if is_damaged else ""

    def first_sign(self, reasons: Mapping[str, str]) -> str:
        """For `Reading.broken`: the reason for the first pattern that the text has. `^` and `$` match at each line."""
        return next((reason for sign, reason in reasons.items() if re.search(sign, self.text, re.MULTILINE)), "")

    def _values(self) -> Iterator[tuple[str, Any]]:
        """Each with its first characters. None stands for one that is not whole."""
        for text in (*map(plain_text, self.reports), self.text):
            position = 0
            while found := _JSON_START.search(text, position):
                value, position = _decode(text, found.start())
                yield text[found.start() : found.start() + 100], value


def _decode(text: str, start: int) -> tuple[Any, int]:
    """The value or None, and where to go on. An error counts the lines before it, so the decoder gets only a piece."""
    size = 1
    while True:
        piece = text[start : text.find("\n", start + size) + 1 or None]
        try:
            value, end = _DECODER.raw_decode(piece)
        except json.JSONDecodeError as error:
            if error.pos < len(piece) or start + len(piece) == len(text):
                return None, start + max(1, piece.rfind("\n", 0, error.pos))
            size = len(piece) * 4
        else:
            return value, start + end


def plain_text(raw: bytes) -> str:
    return _ESCAPES.sub("", raw.decode("utf-8-sig", "replace")).replace("\r\n", "\n")


class Problem(Struct, frozen=True):
    """One error, or one failed test. `path` is as the tool printed it: absolute, relative or a `file:` URL.

    A failed test is known by `test`, its full name; any other problem by its path, `code` and `message`.
    A problem that `is_warning` is one that the tool lets pass, so a new one is no veto.
    """

    message: str
    path: str = ""
    line: int | None = None
    code: str = ""
    test: str = ""
    is_warning: bool = False


class Reading(Struct, frozen=True):
    """What a run found.

    A test runner's parser gives `tests_run`, which counts passed and failed tests but no skipped ones, and
    the names of those that `passed` where the output has them. `broken` says, in a few words, why the run
    cannot be trusted to have found everything: a crash, an early stop, a missing summary.
    """

    problems: Sequence[Problem] = ()
    tests_run: int | None = None
    passed: Sequence[str] = ()
    broken: str = ""


Parse = Callable[[Output], Reading]


class Parser(Struct, frozen=True):
    parse: Parse
    stage: Stage = "static"
    env: Mapping[str, str] = {}
    adjust: Callable[[str], str] = str
    stops_at_errors: bool = False
    report_notice: str = ""

    def __call__(self, output: Output) -> Reading:
        return self.parse(output)


def parser(
    *,
    stage: Stage = "static",
    env: Mapping[str, str] | None = None,
    adjust: Callable[[str], str] = str,
    stops_at_errors: bool = False,
    report_notice: str = "",
) -> Callable[[Parse], Parser]:
    """An optional decorator. `stage` says when the parser's gates run.

    `env` has variables that make the tool say more, and `adjust` rewrites the command where no variable can.
    A tool that `stops_at_errors` does not look at what depends on code with an error.
    `report_notice` is a pattern for the line in which the tool says where it wrote a report, with the path as group 1.
    """
    return lambda parse: Parser(parse, stage, env or {}, adjust, stops_at_errors, report_notice)
