"""What an agent is not shown: withheld files, and any message that may quote one."""

import re
from collections.abc import Iterable
from functools import cached_property

from merge_system import cage
from merge_system.agent.paging import Data, cut, present
from merge_system.decide.decisions import Plan
from merge_system.git.objects import Tree
from merge_system.git.repo import decode, encode
from merge_system.scan.host import Reported
from merge_system.text.display import one_line
from merge_system.text.secrets import find_secrets, mask_secrets

_MAX_MESSAGE = 600


def shown_text(text: str, width: int = _MAX_MESSAGE) -> str:
    """For short texts, such as a commit's subject, which no file's screening has covered."""
    return cut(decode(mask_secrets(encode(one_line(text)))), width)


class Screen:
    def __init__(self, plan: Plan, result: Tree) -> None:
        self._plan, self._result = plan, result
        self._reasons: dict[str, str | None] = {}

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Every name that a file has had, with its path in the plan."""
        files = self._plan.files
        renamed = {name: path for path, file in files.items() for name in file.change.names}
        return {path: path for path in (*self._plan.survey.fork, *self._result)} | renamed | {p: p for p in files}

    def prefetch(self, paths: Iterable[str]) -> None:
        survey = self._plan.survey
        trees = (survey.base, survey.fork, survey.upstream, self._result)
        survey.blobs.prefetch(tree.get(path) for path in paths for tree in trees)

    def withheld(self, path: str) -> str | None:
        if path not in self._reasons:
            reasons = (cage.why_withheld(self._plan, name) for name in {self._paths.get(path, path), path})
            self._reasons[path] = next(filter(None, reasons), None) or self._typed_secret(path)
        return self._reasons[path]

    def _typed_secret(self, path: str) -> str | None:
        """The cage reads the three versions; a hand edit may hold more."""
        found = next(find_secrets(self._plan.survey.blobs.read(self._result.get(path)) or b""), None)
        return f"it holds what looks like a secret ({found[0]})" if found else None

    def message(self, text: str) -> str:
        """A scanner names the file that it quotes, so a text that names a withheld one is held back whole."""
        for name in self._paths:
            if name in text and re.search(rf"(?<![\w/.-]){re.escape(name)}(?![\w/-])", text) and self.withheld(name):
                return f"[withheld: it may quote {shown_text(name)}]"
        return shown_text(text)

    def report(self, scanner: str, path: str, text: str) -> Data:
        """What a scanner says of `path`. A command's output or a crash can quote any file, and name none."""
        about = present(path=shown_text(path), scanner=shown_text(scanner))
        if path and (reason := self.withheld(path)):
            return about | {"withheld": reason}
        if scanner == "gates" or not path:
            return about | {"withheld": "its text could quote any file; a person reads it with `merge status`"}
        return about | {"message": self.message(text)}

    def finding(self, reported: Reported) -> Data:
        finding = reported.finding
        cause = f"; {finding.cause}" if finding.cause not in finding.message else ""
        report = self.report(reported.scanner, finding.path, finding.message + cause)
        gate = next((tag.removeprefix("gate:") for tag in finding.tags if tag.startswith("gate:")), "")
        line = None if finding.path and self.withheld(finding.path) else finding.line
        kind = "waived" if reported.waiver else finding.severity
        return {"kind": kind} | report | present(line=line, gate=shown_text(gate))
