"""Sequences that both sides extended: migrations, numbered records, and the numbers that count or version them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from merge_system.plugin import Finding, ScanContext
from merge_system.scan.account.memo import once, once_each

from .counts import check_counts, raised_counts
from .migrations import check_migrations
from .records import repeated_records
from .schema_versions import check_versions, raised_versions
from .texts import ChangedFile, equally_changed_files, merged_files, read_texts


class _Summary(NamedTuple):
    """What a file shows by itself. Few have a number that both sides raised, and only those are read again."""

    repeated_records: Sequence[Finding]
    has_count: bool
    has_version: bool


def check_sequences(context: ScanContext) -> Iterator[Finding]:
    merged = merged_files(context)
    files = {(file, True): file.entries for file in merged}
    files |= {(file, False): file.entries for file in equally_changed_files(context)}
    found = once_each(context, "sequences", lambda item: _summarize(context, *item), files)
    summaries = {file: summary for (file, _), summary in found.items() if summary}
    steps = list(check_migrations(context))
    for summary in summaries.values():
        steps += summary.repeated_records
    yield from steps
    for file, summary in summaries.items():
        if summary.has_count:
            yield from check_counts(context, file, merged)
    # Where two steps have one number, the version that both sides raised for them is the same fault.
    reported = tuple(finding.message for finding in steps if finding.severity == "veto")
    for file, summary in summaries.items():
        if summary.has_version:
            yield from once(context, "versions", partial(check_versions, context, file, reported), (file, reported))


def _summarize(context: ScanContext, file: ChangedFile, is_merged: bool) -> _Summary | None:
    texts = read_texts(context, file)
    if texts is None:
        return None
    records = list(repeated_records(texts)) if is_merged else []
    summary = _Summary(records, bool(raised_counts(texts)), bool(raised_versions(texts)))
    return summary if any(summary) else None
