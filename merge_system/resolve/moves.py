"""Edits that follow their code to wherever the other side moved it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.git.objects import Entry
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Nature
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.contents import ContentMerge
from merge_system.resolve.moved_edits import EditedFile, MovedEdit, misfit, offset_of, patched, places_of
from merge_system.resolve.resolution import Resolution, Step
from merge_system.resolve.successors import Placed, replay_at_successor
from merge_system.text.diff import Hunk, hunks, split_lines, tokens
from merge_system.text.draft import Draft, Region
from merge_system.text.limits import BeyondLimits
from merge_system.text.names import suffix

_CONTEXT = 2
_MAX_EDITS = 12
_MAX_DESTINATIONS = 20
# Each file that is searched for changed code is parsed.
_MAX_SEARCHED = 5
# A passage shorter than this is too common to tell where it went.
_MIN_TOKENS = 12

Destinations = Mapping[tuple[Side, bytes], list[FileChange]]
"""For a side and a line of an edit, the changed files in which that side has the line."""


class _Move(NamedTuple):
    """A conflict in which the `mover` no longer has the lines to which the other side made the `edits`."""

    region: Region
    mover: Side
    edits: Sequence[MovedEdit]


def follow_moves(
    survey: Survey, natures: Mapping[str, Nature], resolutions: Mapping[str, Resolution]
) -> dict[str, Resolution]:
    """New resolutions for the files in which every open region is an edit to moved code."""
    candidates: dict[str, list[_Move]] = {}
    for path, resolution in resolutions.items():
        if natures[path] != "text":
            continue
        regions = _open_regions(survey, survey.files[path], resolution)
        moves = [move for region in regions if (move := _as_move(region))]
        if regions and len(moves) == len(regions):
            candidates[path] = moves
    destinations = _find_destinations(survey, natures, candidates)
    followed = {}
    # A resolution gives another file's whole content, so no two may write to the same one.
    written: set[str] = set()
    for path, moves in candidates.items():
        found = _follow(survey, survey.files[path], resolutions[path], moves, destinations)
        if found and written.isdisjoint(found.elsewhere):
            written.update(found.elsewhere)
            followed[path] = found
    return followed


def _open_regions(survey: Survey, change: FileChange, resolution: Resolution) -> list[Region]:
    """A file that one side deleted and the other edited counts as one region."""
    if resolution.draft:
        return [] if resolution.review_reason else resolution.draft.regions
    if change.category != "D":
        return []
    base, fork, upstream = file_versions(survey.blobs, change.versions).inputs()
    if not base or base in (fork, upstream):
        return []
    return [Region(base, fork, upstream)]


def _text_of(region: Region, side: Side) -> bytes:
    return region.fork if side == "fork" else region.upstream


def _as_move(region: Region) -> _Move | None:
    base = split_lines(region.base)
    lines = {side: split_lines(_text_of(region, side)) for side in SIDES}
    # The mover is the side that has less of the old text left.
    mover = min(SIDES, key=lambda side: len(set(base).intersection(lines[side])))
    edits = _edits_with_context(base, lines[other(mover)])
    if not edits or len(edits) > _MAX_EDITS:
        return None
    for edit in edits:
        if len(tokens(b"".join(edit.old))) < _MIN_TOKENS or places_of(edit.old, lines[mover]):
            return None
    return _Move(region, mover, edits)


def _edits_with_context(base: list[bytes], edited: list[bytes]) -> list[MovedEdit] | None:
    """Edits whose contexts overlap become one."""
    spans: list[Hunk] = []
    for hunk in hunks(base, edited):
        before = min(_CONTEXT, hunk.old_start)
        after = min(_CONTEXT, len(base) - hunk.old_end)
        if hunk.old_start == hunk.old_end and not (before and after):
            return None  # An addition at the edge is beside the moved code, not in it.
        span = Hunk(hunk.old_start - before, hunk.old_end + after, hunk.new_start - before, hunk.new_end + after)
        if spans and span.old_start < spans[-1].old_end:
            spans[-1] = spans[-1]._replace(old_end=span.old_end, new_end=span.new_end)
        else:
            spans.append(span)
    return [_trimmed(base[span.old_start : span.old_end], edited[span.new_start : span.new_end]) for span in spans]


def _trimmed(old: list[bytes], new: list[bytes]) -> MovedEdit:
    """Without context beyond a blank line, which need not have moved along."""
    above = _context_up_to_blank(old, new)
    old, new = old[above:], new[above:]
    below = _context_up_to_blank(old[::-1], new[::-1])
    return MovedEdit(old[: len(old) - below], new[: len(new) - below])


def _context_up_to_blank(old: list[bytes], new: list[bytes]) -> int:
    """How many of the first lines are context that ends in a blank line."""
    for count in range(_CONTEXT, 0, -1):
        if len(old) > count and old[:count] == new[:count] and not old[count - 1].strip():
            return count
    return 0


def _find_destinations(
    survey: Survey, natures: Mapping[str, Nature], candidates: Mapping[str, list[_Move]]
) -> Destinations:
    """Only files with the same suffix as the edited one are searched."""
    destinations: dict[tuple[Side, bytes], list[FileChange]] = defaultdict(list)
    for mover in SIDES:
        wanted = _telling_lines_by_suffix(candidates, mover)
        files: dict[str, list[FileChange]] = defaultdict(list)
        entries = []
        for change in survey.files.values():
            if not change.path.startswith(survey.sides.prefix):
                continue  # Nothing outside the folder that holds upstream may change.
            entry = change.entry(mover)
            if entry and entry != change.base and suffix(change.path) in wanted and natures[change.path] == "text":
                files[entry.oid].append(change)
                entries.append(entry)
        for oid, content in survey.blobs.stream(entries):
            if not content:
                continue
            lines = set(map(bytes.strip, content.split(b"\n")))
            for change in files[oid]:
                for line in wanted[suffix(change.path)] & lines:
                    destinations[mover, line].append(change)
    return destinations


def _telling_lines_by_suffix(candidates: Mapping[str, list[_Move]], mover: Side) -> dict[str, set[bytes]]:
    lines: dict[str, set[bytes]] = defaultdict(set)
    for path, moves in candidates.items():
        for move in moves:
            if move.mover == mover:
                lines[suffix(path)].update(line for edit in move.edits for line in edit.telling_lines)
    return lines


def _follow(
    survey: Survey, change: FileChange, resolution: Resolution, moves: list[_Move], destinations: Destinations
) -> Resolution | None:
    """Take the mover's text in each region, and make every edit in its new place. None if one cannot be made."""
    remains = b""
    if resolution.draft:
        remains = resolution.draft.filled(_text_of(move.region, move.mover) for move in moves)
    patcher = _Patcher(survey, change, remains, destinations)
    try:
        for move in moves:
            if not all(patcher.apply(edit, move) for edit in move.edits):
                return None
        if not patcher.all_well_formed():
            return None
    except BeyondLimits:
        return None

    elsewhere = dict(patcher.texts)
    content = elsewhere.pop(change.path)
    steps = (Step("moved-code"), *(step for step in resolution.steps if step.is_sure))
    if resolution.draft is None:
        return Resolution(steps=steps, elsewhere=elsewhere)
    settled = replace(resolution, draft=Draft((content,)), steps=steps, proposal=None, elsewhere=elsewhere)
    return settled.demoted(patcher.review_reason) if patcher.review_reason else settled


