"""The parsers of compilers, type checkers and linters, against output recorded from the real tools."""

import json
import time

import pytest
from msgspec.structs import replace
from support import ROOT

from merge_system.gates.broken_runs import read_output
from merge_system.gates.output import Output, plain_text
from merge_system.gates.parsers import load_parser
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


def under(folder, problems):
    return [replace(problem, path=f"{folder}/{problem.path}") for problem in problems]


def warning(*fields):
    return Problem(*fields, is_warning=True)


def link(message):
    return Problem(message, code="link")


RUFF = [
    Problem("`os` imported but unused", "cart.py", 1, "F401"),
    Problem("Undefined name `reveal_type`", "cart.py", 5, "F821"),
]
RUFF_NAMED = [replace(RUFF[0], code="unused-import"), replace(RUFF[1], code="undefined-name")]
RUFF_SYNTAX = [
    Problem("Expected a parameter or the end of the parameter list", "cart.py", 1, "invalid-syntax"),
    Problem("unexpected EOF while parsing", "cart.py", 2, "invalid-syntax"),
]
MISMATCH = """Type "Literal['1']" is not assignable to declared type "int" "Literal['1']" is not assignable to "int\""""
NEVER = 'Condition will always evaluate to False since the types "Literal[1]" and "Literal[2]" have no overlap'
PYRIGHT = [
    Problem(MISMATCH, "/tmp/store/pr/cart.py", 1, "reportAssignmentType"),
    warning("Expression value is unused", "/tmp/store/pr/cart.py", 2, "reportUnusedExpression"),
]
EXPLAINED = (
    "Type '(a: string) => void' is not assignable to type '(a: number) => void'. "
    "Types of parameters 'a' and 'a' are incompatible. Type 'number' is not assignable to type 'string'."
)
TSC = [
    Problem("Type 'string' is not assignable to type 'number'.", "cart.ts", 1, "TS2322"),
    Problem(EXPLAINED, "cart.ts", 2, "TS2322"),
    Problem("Type 'string' is not assignable to type 'number'.", "cart.ts", 4, "TS2322"),
]
UNUSED = "'unused' is assigned a value but never used"
ESLINT = [
    warning(UNUSED, "cart.js", 1, "no-unused-vars"),
    Problem("'total' is not defined", "cart.js", 2, "no-undef"),
    warning("Unused eslint-disable directive (no problems were reported from 'no-undef')", "cart.js", 5),
]
UNPARSED = Problem("Parsing error: Unexpected token ;", "/tmp/store/js/bad.js", 1)


def quoted(name):
    return f"\u2018{name}\u2019"


GCC = [
    Problem(f"unknown type name {quoted('money')}", "cart.h", 1),
    Problem(f"{quoted('price')} undeclared (first use in this function)", "cart.c", 4),
    warning(f"unused variable {quoted('unused')}", "cart.c", 3, "-Wunused-variable"),
    warning("control reaches end of non-void function", "cart.c", 5, "-Wreturn-type"),
    warning(f"{quoted('tax')} defined but not used", "cart.h", 1, "-Wunused-variable"),
]
GCC_WARNING = replace(GCC[2], path="warn.c", line=1)
NO_TAX = link("undefined reference to `tax'")
NO_MEMBER = f"request for member {quoted('size')} in {quoted('t')}, which is of non-class type {quoted('int')}"
CART = "src/main/java/Cart.java"
JAVAC = [
    warning("Integer(int) in Integer has been deprecated and marked for removal", CART, 2, "removal"),
    Problem("cannot find symbol: method tax(int)", CART, 3),
    Problem("incompatible types: int cannot be converted to String", CART, 4),
]
MAVEN = [
    warning("Integer(int) in java.lang.Integer has been deprecated and marked for removal", CART, 2),
    JAVAC[1],
    Problem("incompatible types: int cannot be converted to java.lang.String", CART, 4),
]
NOT_INT = "incompatible types: String cannot be converted to int"

