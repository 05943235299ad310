"""git merges a changelog cleanly even where that puts the fork's entries under upstream's new release."""

from merge_system.analysis.changelogs import slid_entries
from merge_system.git.versions import file_versions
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
        if not slid_entries(path, map(survey.blobs.read, (*change.versions, change.merged))):
            continue
        language = language_of(path)
        if language is None:
            continue
        versions = file_versions(survey.blobs, change.versions, change.merged)
        base, fork, upstream = (Document(language, text).root for text in versions.inputs())
        by_headings = merge_trees(path, base, fork, upstream).draft
        resolutions[path] = Resolution(
            draft=Draft((versions.result.content,)),
            steps=(Step("released-heading"),),
            proposal=None if by_headings.regions else by_headings.render(),
            review_reason="git puts the fork's entries under a release that upstream made without them",
        )
    return resolutions
