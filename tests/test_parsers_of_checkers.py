"""The parsers of compilers, type checkers and linters, against output recorded from the real tools."""

import pytest
from support import ROOT

from merge_system.gates.output import Output, plain_text
from merge_system.gates.parsers import load_parser
from merge_system.gates.trust import read_output
from merge_system.plugin import Problem, Reading
from merge_system.testing import read_recording

RECORDINGS = ROOT / "fixtures" / "parsers"


def read(name, status, **options):
    return read_recording(name.split("/")[0], RECORDINGS / f"{name}.txt", status=status, **options)


def recorded(name):
    return plain_text((RECORDINGS / f"{name}.txt").read_bytes())


def read_text(parser, text, status=1, **options):
    return read_output(load_parser(parser), Output(text, status, **options))


def found(*problems):
    return Reading(problems)


def test_exit_code_passes_only_on_zero():
    assert read_text("exit_code", "error: not really", 0) == found()
    assert "status 3" in read_text("exit_code", "", 3).broken


def test_regex_reads_its_groups():
    pattern = r"^(?P<path>\S+):(?P<line>\d+): error: (?P<message>.*) \[(?P<code>.*)\]$"
    assert read_text("regex", recorded("mypy/plain"), pattern=pattern) == MYPY
    reading = read_text("regex", "ok a\nnot ok b\n", pattern=r"^not ok (?P<test>.*)")
    assert reading == found(Problem("not ok b", test="b"))


def test_regex_keeps_the_place_out_of_a_default_message():
    reading = read_text("regex", "", reports=[b"a.c:3: bad\r\n"], pattern=r"^(?P<path>\S+):(?P<line>\d+): .*")
    assert reading == found(Problem("bad", "a.c", 3))


@pytest.mark.parametrize("pattern", ["", "^ERROR", "(ERROR)?"])
def test_regex_does_not_pass_a_failure_that_it_cannot_read(pattern):
    assert read_text("regex", "out of memory\n", pattern=pattern).broken


MYPY = found(
    Problem('Incompatible return value type (got "int", expected "str")', "cart.py", 6, "return-value"),
    Problem('Argument 1 to "total" has incompatible type "str"; expected "list[int]"', "cart.py", 9, "arg-type"),
)


@pytest.mark.parametrize("form", ["plain", "pretty", "columns", "json", "no_summary"])
def test_mypy(form):
    assert read(f"mypy/{form}", 1) == MYPY
