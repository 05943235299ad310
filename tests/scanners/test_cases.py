"""The cases in fixtures/scanners, whose README gives the format."""

import re
from typing import NamedTuple

import pytest
from support import ROOT, split, titled_texts

from merge_system.ai.contract import Proposal, try_proposal
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet

VERSIONS = ("base", "fork", "upstream", "result", "model")
SWAPPED = "also with the sides swapped"
NO_FINDINGS = "no findings"
HEADING = re.compile(r"^--- (.+)\n", re.MULTILINE)
FILE = re.compile(rf"({'|'.join(VERSIONS)}) (.+?)( \(deleted\))?")
FINDING = re.compile(r"(veto|choice|warning)(?: ([^(].*?))?(?::(\d+))?(?: \((\w+)\))?")


class Seen(NamedTuple):
    scanner: str
    severity: str
    path: str
    line: int | None
    message: str


class Expected(NamedTuple):
    scanner: str
    severity: str
    path: str
    line: int | None
    words: list[str]

    def fits(self, seen):
        if (self.scanner, self.severity, self.path) != (seen.scanner, seen.severity, seen.path):
            return False
        return self.line in (None, seen.line) and all(words in seen.message for words in self.words)


class Case(NamedTuple):
    """`files` has, for each of VERSIONS, the text of each file that it gives."""

    files: dict[str, dict[str, str | None]]
    expected: list[Expected]

    def swapped(self):
        return self._replace(files=self.files | {"fork": self.files["upstream"], "upstream": self.files["fork"]})


def read_case(scanner, text):
    case = Case({version: {} for version in VERSIONS}, [])
    for heading, body in split(HEADING, text)[1]:
        if file := FILE.fullmatch(heading):
            version, path, deleted = file.groups()
            case.files[version][path] = None if deleted else body
        elif finding := FINDING.fullmatch(heading):
            severity, path, line, other = finding.groups()
            words = body.strip().splitlines()
            case.expected.append(Expected(other or scanner, severity, path or "", line and int(line), words))
        else:
            assert heading in (SWAPPED, NO_FINDINGS), f"unknown heading: {heading}"
    assert bool(case.expected) != (f"--- {NO_FINDINGS}\n" in text), f"list the findings, or say `{NO_FINDINGS}`: {text}"
    return case


def all_cases():
    for path in sorted((ROOT / "fixtures/scanners").glob("*/*.txt")):
        scanner = path.parent.name
        for title, text in titled_texts(path):
            case = read_case(scanner, text)
            yield pytest.param(case, id=f"{scanner}: {title}")
            if f"--- {SWAPPED}\n" in text:
                yield pytest.param(case.swapped(), id=f"{scanner}: {title}, swapped")


def findings_on_model(fork, files):
    """A veto is what no reason excuses, a choice what must be named, and a warning what is only shown."""
    with open_repo(fork.path).scratch() as repo:
        plan = Session(repo, None, quiet).plan("upstream", None)
        edits = {path: plan.survey.blobs.add(text.encode()) for path, text in files.items()}
        trial = try_proposal(plan, Decisions(), Proposal(edits))
    vetoes = {veto.id: veto for own in trial.objections.values() for veto in own}
    seen = []
    for veto in vetoes.values():
        finding = veto.finding
        severity = "choice" if finding.claim else "veto"
        seen.append(Seen(veto.scanner, severity, finding.path, finding.line, finding.message))
    for path in trial.claims:
        seen.append(Seen("model_output", "warning", path, None, ""))
    return seen


def findings_in(fork, files):
    fork.build(files["base"], files["fork"], files["upstream"])
    if files["model"]:
        return findings_on_model(fork, files["model"])
    if files["result"]:
        fork.merge_by_hand(files["result"])
        result = fork.json("verify")
    else:
        result = fork.plan()
    assert (result.status == 1) == bool(result.vetoes)
    return [Seen(*(finding[field] for field in Seen._fields)) for finding in result.report["findings"]]


@pytest.mark.parametrize("case", list(all_cases()))
def test_a_case_has_the_findings_that_it_lists(fork, case):
    seen = findings_in(fork, case.files)
    assert can_pair(case.expected, seen), f"expected {case.expected}, but found {seen}"


def can_pair(expected, seen):
    """Whether each expected finding fits one that was seen, with none left over."""
    if not expected:
        return not seen
    first, *rest = expected
    return any(first.fits(item) and can_pair(rest, seen[:index] + seen[index + 1 :]) for index, item in enumerate(seen))
