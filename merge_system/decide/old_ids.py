"""Reading the finding ids that release 0.1.0 stored in waivers and answers.

Such an id is a digest of a loss's lines, and a loss was all that one side lacked between two lines that base, fork,
upstream and result share. Digests of likely lines are tried until the id comes out, which tells what was accepted.
All that is here is part of that format, and must not follow changes to the scanners.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from merge_system.git.repo import encode
from merge_system.plan.sides import SIDES, Side
from merge_system.plugin import Finding
from merge_system.scan.runner import Reported
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import word_set
from merge_system.text.diff3 import differing_zones

LOSSES = "three_way_diff"
SCARS = "scar_list"

_KINDS_OF_ADDED = ("lost", "altered", "order")
_KINDS_OF_REMOVED = ("lost", "moved", "elsewhere", "stale")
_KINDS_OF_FILE = ("mode", "deletion", "file", "generated", "comment")
# Up to these numbers of lines, every selection of them is tried, or else every run.
_MAX_FOR_SELECTIONS = 7
_MAX_FOR_RUNS = 80

_Lines = tuple[bytes, ...]


class _Zone(NamedTuple):
    """One side's changes between two shared lines. `rows` is their place in the result.

    Of the `added` lines, the result lacks the `missing` ones here. The `gone` ones were not moved or reworded either,
    and of those that are `nowhere` the whole file has no copy.
    Of the `removed` lines, those that are `back` are in it.
    """

    side: Side
    rows: range
    added: _Lines
    missing: _Lines
    gone: _Lines
    nowhere: _Lines
    removed: _Lines
    back: _Lines

    @property
    def changed(self) -> set[bytes]:
        return {*self.added, *self.removed}

    @property
    def lost(self) -> set[bytes]:
        return {*self.missing, *self.back}


class _Loss(NamedTuple):
    zone: _Zone
    lines: _Lines

    @property
    def is_whole(self) -> bool:
        """Whether it has all that its zone surely lacks, and nothing that is there."""
        return self.lines == self.zone.back or set(self.zone.gone) <= set(self.lines) <= set(self.zone.missing)


class IdMatches(NamedTuple):
    """`named` has each finding that the ids accept, with one of those ids. `unknown` has the ids that name nothing."""

    named: list[tuple[Reported, str]]
    unknown: list[str]


def read_ids(
    ids: Collection[str], scanner: str, path: str, versions: Sequence[bytes], findings: Sequence[Reported]
) -> IdMatches:
    """`versions` are the file's base, fork, upstream and result, and `findings` all that `scanner` finds in it."""
    zones = _zones(path, versions)
    losses = [reported for reported in findings if reported.finding.parts or reported.finding.loss]
    if scanner == SCARS:
        return _read_scars(ids, path, zones, losses)
    return _read_losses(ids, path, zones, losses)


def _old_id(scanner: str, path: str, key: str, repeat: int = 1) -> str:
    return hashlib.sha256(encode(f"{scanner}\0{path}\0{key}\0{repeat}")).hexdigest()[:10]


def _key(lines: Sequence[bytes]) -> str:
    return b"\n".join(lines).decode(errors="replace")


def _plain_lines(path: str, content: bytes) -> list[tuple[int, bytes]]:
    """Numbered lines of live code, with their white space squeezed and no last comma."""
    found = []
    for number, line in enumerate(split_comments(path, content)[0].split(b"\n"), 1):
        squeezed = b" ".join(line.split())
        if squeezed.strip(b" (){}[],;-=~"):
            found.append((number, squeezed.removesuffix(b",")))
    return found


def _zones(path: str, versions: Sequence[bytes]) -> list[_Zone]:
    numbered = [_plain_lines(path, content) for content in versions]
    texts = [[text for _, text in lines] for lines in numbered]
    numbers = [0, *(number for number, _ in numbered[3]), versions[3].count(b"\n") + 2]
    counts = [Counter(lines) for lines in texts]
    fewer = {"fork": counts[1] - counts[3], "upstream": counts[2] - counts[3]}
    zones = []
    for spans in differing_zones(texts):
        base, fork, upstream, result = (lines[span] for lines, span in zip(texts, spans, strict=True))
        rows = range(numbers[spans[3].start], numbers[spans[3].stop + 1] + 1)
        words = word_set(b"\n".join(result))
        for side, own in zip(SIDES, (fork, upstream), strict=True):
            added, removed = _beyond(own, base), _beyond(base, own)
            missing = _beyond(added, _beyond(result, base))
            gone = tuple(line for line in missing if line in fewer[side] and not word_set(line) <= words)
            nowhere = tuple(line for line in gone if line not in counts[3])
            back = tuple(line for line in removed if line in result)
            if added or removed:
                zones.append(_Zone(side, rows, added, missing, gone, nowhere, removed, back))
    return zones


def _beyond(lines: Sequence[bytes], others: Sequence[bytes]) -> _Lines:
    """The first copies of each line that `lines` has more often than `others`."""
    surplus = Counter(lines) - Counter(others)
    found = []
    for line in lines:
        if surplus[line]:
            surplus[line] -= 1
            found.append(line)
    return tuple(found)


def _selections(*lists: _Lines) -> set[_Lines]:
    """Which of a zone's lines an id named is not stored, so the likely selections are tried."""
    found = {lines for lines in lists if lines}
    for lines in list(found):
        if len(lines) <= _MAX_FOR_SELECTIONS:
            for size in range(1, len(lines)):
                found.update(combinations(lines, size))
        elif len(lines) <= _MAX_FOR_RUNS:
            found.update(lines[start:stop] for start, stop in combinations(range(len(lines) + 1), 2))
            found.update(lines[:index] + lines[index + 1 :] for index in range(len(lines)))
    return found


