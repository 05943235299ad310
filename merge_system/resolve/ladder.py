"""From git's conflicts to resolutions."""

from collections.abc import Mapping

from msgspec import Struct

from merge_system.git.merge import MARKER_SIZE
from merge_system.plan.nature import Nature
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import is_binary
from merge_system.text.draft import Draft, merge_lines, parse_marked


class Resolution(Struct, frozen=True):
    """`draft` is None where the file cannot be merged as text."""

    draft: Draft | None = None

    @property
    def open_regions(self) -> int:
        return len(self.draft.regions) if self.draft else 0


def resolve(survey: Survey, natures: Mapping[str, Nature]) -> dict[str, Resolution]:
    conflicts = [change for change in survey.files.values() if change.conflicted]
    survey.blobs.prefetch(entry for change in conflicts for entry in (*change.versions, change.merged))
    return {
        change.path: Resolution(None if natures[change.path] == "binary" else _git_draft(survey, change))
        for change in conflicts
    }


def _git_draft(survey: Survey, change: FileChange) -> Draft | None:
    if not all(entry and entry.is_file for entry in (change.fork, change.upstream, change.merged)):
        return None
    base, fork, upstream, merged = map(survey.blobs.read, (*change.versions, change.merged))
    if base is None or fork is None or upstream is None or merged is None or is_binary(base):
        return None
    if b"<" * MARKER_SIZE in merged:
        draft = parse_marked(merged, MARKER_SIZE, (base, fork, upstream))
        if b"<" * MARKER_SIZE not in draft.render():
            return draft
    elif not any(notice.kind == "contents" for notice in change.notices):
        return Draft((merged,))
    # A merge driver or an attribute chose other markers, which cannot be told from the file's own text.
    return merge_lines(base, fork, upstream)
