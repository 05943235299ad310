"""Merging a file in which one side is to win some of the contested units.

The three versions are made to agree on those units. The rest is then merged like any other file.
"""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.analysis.changes import Side, all_tokens, noun_of
from merge_system.analysis.contested import Contest
from merge_system.analysis.key_names import key_name, key_path
from merge_system.analysis.rulings import Authority, Ruling
from merge_system.analysis.units import Unit
from merge_system.git.repo import encode
from merge_system.plan.file_kinds import Nature
from merge_system.plan.sides import other
from merge_system.resolve.contents import ContentMerge, Contents
from merge_system.resolve.resolution import Resolution, Step
from merge_system.text.diff import split_lines, word_set
from merge_system.text.draft import merge_lines
from merge_system.text.regexes import lazy_regex

_RULES: dict[Authority, str] = {"config": "keys", "precedent": "precedent"}
_COMMA_AFTER = lazy_regex(rb"[ \t]*,")
_STRING = lazy_regex(rb""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
# As in `const a = 1, b = 2`, but not within brackets.
_SECOND_NAME = lazy_regex(rb"\A[^=(\[{\n]+=[^(\[{]*,\s*[\w$]+\s*=(?![=>])")
_REST_OF_LINE = lazy_regex(rb"[ \t]*\r?\n")


class Award(NamedTuple):
    """A contested unit goes to the `winner`."""

    contest: Contest
    winner: Side
    by: Authority
    reason: str


class _Edit(NamedTuple):
    """Without `text`, the unit is taken out."""

    unit: Unit
    text: bytes | None


def is_one_value(contest: Contest, winner: Side) -> bool:
    """Whether the loser would lose only a value, and no `export`, attribute, function body or second constant."""
    base, won, lost = contest.base, contest.of(winner), contest.of(other(winner))
    if won is None or lost is None:
        return True
    if noun_of(lost) in ("function", "method"):
        return False
    if not lost.kind.endswith(("pair", "setting")) and _SECOND_NAME.search(_STRING.sub(b"", lost.text)):
        return False
    if _modifiers(lost) not in [_modifiers(unit) for unit in (base, won) if unit]:
        return False
    return _attributes(lost) in [_attributes(unit) for unit in (base, won) if unit]


def _modifiers(unit: Unit) -> set[bytes]:
    """The words before its name."""
    return word_set(unit.text.partition(encode(key_name(unit)))[0]) if key_name(unit) else set()


def _attributes(unit: Unit) -> set[bytes]:
    return {child.text for child in unit.children if child.kind == "Attribute"}


def merge_with_awards(path: str, inputs: Contents, nature: Nature, awards: Sequence[Award]) -> Resolution | None:
    """None if a unit cannot be found in the file's bytes. The caller puts git's own conflicts in `by_git`."""
    edits: dict[str, list[_Edit]] = {"base": [], "fork": [], "upstream": []}
    for award in awards:
        for version, edit in _edits_for(award).items():
            edits[version].append(edit)
    base, fork, upstream = map(_edited, inputs, edits.values())
    if base is None or fork is None or upstream is None:
        return None
    resolution = ContentMerge(path, (base, fork, upstream), nature).resolve(merge_lines(base, fork, upstream))
    steps = dict.fromkeys(Step(_RULES[award.by], _line_in_fork(award.contest)) for award in awards)
    return replace(resolution, steps=(*steps, *resolution.steps), rulings=tuple(map(_ruling, awards)))


def _edits_for(award: Award) -> dict[str, _Edit]:
    """By version, what makes it look as if the loser had never disagreed."""
    contest, loser = award.contest, other(award.winner)
    base, won, lost = contest.base, contest.of(award.winner), contest.of(loser)
    if won is None:
        # The loser's edit is taken back, which leaves the winner's deletion.
        assert base is not None and lost is not None
        return {loser: _Edit(lost, base.text)}
    if lost is None:
        # With the unit gone from the base too, the winner has added it.
        assert base is not None
        return {"base": _Edit(base, None)}
    if base is None:
        return {loser: _Edit(lost, won.text)}
    return {loser: _Edit(lost, won.text), "base": _Edit(base, won.text)}


def _edited(content: bytes, edits: Sequence[_Edit]) -> bytes | None:
    """From the end backwards, so that each unit is still in its place."""
    for unit, text in sorted(edits, key=lambda edit: -edit.unit.start):
        start = _offset_in(content, unit)
        uses_crlf = content[start:].partition(b"\n")[0].endswith(b"\r")
        newline = b"\r\n" if uses_crlf else b"\n"
        old = unit.text.replace(b"\n", newline)
        if not content.startswith(old, start):
            return None
        before, after = content[:start], content[start + len(old) :]
        content = _joined(before, after) if text is None else before + _ended_like(old, text, newline) + after
    return content


def _offset_in(content: bytes, unit: Unit) -> int:
    """Units are read from a text without a byte order mark or carriage returns, so they are found by line."""
    column = unit.start - (unit.file.source.rfind(b"\n", 0, unit.start) + 1)
    above = split_lines(content)[: unit.lines.start - 1]
    if not above and content.startswith(BOM_UTF8):
        return len(BOM_UTF8) + column
    return sum(map(len, above)) + column


def _ended_like(old: bytes, text: bytes, newline: bytes) -> bytes:
    """A YAML block at the end of its file includes the last line end, and elsewhere it does not."""
    return text.rstrip(b"\n").replace(b"\n", newline) + old[len(old.rstrip(b"\r\n")) :]


def _joined(before: bytes, after: bytes) -> bytes:
    """The text around a unit that is taken out, without its comma or its emptied line."""
    if comma := _COMMA_AFTER.match(after):
        after = after[comma.end() :]
    elif before.rstrip().endswith(b","):
        return before.rstrip().removesuffix(b",") + after
    margin = before.rpartition(b"\n")[2]
    if not margin.strip() and (rest := _REST_OF_LINE.match(after)):
        return before.removesuffix(margin) + after[rest.end() :]
    return before + after


def _line_in_fork(contest: Contest) -> int:
    return (contest.fork or contest.any_unit).lines.start


def _ruling(award: Award) -> Ruling:
    contest, loser = award.contest, other(award.winner)
    lost = contest.of(loser)
    tokens = frozenset(token for unit in (contest.base, lost) if unit for token in all_tokens(unit))
    return Ruling(key_path(contest.any_unit), loser, award.by, award.reason, _span(lost), _span(contest.base), tokens)


def _span(unit: Unit | None) -> tuple[int, int]:
    return (unit.lines.start, unit.lines.stop) if unit else (0, 0)
