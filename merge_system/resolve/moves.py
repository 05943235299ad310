"""Edits that follow their code to wherever the other side moved it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.plan.file_kinds import Nature
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.contents import ContentMerge
from merge_system.resolve.regions import indentation, reindented
from merge_system.resolve.resolution import Resolution, Step
from merge_system.syntax.comments import split_comments
from merge_system.syntax.languages import language_of
from merge_system.syntax.scopes import function_at, names_in_scope, nodes_at
from merge_system.syntax.tree import Node, parse
from merge_system.syntax.usage import assigned_in, jumps_in, usage_of
from merge_system.text.diff import hunks, split_lines, tokens, word_set
from merge_system.text.display import excerpt
from merge_system.text.draft import Draft, Region
from merge_system.text.limits import BeyondLimits
from merge_system.text.names import suffix

_CONTEXT = 2
_MAX_EDITS = 12
# A passage shorter than this is too common to tell where it went.
_MIN_TOKENS = 12


class _MovedEdit(NamedTuple):
    """`old` lines, which include some context, are to become `new`."""

    old: list[bytes]
    new: list[bytes]

    @property
    def needle(self) -> bytes:
        return max((line.strip() for line in self.old), key=len)


class _File(NamedTuple):
    path: str
    content: bytes


class _Move(NamedTuple):
    region: Region
    mover: Side
    edits: Sequence[_MovedEdit]


def _places(lines: Sequence[bytes], passage: Sequence[bytes]) -> list[int]:
    stripped, wanted = [line.strip() for line in lines], [line.strip() for line in passage]
    return [i for i, line in enumerate(stripped) if line == wanted[0] and stripped[i : i + len(wanted)] == wanted]


def _as_move(region: Region) -> _Move | None:
    base = split_lines(region.base)
    # The mover is the side that has less of the old text left.
    mover = min(SIDES, key=lambda side: len(set(base).intersection(split_lines(getattr(region, side)))))
    edited, left = split_lines(getattr(region, other(mover))), split_lines(getattr(region, mover))
    spans: list[list[int]] = []
    for hunk in hunks(base, edited):
        before, after = min(_CONTEXT, hunk.old_start), min(_CONTEXT, len(base) - hunk.old_end)
        if hunk.old_start == hunk.old_end and not (before and after):
            return None  # An addition at the edge is beside the moved code, not in it.
        span = [hunk.old_start - before, hunk.old_end + after, hunk.new_start - before, hunk.new_end + after]
        if spans and span[0] < spans[-1][1]:
            spans[-1][1::2] = span[1::2]
        else:
            spans.append(span)
    edits = [_trimmed(base[a:b], edited[c:d]) for a, b, c, d in spans]
    traceable = all(len(tokens(b"".join(edit.old))) >= _MIN_TOKENS and not _places(left, edit.old) for edit in edits)
    return _Move(region, mover, edits) if traceable and 0 < len(edits) <= _MAX_EDITS else None


def _trimmed(old: list[bytes], new: list[bytes]) -> _MovedEdit:
    """Without context beyond a blank line, which need not have moved along."""
    for end in (0, -1):
        for depth in range(_CONTEXT, 0, -1):
            edge = slice(depth) if end == 0 else slice(-depth, None)
            if len(old) > depth and old[edge] == new[edge] and not old[depth - 1 if end == 0 else -depth].strip():
                old, new = (lines[depth:] if end == 0 else lines[:-depth] for lines in (old, new))
                break
    return _MovedEdit(old, new)


def follow_moves(
    survey: Survey, natures: Mapping[str, Nature], resolutions: Mapping[str, Resolution]
) -> dict[str, Resolution]:
    """New resolutions for the files in which every open region is an edit to moved code."""
    candidates: dict[str, list[_Move]] = {}
    for path, resolution in resolutions.items():
        regions = _open_regions(survey, survey.files[path], resolution) if natures[path] == "text" else []
        moves = [move for region in regions if (move := _as_move(region))]
        if regions and len(moves) == len(regions):
            candidates[path] = moves
    homes = _find_homes(survey, natures, candidates)
    followed = {}
    claimed: set[str] = set()
    for path, moves in candidates.items():
        found = _follow(survey, survey.files[path], resolutions[path], moves, homes)
        if found and claimed.isdisjoint(found.elsewhere):
            claimed.update(found.elsewhere)
            followed[path] = found
    return followed


def _open_regions(survey: Survey, change: FileChange, resolution: Resolution) -> list[Region]:
    if resolution.draft:
        return [] if resolution.review_reason else resolution.draft.regions
    base, fork, upstream = (survey.blobs.read(entry) or b"" for entry in change.versions)
    return [Region(base, fork, upstream)] if change.category == "D" and base and base not in (fork, upstream) else []


def _find_homes(
    survey: Survey, natures: Mapping[str, Nature], candidates: Mapping[str, list[_Move]]
) -> Mapping[tuple[Side, bytes], list[FileChange]]:
    """For each edit's longest line, the files of the same type in which the mover has it."""
    homes: dict[tuple[Side, bytes], list[FileChange]] = defaultdict(list)
    for mover in SIDES:
        needles: dict[str, set[bytes]] = defaultdict(set)
        for path, moves in candidates.items():
            needles[suffix(path)].update(edit.needle for move in moves if move.mover == mover for edit in move.edits)
        files: dict[str, list[FileChange]] = defaultdict(list)
        entries = []
        for change in survey.files.values():
            entry = change.entry(mover)
            if entry and entry != change.base and needles.get(suffix(change.path)) and natures[change.path] == "text":
                files[entry.oid].append(change)
                entries.append(entry)
        for oid, content in survey.blobs.stream(entries):
            for change in files[oid]:
                for needle in needles[suffix(change.path)].intersection(
                    map(bytes.strip, (content or b"").split(b"\n"))
                ):
                    homes[mover, needle].append(change)
    return homes