WHOLE_RUNS = {
    "mypy/clean": (0, []),
    "mypy/clean_json": (0, []),
    "ruff/clean": (0, []),
    "ruff/full": (1, RUFF),
    "ruff/concise": (1, RUFF),
    "ruff/json": (1, under("/tmp/store/py", RUFF[:1])),
    "ruff/preview": (1, RUFF_NAMED),
    "ruff/preview_concise": (1, RUFF_NAMED),
    "ruff/syntax": (1, [replace(problem, line=1) for problem in RUFF_SYNTAX]),
    "ruff/syntax_concise": (1, RUFF_SYNTAX),
    "ruff/syntax_json": (1, under("/tmp/store/bad", RUFF_SYNTAX)),
    "pyright/plain": (1, PYRIGHT),
    "pyright/json": (1, PYRIGHT),
    "pyright/based": (1, [*PYRIGHT, warning(NEVER, "/tmp/store/pr/cart.py", 2, "reportUnnecessaryComparison")]),
    "tsc/plain": (2, TSC),
    "tsc/pretty": (2, TSC),
    "tsc/build": (1, TSC),
    "tsc/native": (2, TSC),
    "tsc/native_pretty": (2, TSC),
    "eslint/stylish": (1, under("/tmp/kiosk/js", ESLINT)),
    "eslint/colour": (1, under("/tmp/kiosk/js", ESLINT)),
    "eslint/json": (1, under("/tmp/kiosk/js", ESLINT)),
    "eslint/syntax": (1, [UNPARSED]),
    "eslint/syntax_json": (1, [UNPARSED]),
    "eslint/max_warnings": (1, [Problem(UNUSED, "/tmp/store/js/w.js", 1, "no-unused-vars")]),
    "gcc/plain": (1, GCC),
    "gcc/colour": (1, GCC),
    "gcc/json": (1, GCC),
    "gcc/template": (1, [Problem(NO_MEMBER, "cart.cpp", 1)]),
    "gcc/warning": (0, [GCC_WARNING]),
    "gcc/werror": (1, [replace(GCC_WARNING, code="-Werror=unused-variable", is_warning=False)]),
    "gcc/link": (1, [NO_TAX]),
    "gcc/gold": (1, [link("undefined reference to 'tax'")]),
    "gcc/twice": (1, [link("multiple definition of `main'")]),
    "gcc/library": (1, [link("cannot find -lgone: No such file or directory")]),
    "gcc/make_k": (2, [*GCC, GCC_WARNING]),
    "gcc/cmake_k": (2, [*under("/tmp/store/c", GCC), NO_TAX]),
    "gcc/ninja_k": (1, [*under("/tmp/store/c", GCC), NO_TAX]),
    "gcc/clang": (
        1,
        [
            Problem("unknown type name 'money'", "./cart.h", 1),
            Problem("use of undeclared identifier 'price'", "cart.c", 4),
        ],
    ),
    "gcc/clang_link": (1, [NO_TAX]),
    "javac/plain": (1, JAVAC),
    "javac/warning": (0, [replace(JAVAC[0], path="b/Old.java", line=1)]),
    "javac/maven": (1, under("/tmp/store/java", MAVEN)),
    "javac/maven_quiet": (1, under("/tmp/store/java", MAVEN[1:])),
    "javac/gradle": (1, under("/tmp/store/java", JAVAC)),
    "javac/gradle_projects": (1, [Problem(NOT_INT, f"/tmp/kiosk/gr/{name}/{CART}", 1) for name in "ab"]),
    "sarif/ruff": (1, under("/tmp/store/py", RUFF[1:])),
    "sarif/eslint": (1, [replace(p, message=f"{p.message}.", path="/tmp/kiosk/js/my cart.js") for p in ESLINT[:2]]),
}


@pytest.mark.parametrize("name", WHOLE_RUNS)
def test_a_whole_run_is_read_exactly(name):
    status, problems = WHOLE_RUNS[name]
    assert read(name, status) == found(*problems)