def _possible_losses(path: str, zones: Sequence[_Zone], findings: Sequence[Reported]) -> Iterator[tuple[str, _Loss]]:
    """Each with its id. Losses with the same lines, such as `#endif`, were numbered from the top of the file."""
    told = {line for reported in findings for line in reported.finding.text}
    candidates: list[tuple[Sequence[str], _Loss]] = []
    for zone in zones:
        still_lost = tuple(line for line in zone.added if line in told)
        for lines in _selections(zone.added, zone.missing, zone.gone, still_lost):
            candidates.append((_KINDS_OF_ADDED, _Loss(zone, lines)))
        for lines in _selections(zone.removed, zone.back):
            candidates.append((_KINDS_OF_REMOVED, _Loss(zone, lines)))
    repeats: Counter[str] = Counter()
    # A part of what a zone lacks, or a loss that has been fixed, is less likely to have had a number.
    for kinds, loss in sorted(candidates, key=lambda candidate: not candidate[1].is_whole):
        for kind in kinds:
            key = f"{loss.zone.side} {kind} {_key(loss.lines)}"
            repeats[key] += 1
            yield _old_id(LOSSES, path, key, repeats[key]), loss


def _read_losses(ids: Collection[str], path: str, zones: Sequence[_Zone], findings: Sequence[Reported]) -> IdMatches:
    accepted = {name: loss for name, loss in _possible_losses(path, zones, findings) if name in ids}
    named = []
    for reported in findings:
        if name := _id_accepting(reported, accepted, zones):
            named.append((reported, name))
    # These ids have not changed. If no finding has one, its fault is fixed.
    keys = ["marker", "syntax", *(f"{side} {kind}" for side in SIDES for kind in _KINDS_OF_FILE)]
    known = {*accepted, *(_old_id(LOSSES, path, key) for key in keys)}
    return IdMatches(named, [name for name in ids if name not in known])


def _id_accepting(reported: Reported, accepted: dict[str, _Loss], zones: Sequence[_Zone]) -> str | None:
    """One of the ids of the losses that the finding is about, unless it is about another loss too."""
    finding = reported.finding
    if not finding.parts:
        return None
    if finding.loss is None:
        # What was put down to one side may now be reported as damage to text that both have.
        text = set(finding.text)
        return next((name for name, loss in accepted.items() if text and text.issubset(loss.lines)), None)
    own = {name: loss for name, loss in accepted.items() if _is_about(finding, loss.zone)}
    if not own or _goes_beyond(finding, own.values(), zones):
        return None
    return next(iter(own))


def _is_about(finding: Finding, zone: _Zone) -> bool:
    if zone.side != finding.loss:
        return False
    return not zone.changed.isdisjoint(finding.text) or finding.line in zone.rows


def _goes_beyond(finding: Finding, losses: Collection[_Loss], zones: Sequence[_Zone]) -> bool:
    """Whether the finding shows a lost line that these accepted losses do not account for."""
    text = set(finding.text)
    shown = {line for loss in losses for line in loss.lines}
    own_zones = [loss.zone for loss in losses]
    changed = {line for zone in own_zones for line in zone.changed}
    if text and text.isdisjoint(changed):
        return True
    # A line that seemed to live on was left out of the id. Any other has been lost since.
    if any(text.intersection(zone.nowhere) - shown for zone in own_zones):
        return True
    if len(finding.parts) == 1 and any(finding.line in zone.rows for zone in own_zones):
        return False
    for zone in zones:
        if zone.side == finding.loss and zone not in own_zones:
            is_twin = zone.lost and zone.lost <= text
            if is_twin or (text & zone.lost) - changed:
                return True
    return False


def _read_scars(ids: Collection[str], path: str, zones: Sequence[_Zone], findings: Sequence[Reported]) -> IdMatches:
    """One id named all the lost lines of the file that were scars for one reason."""
    own = [zone for zone in zones if zone.side == "fork"]
    gone = tuple(line for zone in own for line in zone.gone)
    possible = {_old_id(SCARS, path, _key(lines)): lines for lines in _possible_scars(own, findings)}
    accepted = {name: set(possible[name]) for name in ids if name in possible}
    unnamed = set(gone).difference(*accepted.values())
    named = []
    for reported in findings:
        names = [name for name, lines in accepted.items() if lines.intersection(reported.finding.text)]
        if names and unnamed.isdisjoint(reported.finding.text):
            named.append((reported, names[0]))
    return IdMatches(named, [name for name in ids if name not in accepted])


def _possible_scars(zones: Sequence[_Zone], findings: Sequence[Reported]) -> set[_Lines]:
    added: _Lines = ()
    missing: _Lines = ()
    gone: _Lines = ()
    for zone in zones:
        added += zone.added
        missing += zone.missing
        gone += zone.gone
    by_reason: dict[str, set[bytes]] = defaultdict(set)
    for reported in findings:
        by_reason[reported.finding.detail].update(reported.finding.text)
    lists = [added, missing, gone]
    for scars in by_reason.values():
        lists.append(tuple(line for line in missing if line in scars))
        lists.append(tuple(line for line in gone if line in scars))
    return _selections(*lists)