class _Patcher:
    """Makes the edits of one conflicted file in their new places. `texts` has that file, and each one written to."""

    def __init__(self, survey: Survey, change: FileChange, remains: bytes, destinations: Destinations) -> None:
        self._survey = survey
        self._blobs = survey.blobs
        self._change = change
        self._destinations = destinations
        self.texts = {change.path: remains}
        self.review_reason = ""

    def apply(self, edit: MovedEdit, move: _Move) -> bool:
        """Returns whether the edit could be made."""
        mover = move.mover
        files = self._files_with_lines_of(edit, mover)
        found = self._in_copy(edit, mover, files) or self._in_successor(edit, move, files)
        if found is None:
            return False
        target, text = found
        if target.conflicted and target is not self._change:
            return False
        self.texts[target.path] = text.content
        if not self.review_reason:
            path = self._change.path
            own = self._blobs.content(self._change.entry(other(mover)))
            self.review_reason = misfit(edit, EditedFile(path, own, offset_of(own, edit)), text, self.texts[path])
        return True

    def _files_with_lines_of(self, edit: MovedEdit, mover: Side) -> list[FileChange]:
        found = (file for line in edit.telling_lines for file in self._destinations.get((mover, line), []))
        files = list(dict.fromkeys(found))[:_MAX_DESTINATIONS]
        self._blobs.prefetch(entry for file in files for entry in (file.base, file.entry(mover), file.merged))
        return files

    def _text_of(self, file: FileChange) -> bytes:
        return self.texts[file.path] if file.path in self.texts else self._blobs.content(file.merged)

    def _in_copy(self, edit: MovedEdit, mover: Side, files: list[FileChange]) -> tuple[FileChange, EditedFile] | None:
        """The edit, made in the one file to which the mover added the very passage."""
        gained = [file for file in files if self._has_gained(file, edit, mover)]
        text = patched(self._text_of(gained[0]), edit) if len(gained) == 1 else None
        if text is None:
            return None
        return gained[0], EditedFile(gained[0].path, text, offset_of(text, edit))

    def _in_successor(
        self, edit: MovedEdit, move: _Move, files: list[FileChange]
    ) -> tuple[FileChange, EditedFile] | None:
        """The edit, made in the one file that has new code like the passage."""
        base = self._blobs.content(self._change.base)
        old = b"".join(edit.old)
        if base.count(old) != 1 or len(files) > _MAX_SEARCHED:
            return None
        edited = base.replace(old, b"".join(edit.new))
        found: list[tuple[FileChange, Placed]] = []
        for file in dict.fromkeys((self._change, *files)):
            # Code that is still in the conflict has not moved, and the rules for one passage have had their turn.
            older = _text_of(move.region, move.mover) if file is self._change else self._blobs.content(file.base)
            if placed := replay_at_successor(self._change.path, base, edited, self._text_of(file), older):
                found.append((file, placed))
        if len(found) != 1:
            return None
        target, placed = found[0]
        if not placed.is_sure and not self.review_reason:
            self.review_reason = "the code moved and changed, and the edit may no longer fit it"
        return target, EditedFile(target.path, placed.text, placed.offset)

    def _has_gained(self, file: FileChange, edit: MovedEdit, mover: Side) -> bool:
        # In the conflicted file itself, the base's copy is the one that moved.
        had = 0 if file is self._change else self._copies(edit, file.base)
        return self._copies(edit, file.entry(mover)) > had

    def _copies(self, edit: MovedEdit, entry: Entry | None) -> int:
        return len(places_of(edit.old, split_lines(self._blobs.content(entry))))

    def all_well_formed(self) -> bool:
        for path, text in self.texts.items():
            if not text:
                continue
            file = self._survey.files[path]
            # A file that only one side has is compared with that side alone.
            versions = file_versions(self._blobs, (None, file.fork or file.upstream, file.upstream or file.fork))
            if not ContentMerge(path, versions.inputs()).is_well_formed(text):
                return False
        return True
