"""What only a model does: it leaves code out, makes code up, and makes checks pass by blunting them."""

from collections.abc import Iterator
from itertools import chain, islice

from merge_system.plugin import Finding, ResultFile, ScanContext, ScanItem, Unchecked, excerpt, hookimpl

from ..three_way_diff.accounts import Accounts
from .comments import check_comments
from .lines import Fault, Texts, read_text
from .placement import check_placement
from .provenance import check_provenance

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
    base, fork, upstream = file.change.versions
    # Whether a file that one side deleted may stay is for three_way_diff to say.
    entries = (base, fork or base, upstream or base, file.result)
    texts = Texts(*(read_text(file.path, context.blobs.read(entry) or b"") for entry in entries))
    faults: dict[int, Fault] = {}
    for fault in chain(check_comments(texts), check_provenance(context, file, texts), check_placement(texts)):
        faults.setdefault(fault.line, fault)
    for fault in islice(faults.values(), _MAX_FINDINGS):
        yield Finding(file.path, f"{excerpt(fault.text)} {fault.problem}", line=fault.line)
