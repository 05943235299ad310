"""Messages and findings as an agent is shown them, without what the guardrails withhold."""

from merge_system.ai.guardrails import Secrecy
from merge_system.ai.mcp.paging import Data, cut, present
from merge_system.git.repo import decode, encode
from merge_system.scan.runner import Reported
from merge_system.text.display import one_line
from merge_system.text.secrets import mask_secrets

_MAX_MESSAGE = 600


def shown_text(text: str, width: int = _MAX_MESSAGE) -> str:
    """For short texts, such as a commit's subject, which no file's screening has covered."""
    return cut(decode(mask_secrets(encode(one_line(text)))), width)


class Redactor(Secrecy):
    def message(self, text: str) -> str:
        reason = self.withheld_message(text)
        return f"[withheld: {shown_text(reason)}]" if reason else shown_text(text)

    def report(self, scanner: str, path: str, text: str) -> Data:
        """What a scanner says of `path`."""
        about = present(path=shown_text(path), scanner=shown_text(scanner))
        reason = self.withheld_source(scanner, path)
        return about | ({"withheld": reason} if reason else {"message": self.message(text)})

    def finding(self, reported: Reported) -> Data:
        finding = reported.finding
        cause = f"; {finding.cause}" if finding.cause not in reported.brief else ""
        report = self.report(reported.scanner, finding.path, reported.brief + cause)
        gate = next((tag.removeprefix("gate:") for tag in finding.tags if tag.startswith("gate:")), "")
        line = None if finding.path and self.withheld(finding.path) else finding.line
        kind = "waived" if reported.waiver else finding.severity
        return {"kind": kind} | report | present(line=line, gate=shown_text(gate), text=self.lines_of(reported))

    def choice(self, reported: Reported) -> Data:
        shown = self.finding(reported) | {"kind": "choice", "side": reported.finding.loss, "by": reported.decided_by}
        # A standing answer's reason is text from the config, which is withheld.
        if "withheld" in shown or reported.decided_by == "config":
            return shown
        return shown | present(reason=self.message(reported.reason))
