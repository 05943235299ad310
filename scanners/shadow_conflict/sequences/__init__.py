"""Sequences that both sides extended: migrations, numbered records, and the numbers that count or version them."""

from collections.abc import Iterator

from merge_system.plugin import Finding, ScanContext

from .counts import check_counts
from .migrations import check_migrations
from .records import repeated_records
from .schema_versions import check_versions
from .texts import equally_changed_texts, merged_texts


def check_sequences(context: ScanContext) -> Iterator[Finding]:
    merged = list(merged_texts(context))
    changed = [*merged, *equally_changed_texts(context)]
    steps = [*check_migrations(context), *repeated_records(context, merged)]
    yield from steps
    yield from check_counts(changed, merged)
    # Where two steps have one number, the version that both sides raised for them is the same fault.
    yield from check_versions(context, changed, steps)
