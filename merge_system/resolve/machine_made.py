"""Lock and generated files that this fork's earlier syncs show to merge as text.

A tool's output may hold a checksum, a count or an index, which no merge gets right. Where it does, the maintainers'
files had lines from neither side. Where they were just the sum of both sides' lines, it does not.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from merge_system.config.settings import Config, is_made_by_command, standing_rule
from merge_system.git.objects import Blobs
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Nature
from merge_system.plan.survey import Survey
from merge_system.resolve.contents import ContentMerge
from merge_system.resolve.earlier_syncs import EarlierMerge
from merge_system.resolve.precedent import Precedent
from merge_system.resolve.resolution import Resolution, Step
from merge_system.text.draft import Draft

_SYNCS_NEEDED = 2
_MAX_MERGES = 12


def settle_machine_made(
    survey: Survey,
    config: Config,
    natures: Mapping[str, Nature],
    resolutions: Mapping[str, Resolution],
    precedent: Precedent,
) -> dict[str, Resolution]:
    """A file for which the config has a command or an answer is left to that."""
    candidates = []
    for path, resolution in resolutions.items():
        is_due = natures[path] == "generated" or (natures[path] == "lock" and resolution.joins_separate_lines)
        if not is_due or not resolution.open_regions or resolution.rulings or is_made_by_command(config, path):
            continue
        if not standing_rule(config, survey.files[path].own_names):
            candidates.append(path)
    settled = {}
    for path, merges in precedent.merges_of(candidates, _MAX_MERGES).items():
        if not _has_merged_as_text(survey.blobs, merges):
            continue
        earlier, inputs = resolutions[path], file_versions(survey.blobs, survey.files[path].versions).inputs()
        assert earlier.by_git is not None
        content = earlier.proposal
        if natures[path] == "generated":
            merged = ContentMerge(path, inputs).resolve(earlier.by_git)
            content = merged.draft.render() if merged.draft and merged.is_settled else None
        if content is not None and _is_sum(*inputs, content):
            settled[path] = Resolution(Draft((content,)), (Step("merges-as-text"),), by_git=earlier.by_git)
    return settled


def _has_merged_as_text(blobs: Blobs, merges: Sequence[EarlierMerge]) -> bool:
    """Of the syncs in which both sides had changed the file, the newest count."""
    contested = [merge for merge in merges if all(merge.entries) and merge.fork not in (merge.base, merge.upstream)]
    if len(contested) < _SYNCS_NEEDED:
        return False
    return all(_is_sum(*map(blobs.content, merge.entries)) for merge in contested[:_SYNCS_NEEDED])


def _is_sum(base: bytes, fork: bytes, upstream: bytes, result: bytes) -> bool:
    """Whether `result` has each side's changes, as lines, and nothing else. A change that both made counts twice.

    So a count that both sides raised from 5 to 6 is no sum.
    """
    expected = _lines(fork)
    expected.update(_lines(upstream))
    expected.subtract(_lines(base))
    return expected == _lines(result)


def _lines(content: bytes) -> Counter[bytes]:
    return Counter(content.translate(None, b" \t\r,").split())
