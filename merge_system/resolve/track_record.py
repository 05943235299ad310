"""How a recommendation fared when the fork's earlier syncs had the same conflict, apart from its numbers.

A fork that changed an image's name meets the same conflict each time that upstream raises the tag beside it.
"""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from merge_system.git.objects import Blobs
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Nature
from merge_system.plan.survey import Survey
from merge_system.resolve.earlier_syncs import EarlierMerge
from merge_system.resolve.precedent import Precedent
from merge_system.resolve.regions import likely_fix
from merge_system.resolve.replay.rules import Replay
from merge_system.resolve.resolution import Resolution, Step
from merge_system.text.draft import Draft, Region, merge_lines
from merge_system.text.regexes import lazy_regex

_MAX_MERGES = 12
_FIRM = 2
_NUMBER = lazy_regex(rb"\d+(?:[._]\d+)*(?:-(?:alpha|beta|rc)[.\d]*)?")


def apply_track_records(
    survey: Survey, natures: Mapping[str, Nature], resolutions: Mapping[str, Resolution], precedent: Precedent
) -> dict[str, Resolution]:
    """New resolutions for the files whose recommendation the fork has always taken, or has lately turned down."""
    candidates = [path for path, found in resolutions.items() if natures[path] == "text" and _may_recur(found)]
    changed = {}
    for path, merges in precedent.merges_of(candidates, _MAX_MERGES).items():
        resolution = resolutions[path]
        assert resolution.draft is not None and resolution.proposal is not None
        records = _records(survey.blobs, path, resolution.draft.regions, merges)
        if any(record[:1] == [False] for record in records):
            changed[path] = replace(resolution, steps=(Step("turned-down"), *resolution.steps))
        elif all(record == [True] * _FIRM for record in records):
            steps = (Step("repeated"), *(step for step in resolution.steps if step.is_sure))
            changed[path] = replace(resolution, draft=Draft((resolution.proposal,)), proposal=None, steps=steps)
    return changed


def _may_recur(resolution: Resolution) -> bool:
    """Whether it recommends joining both sides, where upstream changed nothing but numbers."""
    draft = resolution.draft
    if draft is None or not draft.regions or resolution.review_reason or resolution.rulings:
        return False
    if any(step.rule == "adapted" for step in resolution.steps):
        return False
    guesses = [region.guess for region in draft.regions if region.guess is not None]
    if len(guesses) < len(draft.regions) or draft.filled(guesses) != resolution.proposal:
        return False
    return all(_shape(region.base) == _shape(region.upstream) for region in draft.regions)


def _shape(text: bytes) -> bytes:
    return _NUMBER.sub(b"0", text)


def _records(blobs: Blobs, path: str, regions: Sequence[Region], merges: Sequence[EarlierMerge]) -> list[list[bool]]:
    """For each region, whether the last syncs that had it joined both sides, the newest first."""
    records: list[list[bool]] = [[] for _ in regions]
    for merge in merges:
        if all(len(record) >= _FIRM for record in records):
            break
        outcomes = list(_outcomes(blobs, path, merge))
        for region, record in zip(regions, records, strict=True):
            same = [was_joined for earlier, was_joined in outcomes if _is_same_conflict(region, earlier)]
            if same and len(record) < _FIRM:
                record.append(all(same))
    return records


def _outcomes(blobs: Blobs, path: str, merge: EarlierMerge) -> Iterator[tuple[Region, bool]]:
    """Each conflict over numbers in that sync, and whether the result has both sides' edits."""
    if not all(merge.entries):
        return
    versions = file_versions(blobs, (merge.base, merge.fork, merge.upstream), merge.result)
    replay = Replay(path, versions.inputs())
    for region in merge_lines(*versions.inputs()).regions:
        if _shape(region.base) == _shape(region.upstream):
            joined = likely_fix(region) or replay.fix(region)
            yield region, joined is not None and joined.text in versions.result.content


def _is_same_conflict(region: Region, earlier: Region) -> bool:
    """The rules may have settled some of the lines that git has in the conflict."""
    return _shape(region.base) in _shape(earlier.base) and _shape(region.fork) in _shape(earlier.fork)