def _follow(
    survey: Survey,
    change: FileChange,
    resolution: Resolution,
    moves: list[_Move],
    homes: Mapping[tuple[Side, bytes], list[FileChange]],
) -> Resolution | None:
    read = survey.blobs.read
    movers = {move.region: move.mover for move in moves}
    texts = {
        change.path: resolution.draft.render(lambda region: getattr(region, movers[region]))
        if resolution.draft
        else b""
    }
    doubt = ""
    for move in moves:
        for edit in move.edits:
            nearby = homes.get((move.mover, edit.needle), [])[:20]
            survey.blobs.prefetch(entry for home in nearby for entry in (home.base, home.entry(move.mover)))
            arrived = [
                home
                for home in nearby
                if len(_places(split_lines(read(home.entry(move.mover)) or b""), edit.old))
                > (0 if home is change else len(_places(split_lines(read(home.base) or b""), edit.old)))
            ]
            if len(arrived) != 1 or (arrived[0].conflicted and arrived[0] is not change):
                return None
            home = arrived[0]
            text = texts[home.path] if home.path in texts else read(home.merged) or b""
            if (patched := _patched(text, edit)) is None:
                return None
            texts[home.path] = patched
            source = _File(change.path, read(change.entry(other(move.mover))) or b"")
            try:
                doubt = doubt or _misfit(edit, source, _File(home.path, patched), texts[change.path])
            except BeyondLimits:
                return None
    for path, text in texts.items():
        home = survey.files[path]
        fork, upstream = (read(entry) or b"" for entry in (home.fork or home.upstream, home.upstream or home.fork))
        try:
            if text and not ContentMerge(path, (b"", fork, upstream)).is_well_formed(text):
                return None
        except BeyondLimits:
            return None
    content = texts.pop(change.path)
    steps = (Step("moved-code"), *(step for step in resolution.steps if step.is_sure))
    if resolution.draft is None:
        return Resolution(steps=steps, elsewhere=texts)
    settled = replace(resolution, draft=Draft((content,)), steps=steps, proposal=None, elsewhere=texts)
    return settled.demoted(doubt) if doubt else settled


def _patched(text: bytes, edit: _MovedEdit) -> bytes | None:
    lines = split_lines(text)
    places = _places(lines, edit.old)
    if len(places) != 1:
        return None
    found = lines[places[0] : places[0] + len(edit.old)]
    shift = next((indentation(old), indentation(new)) for old, new in zip(edit.old, found, strict=True) if old.strip())
    new = reindented(edit.new, *shift)
    if new is None or reindented(edit.old, *shift) != found:
        return None
    return b"".join([*lines[: places[0]], *new, *lines[places[0] + len(found) :]])


def _misfit(edit: _MovedEdit, source: _File, target: _File, remains: bytes) -> str:
    """Why an edit that fits in its author's file may not fit in the `target`, to which it has been made.

    `remains` is the author's file after the move.
    """
    language = language_of(source.path)
    if language is None or language_of(target.path) is not language:
        return "the code moved, and what the edit needs in its new place cannot be checked"
    if language.outline and not language.data:
        return ""
    old_root, new_root = (parse(language, file.content) for file in (source, target))
    old_at, new_at = (_offset(file.content, edit) for file in (source, target))
    if old_at is None or new_at is None:
        return "the code moved, and the edit stands in more than one place"
    if language.data:
        is_same_key = _keys_at(old_root, old_at)[-1:] == _keys_at(new_root, new_at)[-1:]
        return "" if is_same_key else "the settings moved under another key, for which the edit may not be meant"
    old, new = (split_comments(source.path, b"".join(lines))[0] for lines in edit)
    brought = (usage_of(new).names | (word_set(new) & {b"self", b"this"})) - word_set(old)
    brought |= {word for word in word_set(new) - word_set(old) if word[:1].isupper()}
    needed = brought & names_in_scope(source.path, old_root, old_at, len(b"".join(edit.new)), with_later=True)
    if missing := needed - names_in_scope(target.path, new_root, new_at, len(b"".join(edit.new))):
        return f"the edit uses {excerpt(min(missing))}, which the code's new place in {target.path} may lack"
    old_function, new_function = function_at(old_root, old_at), function_at(new_root, new_at)
    if old_function[-1:] == new_function[-1:]:
        return ""
    if old_function and new_function and _is_left_behind(old_function[-1], new_function, remains, target):
        return f"{excerpt(old_function[-1])} is still there, and does not seem to use the code that moved"
    if jumps := jumps_in(new) - jumps_in(old):
        return f"the edit's {excerpt(min(jumps))} would leave another function than it did"
    if assigned := needed & assigned_in(new):
        return f"the edit sets {excerpt(min(assigned))}, which would be another function's variable"
    return ""


def _keys_at(root: Node, offset: int) -> list[bytes]:
    return [node.role.name for node in nodes_at(root, offset) if node.role and node.start < offset]


def _is_left_behind(function: bytes, new_owners: Sequence[bytes], remains: bytes, target: _File) -> bool:
    """Whether the `function` that the code came from lives on, in a file that never refers to the code's new owners."""
    words = Counter(tokens(remains))
    definitions = 1 if remains == target.content else 0
    return function in words and all(words[name] <= definitions for name in new_owners)


def _offset(text: bytes, edit: _MovedEdit) -> int | None:
    """Where the edited passage starts, if `text` has it once."""
    lines = split_lines(text)
    places = _places(lines, edit.new) if edit.new else []
    if len(places) != 1:
        return None
    start = len(b"".join(lines[: places[0]]))
    return len(text) - len(text[start:].lstrip())
