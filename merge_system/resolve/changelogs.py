"""git merges a changelog cleanly even where that puts the fork's entries under upstream's new release."""

from merge_system.analysis.changelogs import slid_entries
from merge_system.plan.survey import Survey
from merge_system.resolve.resolution import Resolution, Step
from merge_system.resolve.structure import merge_trees
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document
from merge_system.text.draft import Draft


def keep_entries_in_place(survey: Survey) -> dict[str, Resolution]:
    resolutions = {}
    for path, change in survey.files.items():
        if change.category != "C" or change.conflicted or not change.base:
            continue
        entries = (*change.versions, change.merged)
        if not slid_entries(path, map(survey.blobs.read, entries)) or not (language := language_of(path)):
            continue
        base, fork, upstream, merged = (Document(language, survey.blobs.read(entry) or b"").root for entry in entries)
        draft = merge_trees(path, base, fork, upstream).draft
        proposal = None if draft.regions else draft.render()
        doubt = "git puts the fork's entries under a release that upstream made without them"
        resolutions[path] = Resolution(Draft((merged.source,)), (Step("released-heading"),), proposal, doubt)
    return resolutions
