"""A line that no side wrote must be woven from the lines that it replaces, and must keep what they say."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from merge_system.plugin import SIDES, ResultFile, ScanContext, excerpt, other, similarity, split_versions

from ..three_way_diff.adaptations import Adaptations, code_above
from .lines import IN_STRING, Fault, Key, Line, Texts, due, read_text
from .tells import name_fault, tells
from .zones import Zone, find_zones, take

_ALIKE = 0.6
_MAX_COMPARED = 200
_WORD = re.compile(rb"\0?[\w\x80-\xff]")


def check_provenance(context: ScanContext, file: ResultFile, texts: Texts) -> Iterator[Fault]:
    zones = find_zones(texts)
    if any(zone.extra or zone.shared for zone in zones):
        _excuse_carried(context, file, zones)
    for zone in zones:
        _gather_moved(zone, zones)
        had = {tell for line in zone.missing for tell in tells(line)}
        yield from (Fault(x.number, x.text, tell) for x in zone.extra for tell in tells(x) if tell not in had)
        _excuse_adapted(context, texts, zone)
    for zone in zones:
        zone = _with_renames(context, zone)
        yield from list(_unwoven(texts, zone)) or _dropped(texts, zone)


def _excuse_carried(context: ScanContext, file: ResultFile, zones: Sequence[Zone]) -> None:
    """One side moved code here from another file, and the other side's edit to it has followed."""
    for source in context.changes.values():
        if not source.conflicted or source.path == file.change.path or context.natures.get(source.path) != "text":
            continue
        entries = (*source.versions, context.result.get(source.path))
        contents = [context.blobs.read(entry) or b"" for entry in entries]
        wanted = [line.text.strip() for zone in zones for line in zone.extra[:_MAX_COMPARED]]
        if any(text not in contents[0] and (text in contents[1]) != (text in contents[2]) for text in wanted):
            base, fork, upstream, result = (read_text(source.path, content).counts for content in contents)
            homeless = (fork | upstream) - base - result
            for zone in zones:
                # Only where the code that was edited has arrived.
                if any(base[line.key] > min(fork[line.key], upstream[line.key]) for line in zone.missing):
                    take(zone.extra, homeless)


def _gather_moved(zone: Zone, zones: Sequence[Zone]) -> None:
    """One side may have moved the line that the other side edited."""
    for line in zone.extra[:_MAX_COMPARED]:
        for kind, own in enumerate((zone.base, zone.fork, zone.upstream)):
            if not _alike(line, own):
                for lines in ((far.base, far.fork, far.upstream)[kind] for far in zones if not far.extra):
                    if found := _alike(line, lines):
                        own.append(found[0])
                        lines.remove(found[0])
                        break


def _alike(line: Line, lines: Sequence[Line]) -> list[Line]:
    scored = ((similarity(line.key, one.key), one) for one in lines[:_MAX_COMPARED])
    return [one for score, one in sorted(scored, key=lambda pair: -pair[0]) if score >= _ALIKE]


def _excuse_adapted(context: ScanContext, texts: Texts, zone: Zone) -> None:
    for side, own, theirs in zip(SIDES, (zone.fork, zone.upstream), (zone.upstream, zone.fork), strict=True):
        evidence = Adaptations.of(context, other(side))
        for line in zone.extra[:_MAX_COMPARED]:
            if _alike(line, theirs) and _alike(line, zone.base):
                continue
            above = partial(code_above, [(x.number, x.text) for x in texts.result.lines], line.number)
            if old := next((x for x in own[:_MAX_COMPARED] if evidence.explain(x.text, line.text, above)), None):
                own.remove(old)
                zone.extra.remove(line)


def _with_renames(context: ScanContext, zone: Zone) -> Zone:
    """Each side's lines with the other side's renames made, for a line that is both combined and adapted."""
    made, had = set(_stream(zone.extra)), set(_stream(zone.missing))
    if len(made - had) * len(had - made) > _MAX_COMPARED:
        return zone
    renamed = []
    for side, lines in zip(SIDES, (zone.fork, zone.upstream), strict=True):
        evidence = Adaptations.of(context, other(side))
        names = {old: new for old in sorted(had - made) for new in sorted(made - had) if evidence.renamed(old, new)}
        renamed.append([line._replace(key=tuple(names.get(token, token) for token in line.key)) for line in lines])
    return zone._replace(fork=renamed[0], upstream=renamed[1])


def _stream(lines: Iterable[Line]) -> list[bytes]:
    return [token for line in lines for token in line.key]


