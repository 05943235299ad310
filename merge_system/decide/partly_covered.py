"""One finding may tell of a change that a pick gave up and of another that typing lost. Only the second is a veto."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from merge_system.git.trailers import Answer
from merge_system.scan.runner import ID_LENGTH, Reported, Scan


def split_by_cover(scan: Scan, answers: Mapping[str, Answer]) -> Scan:
    """`scan`, with each finding that `answers` cover only in part made into two."""
    covers = {part for answer in answers.values() for part in answer.covers}
    if not covers:
        return scan
    return replace(scan, findings=tuple(piece for item in scan.findings for piece in _split(item, covers)))


def _split(reported: Reported, covers: Collection[str]) -> Iterator[Reported]:
    finding = reported.finding
    covered = [index for index, part in enumerate(reported.part_ids) if part in covers]
    rest = [index for index, part in enumerate(reported.part_ids) if part not in covers]
    if not covered or not rest or not finding.loss or finding.is_firm or finding.narrowed is None:
        yield reported
        return
    # The rest keeps the id, so that a waiver of the whole finding still holds.
    yield _piece(reported, rest, reported.id)
    yield _piece(reported, covered, hashlib.sha256(reported.id.encode()).hexdigest()[:ID_LENGTH])


def _piece(reported: Reported, indexes: Sequence[int], identifier: str) -> Reported:
    whole = reported.finding
    assert whole.narrowed is not None
    finding = replace(whole.narrowed(indexes), cause=whole.cause, commit=whole.commit, tags=whole.tags)
    return replace(reported, id=identifier, finding=finding, part_ids=tuple(reported.part_ids[i] for i in indexes))
