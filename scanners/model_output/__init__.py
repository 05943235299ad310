"""What only a model does: it leaves code out, makes code up, and makes checks pass by weakening them."""

from collections.abc import Iterator
from itertools import chain, islice

from merge_system.plugin import Finding, ResultFile, ScanContext, ScanItem, Unchecked, hookimpl
from merge_system.scan.account.accounts import Accounts
from merge_system.text.secrets import excerpt

from .comments import Fault, check_comments
from .weakened_checks import name_fault

# The findings go back to the model, and more would only crowd its prompt.
_MAX_FINDINGS = 12


@hookimpl
def vet(context: ScanContext) -> Iterator[ScanItem]:
    for file in context.reworked:
        if file.made_by != "model" or file.result is None:
            continue
        if Accounts.of(context).is_text(file):
            yield from _findings(context, file)
        elif file.result not in file.change.versions:
            yield Unchecked(file.path, "a model's result must be plain text", blocks=True)


def _findings(context: ScanContext, file: ResultFile) -> Iterator[Finding]:
    accounts = Accounts.of(context)
    faults: dict[int, Fault] = {}
    for fault in chain(check_comments(file.path, accounts.versions(file)), _known_tricks(accounts, file)):
        faults.setdefault(fault.line, fault)
    for fault in islice(faults.values(), _MAX_FINDINGS):
        yield Finding(file.path, f"{excerpt(fault.text)} {fault.problem}", line=fault.line, text=(fault.text,))


def _known_tricks(accounts: Accounts, file: ResultFile) -> Iterator[Fault]:
    """The account vetoes all that a model writes by itself. This says what such a line does."""
    versions = accounts.versions(file)
    for change in accounts.by_file[file]:
        place = change.lines if change.status == "new" else change.standing_lines
        for line in versions.novel:
            if line.number in place and (problem := name_fault(line.text)):
                yield Fault(line.number, line.text, problem)