def _unwoven(texts: Texts, zone: Zone) -> Iterator[Fault]:
    supply = set(_stream(zone.missing))
    # The order of imported names means nothing.
    lines = [line for line in zone.extra if not (line.is_import and set(line.key) - {b"("} <= supply)]
    strands = [_stream(sorted([*own, *zone.shared], key=lambda x: x.number)) for own in (zone.fork, zone.upstream)]
    if _is_woven(_stream(lines), *strands):
        return
    strays = [line for line in lines if not _is_woven(line.key, *strands)]
    # Lines that each combine one line of each side may come in any order.
    for line in strays or [line for line in lines if not _is_pair(line, zone)]:
        yield Fault(line.number, line.text, name_fault(line) or _describe(texts, zone, line))


def _is_pair(line: Line, zone: Zone) -> bool:
    fork, upstream = (_alike(line, own)[:1] for own in (zone.fork, zone.upstream))
    return bool(fork and upstream) and _is_woven(line.key, fork[0].key, upstream[0].key)


def _is_woven(tokens: Sequence[bytes], one: Sequence[bytes], another: Sequence[bytes]) -> bool:
    """Whether `tokens` can be read off the two strands, going forwards only in each."""
    places: list[dict[bytes, list[int]]] = [defaultdict(list), defaultdict(list)]
    for strand, found in zip((one, another), places, strict=True):
        for index, token in enumerate(strand):
            found[token].append(index)
    states = [(0, 0)]
    for token in tokens:
        first, second = places[0][token], places[1][token]
        steps = [(first[at] + 1, j) for i, j in states if (at := bisect_left(first, i)) < len(first)]
        steps += [(i, second[at] + 1) for i, j in states if (at := bisect_left(second, j)) < len(second)]
        states = []
        for step in sorted(steps):
            # A state that is further along both strands can do nothing that another cannot.
            if not states or step[1] < states[-1][1]:
                states.append(step)
        del states[_MAX_COMPARED // 2 : -_MAX_COMPARED // 2]
    return bool(states)


def _describe(texts: Texts, zone: Zone, line: Line) -> str:
    known = {token for text in texts[:3] for key in text.counts for token in key}
    if invented := [token for token in line.key if token not in known and _WORD.match(token)]:
        return f"uses {_shown(invented)}, which neither side's code has; invent no names or values"
    if any(line.key in text.counts for text in texts[1:3]):
        return "is a copy of a line, in a place where neither side has it; take it out"
    if near := _alike(line, zone.missing):
        return f"changes {excerpt(near[0].text)} in a way that neither side did"
    return "comes from neither side; use only the two sides' lines, or combine their edits to one line"


def _shown(tokens: Iterable[bytes]) -> str:
    return ", ".join(excerpt(token.removeprefix(IN_STRING)) for token in list(dict.fromkeys(tokens))[:5])


def _dropped(texts: Texts, zone: Zone) -> Iterator[Fault]:
    """A side's line that is gone altogether is for three_way_diff, which knows the excuses for that."""
    made = Counter(_stream(zone.extra))
    spare = made.copy()
    for line in zone.shared:
        if Counter(line.key) - spare and not _is_repeat(texts, line.key):
            yield Fault(zone.line, line.text, "is in both sides, and is left out or cut short; put it back")
        spare -= Counter(line.key)
    base = Counter(_stream(zone.base))
    for own, theirs in ((zone.fork, zone.upstream), (zone.upstream, zone.fork)):
        removed = base - Counter(_stream(theirs))
        for new in zone.extra[:_MAX_COMPARED]:
            heirs = _alike(new, own) or [x for x in own if _is_woven(new.key, x.key, ())]
            for old in heirs[:1]:
                lost = Counter(old.key) - made - removed - Counter([b"("] * old.is_import)
                if lost and not _is_raised(old, new):
                    yield Fault(new.number, new.text, f"drops {_shown(lost)} from {excerpt(old.text)}")
    if len(zone.base) == len(zone.fork) == len(zone.upstream) == len(zone.extra) == 1:
        fork, upstream, (new,) = Counter(zone.fork[0].key), Counter(zone.upstream[0].key), zone.extra
        back = [t for t in base if made[t] > max(due(base[t], fork[t], upstream[t])[1], min(fork[t], upstream[t]))]
        if back and not _is_raised(zone.base[0], new):
            yield Fault(new.number, new.text, f"brings back {_shown(back)}, which one side took out")


def _is_repeat(texts: Texts, key: Key) -> bool:
    """The alignment may pair a common line with another copy of it."""
    return texts.result.counts[key] >= due(*(text.counts[key] for text in texts[:3]))[0]


def _is_raised(old: Line, new: Line) -> bool:
    (shape, before), (same, after) = (split_versions(line.text.strip()) for line in (old, new))
    return shape == same and before != after and all(map(tuple.__ge__, after, before))
