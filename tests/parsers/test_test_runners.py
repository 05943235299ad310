"""The parsers of test runners, Go and cargo, against output recorded from the real tools."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from support import ROOT

from merge_system.gates.broken_runs import read_output
from merge_system.gates.output import Output, Problem, Reading, plain_text
from merge_system.gates.parsers import load_parser
from merge_system.testing import read_recording

RECORDINGS = ROOT / "fixtures" / "parsers"
CART = "tests/test_cart.py"

LOAD_ERROR = Problem("NameError: name 'gone' is not defined", "tests/test_load.py", 1)
WRONG_ID = "AssertionError: assert 'c] - d' == 'a - b'"
TRACED = (
    Problem("failed", CART, 2, test=f"{CART}::test_cart"),
    Problem(WRONG_ID, CART, 15, test=f"{CART}::test_id[c] - d]"),
    Problem("assert 0", CART, 20, test=f"{CART}::TestCart::test_sub [one] (i=1)"),
    Problem("contains 1 failed subtest", CART, test=f"{CART}::TestCart::test_sub"),
    Problem("OSError: no db", CART, 8, test=f"{CART}::test_setup"),
    Problem("OSError: leak", CART, 12, test=f"{CART}::test_teardown"),
)
# Without tracebacks there are no lines, and a long message stays cut.
LISTED = tuple(replace(item, line=None, message=item.message.replace("== 'a - b'", "...")) for item in TRACED)
XDIST = (
    replace(LISTED[0], message="001"),
    LISTED[1],
    replace(LISTED[2], test=f"{CART}::TestCart::test_sub [one] (i='1')"),
    *LISTED[3:],
)
REPORTED = (*TRACED[:2], *TRACED[4:], replace(TRACED[3], message="failed"))
PYTEST_PASSED = (f"{CART}::test_adds", f"{CART}::test_id[a - b]")
JUNIT = (
    Problem("001", "/tmp/kiosk/tests/test_cart.py", 2, test="tests.test_cart::test_cart"),
    Problem(WRONG_ID, CART, 15, test="tests.test_cart::test_id[c] - d]"),
    Problem('failed on setup with "OSError: no db"', CART, 8, test="tests.test_cart::test_setup"),
    Problem('failed on teardown with "OSError: leak"', CART, 12, test="tests.test_cart::test_teardown"),
    Problem("assert 0", CART, 20, test="tests.test_cart.TestCart::test_sub"),
    Problem("contains 1 failed subtest", test="tests.test_cart.TestCart::test_sub"),
)
JUNIT_PASSED = ("tests.test_cart::test_adds", "tests.test_cart::test_id[a - b]", "tests.test_cart::test_xpass")

JEST = "expect(received).toBe(expected) // Object.is equality"
VITEST = "AssertionError: expected 2 to be 3 // Object.is equality"
BAILED = "the run stopped before all tests ran"

GO_ERRORS = (
    Problem("undefined: gone", "tax/tax.go", 3),
    Problem("not enough arguments in call to rate", "tax/tax.go", 5),
)
GO_UNBUILT = Reading(GO_ERRORS, 0, broken="the tests of store/tax did not run [build failed]")
GO_FAILED = (
    Problem("failed", test="store/cart.TestTotal"),
    Problem("got 2, want 3", "cart_test.go", 11, test="store/cart.TestTotal/a_b"),
)
GO_NAMED = Reading(GO_FAILED, 5, ("store/cart.TestAdd", "store/cart.TestTotal/fine", "store/tax.TestTax"))
GO_PANIC = "panic: boom [recovered, repanicked]"
GO_PACKAGE = "the package's tests failed"
GO_IMPORT = "no required module provides package example.com/gone; to add it:"
GO_MANY = tuple(Problem(f"undefined: g{n}", "tax/tax.go", n + 1) for n in range(1, 11))
GO_STOPPED = "Go stopped checking at: "
VET = Problem('fmt.Printf format %d has arg "x" of wrong type string', "tax/tax.go", 5)
VET_TYPES = Reading(GO_ERRORS[1:], broken=GO_STOPPED + GO_ERRORS[1].message)

UNIT = Problem("assertion `left == right` failed", "src/lib.rs", 12, test="store (src/lib.rs)::totals")
DOC = replace(UNIT, line=5, test="store (doc)::src/lib.rs - one #2")
CARGO_PASSED = (
    "store (src/lib.rs)::adds",
    "store (src/lib.rs)::panics",
    "api (tests/api.rs)::adds",
    "store (doc)::src/lib.rs - one",
)
CARGO_STOPPED = "cargo stopped at the first failed test binary; add --no-fail-fast to the command"
MISMATCH = Problem("mismatched types", "src/lib.rs", 2, code="E0308")
UNUSED = Problem("unused import: `std::fmt`", "src/lib.rs", 4, is_warning=True)
CLIPPY = (
    Problem("unused variable: `x`", "src/lib.rs", 2, is_warning=True),
    Problem("unneeded `return` statement", "src/lib.rs", 3, is_warning=True),
)


def js(message: str, folder: str = "", **changed: object) -> Reading:
    failure = Problem(message, f"{folder}cart.test.js", 4, test=f"{folder}cart.test.js > cart > totals - a b")
    passed = (f"{folder}cart.test.js > cart > adds", f"{folder}tax.test.js > taxes")
    return replace(Reading((failure,), 3, passed), **changed)


# Each recording's exit status and reading. Its folder names its parser.
EXPECTED = {
    "pytest/collect.txt": (
        2,
        Reading((LOAD_ERROR,), 0, broken="pytest stopped early: Interrupted: 1 error during collection"),
    ),
    "pytest/named.txt": (1, Reading(TRACED, 8, PYTEST_PASSED)),
    "pytest/plain.txt": (1, Reading(TRACED, 9)),
    "pytest/qq.txt": (1, Reading(LISTED, 8, PYTEST_PASSED)),
    "pytest/report.json": (1, Reading(REPORTED, 7, PYTEST_PASSED)),
    "pytest/stopped.txt": (1, Reading(TRACED[:1], 1, broken="pytest stopped early: stopping after 1 failures")),
    "pytest/verbose.txt": (1, Reading(LISTED, 8, PYTEST_PASSED)),
    "pytest/xdist.txt": (1, Reading(XDIST, 8, PYTEST_PASSED[::-1])),
    "junit_xml/collect.xml": (1, Reading((LOAD_ERROR,), 0, broken="it stopped before any test ran")),
    "junit_xml/pytest.xml": (1, Reading(JUNIT, 8, JUNIT_PASSED)),
    "jest/bail.txt": (1, js(JEST, tests_run=2, passed=(), broken=BAILED)),
    "jest/json.txt": (1, js(f"Error: {JEST}", "/tmp/store/js/")),
    "jest/load.txt": (1, Reading((Problem("Cannot find module './gone' from 'load.test.js'", "load.test.js", 1),), 1)),
    "jest/plain.txt": (1, js(JEST, passed=())),
    "jest/verbose.txt": (1, js(JEST)),
    "jest/vitest.txt": (1, js(VITEST, passed=())),
    "jest/vitest_bail.txt": (1, js(VITEST, tests_run=2, passed=(), broken=BAILED)),
    "jest/vitest_json.txt": (1, js(VITEST, "/tmp/store/js/")),
    "jest/vitest_load.txt": (1, Reading((Problem("Error: Cannot find module './gone'", "load.test.js", 1),), 1)),
    "jest/vitest_unhandled.txt": (1, Reading((Problem("Error: late", "leak.test.js", 1),), 1)),
    "jest/vitest_verbose.txt": (1, js(VITEST)),
    "go_test/build.txt": (1, GO_UNBUILT),
    "go_test/build_json.txt": (1, GO_UNBUILT),
    "go_test/json.txt": (1, GO_NAMED),
    "go_test/none.txt": (0, Reading(tests_run=0, broken="it ran no test")),
    "go_test/panic.txt": (
        1,
        Reading(
            (Problem(GO_PANIC, test="store/tax.TestBoom"), Problem(GO_PACKAGE, test="store/tax")),
            broken=f"the tests of store/tax stopped early: {GO_PANIC}",
        ),
    ),
    "go_test/plain.txt": (1, Reading((*GO_FAILED, Problem(GO_PACKAGE, test="store/cart")), passed=("store/tax",))),
    "go_test/verbose.txt": (1, GO_NAMED),
    "go_build/import.txt": (1, Reading((Problem(GO_IMPORT, "tax/tax.go", 3),), broken=GO_STOPPED + GO_IMPORT)),
    "go_build/json.txt": (1, Reading(GO_ERRORS)),
    "go_build/many.txt": (1, Reading(GO_MANY, broken=GO_STOPPED + "too many errors")),
    "go_build/plain.txt": (1, Reading(GO_ERRORS)),
    "go_build/vet.txt": (1, Reading((VET,))),
    "go_build/vet_json.txt": (0, Reading((replace(VET, path="/tmp/store/go/tax/tax.go", code="printf"),))),
    "go_build/vet_json_types.txt": (1, VET_TYPES),
    "go_build/vet_types.txt": (1, VET_TYPES),
    "cargo_test/abort.txt": (
        101,
        Reading(tests_run=0, broken="the tests of `--test api` crashed, or failed without a summary"),
    ),
    "cargo_test/all.txt": (101, Reading((UNIT, DOC), 6, CARGO_PASSED)),
    "cargo_test/build.txt": (101, Reading((MISMATCH,), 0, broken="cargo could not build the tests")),
    "cargo_test/doc.txt": (101, Reading((DOC,), 5, CARGO_PASSED)),
    "cargo_test/json.txt": (0, Reading(tests_run=1, passed=("api (tests/api.rs)::adds",))),
    "cargo_test/quiet.txt": (101, Reading((replace(UNIT, test="totals"), replace(DOC, test="src/lib.rs - one")), 6)),
    "cargo_test/stopped.txt": (101, Reading((UNIT,), 3, CARGO_PASSED[:2], CARGO_STOPPED)),
    "cargo_check/clippy.txt": (0, Reading(CLIPPY)),
    "cargo_check/json.txt": (101, Reading((replace(UNUSED, code="unused_imports"), MISMATCH))),
    "cargo_check/plain.txt": (101, Reading((UNUSED, MISMATCH))),
    "cargo_check/short.txt": (
        101,
        Reading((UNUSED, replace(MISMATCH, message="mismatched types: expected `i32`, found `&str`"))),
    ),
}


def recorded(name: str) -> str:
    return plain_text((RECORDINGS / name).read_bytes())


def read(name: str, text: str, status: int = 1) -> Reading:
    return read_output(load_parser(name.partition("/")[0]), Output(text, status))


@pytest.mark.parametrize("name", EXPECTED)
def test_recording(name: str) -> None:
    status, expected = EXPECTED[name]
    path = RECORDINGS / name
    text, reports = (path, []) if path.suffix == ".txt" else (Path(os.devnull), [path])
    assert read_recording(path.parent.name, text, status=status, reports=reports) == expected


@pytest.mark.parametrize("name", ["pytest", "jest", "junit_xml", "go_test", "cargo_test"])
def test_success_with_no_output_is_broken(name: str) -> None:
    assert read(name, "", 0).broken


@pytest.mark.parametrize(
    ("name", "cut_at"),
    [
        ("pytest/plain.txt", "=== short test summary"),
        ("pytest/plain.txt", "ERROR tests/test_cart.py::test_setup"),
        ("pytest/named.txt", "ERROR tests/test_cart.py::test_setup"),
        ("jest/plain.txt", "Test Suites:"),
        ("jest/vitest.txt", " Test Files"),
        ("go_test/verbose.txt", "--- PASS: TestTax"),
        ("go_test/json.txt", "ok  \\tstore/tax"),
        ("cargo_test/all.txt", "test result: ok. 1 passed"),
        ("cargo_check/plain.txt", "error: could not compile"),
        ("junit_xml/pytest.xml", "</testsuite>"),
    ],
)
def test_truncated_output_is_broken(name: str, cut_at: str) -> None:
    text = recorded(name)
    assert read(name, text[: text.index(cut_at)]).broken


@pytest.mark.parametrize(
    ("name", "count", "higher"),
    [
        ("pytest/named.txt", "4 failed", "5 failed"),
        ("jest/plain.txt", "1 failed, 1 skipped", "2 failed"),
        ("jest/vitest.txt", "1 failed | 2 passed", "2 failed | 1 passed"),
        ("jest/json.txt", '"numFailedTests":1', '"numFailedTests":2'),
        ("junit_xml/pytest.xml", 'failures="4"', 'failures="5"'),
        ("cargo_test/all.txt", "2 passed; 1 failed", "1 passed; 2 failed"),
        ("cargo_check/plain.txt", "1 previous error", "2 previous errors"),
    ],
)
def test_a_failure_that_is_counted_but_not_named_is_broken(name: str, count: str, higher: str) -> None:
    assert "counts more" in read(name, recorded(name).replace(count, higher)).broken


@pytest.mark.parametrize("name", ["pytest/named.txt", "jest/plain.txt", "jest/vitest.txt", "go_test/verbose.txt"])
def test_every_run_of_a_command_counts(name: str) -> None:
    assert read(name, recorded(name) * 2).problems == tuple(EXPECTED[name][1].problems) * 2


@pytest.mark.parametrize("flags", [[], ["-q"], ["-qq"], ["-s"], ["-rA"]])
def test_what_a_test_prints_does_not_fool_the_pytest_parser(tmp_path: Path, flags: list[str]) -> None:
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "test_a.py").write_text(
        "def test_good(): pass\n"
        "def test_bad():\n"
        "    print('\\nPASSED x.py::a\\nFAILED x.py::b\\n=== 9 passed in 0.01s ===')\n"
        "    assert 0\n"
    )
    env = {**os.environ, "PYTEST_ADDOPTS": "-rfEp", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", *flags]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=False)
    failure = Problem("assert 0", "test_a.py", 4, test="test_a.py::test_bad")
    assert read("pytest", plain_text(done.stdout)) == Reading((failure,), 2, ("test_a.py::test_good",))
