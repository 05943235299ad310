"""JUnit XML, from report files or from the command's own output."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from merge_system.plugin import Output, Problem, Reading, parser

_START = re.compile(r"<testsuites?[\s>/]")
_FAULTS = ("failure", "error")
# A frame of Python's, or one of Java's or JavaScript's.
_FRAME = re.compile(r"^(\S+\.\w+):(\d+):|\(([^\s():]+\.\w+):(\d+)[:)]", re.MULTILINE)
_PYTEST_ERROR = re.compile(r"^E +(\w+(?:Error|Exception)\b.*)", re.MULTILINE)
# Vitest 5 prints only this, where earlier versions print the XML.
_REPORT_NOTICE = r"JUNIT report written to (.+[/\\]\.vitest[/\\].+)"


@parser(stage="test", report_notice=_REPORT_NOTICE)
def parse(output: Output) -> Reading:
    try:
        roots = [ElementTree.fromstring(document) for document in _documents(output)]
    except ElementTree.ParseError as error:
        return Reading(broken=f"a JUnit report is not well-formed: {error}")
    suites = [suite for root in roots for suite in root.iter() if suite.tag in ("testsuite", "testsuites")]
    if not suites:
        return Reading(broken="it wrote no JUnit report")
    problems: list[Problem] = []
    passed: list[str] = []
    failed = 0
    for suite in suites:
        problems += [_problem(suite, fault, "") for fault in _faults(suite)]
        for case in suite.findall("testcase"):
            name = "::".join(filter(None, (case.get("classname", suite.get("name")), case.get("name"))))
            if faults := _faults(case):
                # pytest reports a file that it cannot import as a test case.
                is_test = faults[0].get("message") != "collection failure"
                problems += [_problem(case, fault, name if is_test else "") for fault in faults]
                if is_test:
                    failed += 1
            elif not _is_skipped(case):
                passed.append(name)
    broken = "a JUnit report counts more failures than it names" if any(map(_has_unnamed_faults, suites)) else ""
    return Reading(problems, len(passed) + failed, passed, broken)


def _is_skipped(case: Element) -> bool:
    return case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")


def _has_unnamed_faults(suite: Element) -> bool:
    counted = sum(_number(suite.get(key)) or 0 for key in ("failures", "errors"))
    named = [item for item in suite.iter() if item.tag in _FAULTS]
    return counted > len(named)


def _documents(output: Output) -> Iterator[bytes]:
    yield from output.reports
    if not output.reports and (start := _START.search(output.text)):
        # Several documents may follow each other, so they get one root.
        end = output.text.find(">", output.text.rfind("</testsuite")) + 1
        body = re.sub(r"<\?xml[^<>]*>", "", output.text[start.start() : end or None])
        yield f"<all>{body}</all>".encode()


def _faults(element: Element) -> list[Element]:
    return [child for child in element if child.tag in _FAULTS]


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() else None


def _problem(case: Element, fault: Element, test: str) -> Problem:
    detail = fault.text or ""
    message = fault.get("message", "").strip() or detail.strip() or "failed"
    if not test and (errors := _PYTEST_ERROR.findall(detail)):
        message = errors[-1]
    path, line = case.get("file", ""), _number(case.get("line"))
    # The test's own frame is in a file named like its class or module.
    owners = (case.get("classname") or case.get("name", "")).split(".")
    for frame in _FRAME.finditer(detail):
        file = frame[1] or frame[3]
        if file == path or file.rpartition("/")[2].partition(".")[0] in owners:
            path, line = file, int(frame[2] or frame[4])
            break
    return Problem(message.partition("\n")[0].strip(), path, line, test=test)