@pytest.mark.parametrize(
    ("name", "status", "problems", "reason"),
    [
        ("mypy/syntax", 2, 2, "prevented further checking"),
        ("mypy/syntax_json", 2, 2, "stopped before"),
        ("mypy/missing", 2, 1, "prevented further checking"),
        ("mypy/plugin", 2, 1, "prevented further checking"),
        ("mypy/no_files", 2, 0, "checked no file"),
        ("mypy/cut", 1, 3, "skipped most"),
        ("ruff/no_files", 0, 0, "checked no file"),
        ("ruff/missing", 1, 1, "could not read"),
        ("ruff/config", 2, 0, "status 2"),
        ("ruff/grouped", 1, 0, "counted 2 errors"),
        ("pyright/config", 3, 2, "config"),
        ("pyright/missing", 4, 0, "cannot find a path"),
        ("pyright/no_files_json", 0, 0, "checked no file"),
        ("tsc/missing", 1, 1, "TS5058"),
        ("tsc/no_files", 2, 1, "TS18003"),
        ("tsc/option", 2, 4, "TS5025"),
        ("tsc/syntax", 2, 1, "syntax error"),
        ("eslint/missing", 2, 0, "find its files"),
        ("gcc/cut", 1, 1, "limit"),
        ("gcc/clang_cut", 1, 2, "limit"),
        ("gcc/fatal", 1, 1, "fatal error"),
        ("gcc/make", 2, 5, "give it -k"),
        ("gcc/ninja", 1, 5, "give it -k 0"),
        ("gcc/make_rule", 2, 5, "rules failed"),
        ("gcc/make_step", 2, 5, "table failed"),
        ("gcc/warning", 1, 1, "only warnings"),
        ("javac/cut", 1, 2, "-Xmaxerrs"),
        ("javac/missing", 2, 1, "arguments"),
        ("javac/syntax", 1, 1, "syntax error"),
        ("javac/werror", 1, 2, "-Werror"),
        ("javac/maven_other", 1, 0, "other than compiling"),
        ("sarif/eslint_syntax", 1, 0, "Parsing error"),
    ],
)
def test_a_run_that_cannot_have_found_everything_is_broken(name, status, problems, reason):
    reading = read(name, status)
    assert reason in reading.broken
    assert len(reading.problems) == problems


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("mypy/plain", "cart.py:6"),
        ("ruff/concise", "F401"),
        ("pyright/plain", ":2:1"),
        ("pyright/plain", "1 error,"),
        ("tsc/pretty", "cart.ts:1:14"),
        ("eslint/stylish", "2:1"),
        ("eslint/stylish", "problems ("),
        ("javac/plain", "Cart.java:4"),
    ],
)
def test_a_summary_that_disagrees_or_is_missing_is_broken(name, lost):
    text = "\n".join(line for line in recorded(name).split("\n") if lost not in line)
    assert read_text(name.split("/")[0], text).broken


def test_a_linker_failure_does_not_vanish_beside_old_errors():
    assert read_text("gcc", recorded("gcc/plain") + recorded("gcc/link")) == found(*GCC, NO_TAX)
    last_line = recorded("gcc/link").splitlines()[-1]
    assert "linker failed" in read_text("gcc", recorded("gcc/plain") + last_line).broken


def test_a_second_java_build_is_read_after_the_first_one_repeats_its_errors():
    reading = read_text("javac", recorded("javac/maven") + "\n" + recorded("javac/gradle"))
    assert reading == found(*under("/tmp/store/java", MAVEN + JAVAC))


def test_sarif_reads_reports_and_distrusts_a_missing_or_cut_one():
    report = recorded("sarif/ruff").encode()
    assert read_text("sarif", "done", reports=[report]) == read("sarif/ruff", 1)
    for reports in ([], [report, report[:-20]], [b"{}"], [b'{"runs": []}'], [b'{"runs": [{"tool": {"driver": {}}}]}']):
        assert read_text("sarif", "done", 0, reports=reports).broken


def test_sarif_follows_defaults_and_references():
    """The parts of the standard that neither recorded tool writes."""
    rule = {"id": "A", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "bad {0}"}}}
    plain = {"ruleId": "B", "message": {"text": "hm"}}
    place = {"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 3}}}
    run = {
        "tool": {"driver": {"name": "lint", "rules": [rule]}},
        "originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///my%20shop/"}},
        "artifacts": [{"location": {"uri": "a%23b.c", "uriBaseId": "SRC"}}],
        "results": [
            {"ruleIndex": 0, "message": {"id": "m", "arguments": ["tax"]}, "locations": [place]},
            plain | {"suppressions": [{"kind": "external", "status": "rejected"}]},
            plain | {"suppressions": [{"kind": "inSource"}]},
            plain | {"kind": "pass"},
            plain | {"level": "note"},
            plain | {"baselineState": "absent"},
        ],
    }
    expected = found(Problem("bad tax", "/my shop/src/a#b.c", 3, "A"), warning("hm", "", None, "B"))
    assert read_text("sarif", json.dumps({"runs": [run]})) == expected


@pytest.mark.parametrize("parser", ["mypy", "pyright", "ruff", "tsc", "eslint", "gcc", "javac"])
def test_long_lines_take_no_quadratic_time(parser):
    text = "\n".join(indent + piece * 40_000 for indent in ("", "  ") for piece in ("a", " ", "a:1", "a: ", "1", "/ld"))
    start = time.process_time()
    assert read_text(parser, text).broken
    assert time.process_time() - start < 5


def test_compilers_run_in_the_build_stage():
    assert {load_parser(name).stage for name in ("gcc", "javac")} == {"build"}
