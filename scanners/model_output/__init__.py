"""What only a model does: it leaves code out, keeps both sides to be safe, and makes checks pass by weakening them."""

from collections.abc import Iterator, Sequence

from merge_system.analysis.changes import Change
from merge_system.plugin import Finding, ScanContext, ScanItem, Unchecked, hookimpl
from merge_system.scan.account.accounts import Accounts
from merge_system.scan.account.live_text import LiveVersions
from merge_system.text.secrets import excerpt

from .both_kept import check_both_kept
from .comments import check_comments
from .faults import Fault
from .tricks import check_tricks
from .weakened_checks import WeakenedChecks

# These go back to the model, and more would only crowd its prompt. One is enough to refuse the file.
_MAX_BEYOND_REASON = 12


@hookimpl
def vet(context: ScanContext) -> Iterator[ScanItem]:
    for file in context.reworked:
        if file.made_by != "model" or file.result is None:
            continue
        accounts = Accounts.of(context)
        if accounts.is_text(file):
            yield from _findings(file.path, accounts.versions(file), accounts.by_file[file])
        elif file.result not in file.change.versions:
            yield Unchecked(file.path, "a model's result must be plain text", blocks=True)


def _findings(path: str, versions: LiveVersions, changes: Sequence[Change]) -> Iterator[Finding]:
    faults = [
        *check_comments(path, versions),
        *check_tricks(path, versions, changes),
        *WeakenedChecks(path, versions, changes).faults(),
        *check_both_kept(path, versions),
    ]
    beyond_reason: dict[tuple[bytes, ...], Fault] = {}
    for fault in faults:
        if not fault.claim and len(beyond_reason) < _MAX_BEYOND_REASON:
            beyond_reason.setdefault(fault.text, fault)
    claimable = [fault for fault in faults if fault.claim and fault.text not in beyond_reason]
    for fault in (*beyond_reason.values(), *claimable):
        message = f"{excerpt(fault.text[0])} {fault.problem}"
        key = f"{fault.problem} {fault.text!r}"
        # A finding stands in for the account's findings on its `text`, and a reason for a choice must not cover those.
        text = () if fault.claim == "choice" else fault.text
        yield Finding(path, message, line=fault.line, key=key, text=text, claim=fault.claim)
