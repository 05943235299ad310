"""Messages and findings as an agent is shown them, without what the guardrails withhold."""

from merge_system.ai.guardrails import Secrecy, is_parsed_problem
from merge_system.ai.mcp.paging import Data, cut, present
from merge_system.git.history import Commit
from merge_system.git.repo import decode, encode
from merge_system.report.view_model import choice_view, finding_view
from merge_system.scan.runner import Reported
from merge_system.text.display import one_line
from merge_system.text.secrets import mask_secrets

_MAX_MESSAGE = 600
_MAX_PROBLEM = 1200


def shown_text(text: str, width: int = _MAX_MESSAGE) -> str:
    """For short texts, such as a commit's subject, which may hold a secret though no file does."""
    return cut(decode(mask_secrets(encode(one_line(text)))), width)


def shown_commit(commit: Commit) -> str:
    return shown_text(f"{commit.oid[:10]} {commit.date} {commit.subject}", 200)


class Redactor(Secrecy):
    def message(self, text: str) -> str:
        reason = self.withheld_message(text)
        return f"[withheld: {shown_text(reason)}]" if reason else shown_text(text)

    def report(self, scanner: str, path: str, text: str) -> Data:
        """What a scanner says of `path`."""
        about = present(path=shown_text(path), scanner=shown_text(scanner))
        if reason := self.withheld_source(scanner, path):
            return about | {"withheld": reason}
        return about | {"message": self.message(text)}

    def _problem(self, reported: Reported, text: str) -> Data:
        """An error or a failed test that a gate found."""
        about = present(path=shown_text(reported.finding.path), scanner=reported.scanner)
        if reason := self.withheld_finding(reported):
            return about | {"withheld": shown_text(reason)}
        return about | {"message": shown_text(text, _MAX_PROBLEM)}

    def finding(self, reported: Reported, *, is_choice: bool = False) -> Data:
        finding = choice_view(reported) if is_choice else finding_view(reported)
        scanner, path = finding.scanner, finding.path
        message = f"{finding.brief}; {finding.cause}" if finding.cause else finding.brief
        shown: Data = {"kind": finding.state, "id": finding.id}
        shown |= (
            self._problem(reported, message) if is_parsed_problem(reported) else self.report(scanner, path, message)
        )
        line = None if path and self.withheld(path) else finding.line
        text = self.shown_lines(finding.lines, scanner=scanner, path=path, message=finding.message, cause=finding.cause)
        shown |= present(line=line, gate=shown_text(finding.gate), text=text)
        shown |= present(may_explain=finding.may_be_explained and finding.state == "veto")
        if choice := finding.choice:
            shown |= {"side": finding.side, "by": choice.by} | present(unconfirmed=not choice.is_confirmed)
            # A standing answer's reason is text from the config, which is withheld.
            if "withheld" not in shown and choice.by != "config":
                shown |= present(reason=self.message(choice.reason))
        return shown
