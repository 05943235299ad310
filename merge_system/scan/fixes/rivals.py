"""A restored line beside its rival: another value for the same name, or another edit of the same line."""

import re
from collections.abc import Collection, Iterator, Sequence

from merge_system.text.diff import hunks, similarity, split_lines, split_words, tokens, word_set
from merge_system.text.diff3 import align
from merge_system.text.regexes import lazy_regex

# `a = 1`, `const int a = 1`, `"a": 1`, `'a' => 1`, `a := 1` and `#define a 1`, but not `a == 1` or `a += 1`.
_ASSIGNMENT = lazy_regex(
    rb"""(?:[\w<>\[\]*&]+[ ]+){0,5}?(?P<quote>["']?)(?P<name>[\w$@][\w$.\-/]*)(?P=quote)[ \t]*(?::?=(?![=~])|:(?!:))"""
    rb"|(?:\#[ ]*define|ENV|ARG)[ \t]+(?P<directive>\w+)[ \t]"
)
_NOT_A_NAME = lazy_regex(rb"(?:if|elif|else|for|while|with|try|except|finally|case|default|class|return|_)\b")
# An INI or TOML section, a YAML document, or a stage of a Dockerfile.
_SECTION = lazy_regex(rb"\[|---|FROM |case |default:")
_COMMENT = (b"# ", b"//", b"/*", b"* ")
_ALIKE = 0.6
_NEAR = 12


def without_rivals(before: bytes, after: bytes, base: bytes, own: bytes) -> bytes | None:
    """`after`, with each line that it restores put in place of its rival. None where that takes a person.

    `own` is the version from which the lines come. What stood beside them there is no rival.
    """
    lines = split_lines(after)
    restored = _added_indexes(split_lines(before), lines)
    own_lines = set(map(bytes.strip, split_lines(own)))
    kept = own_lines | set(map(bytes.strip, lines))
    # The base's lines that both the restored side and the result have edited or removed.
    replaced = [line for line in split_lines(base) if line.strip() not in kept]
    foreign = {index for index, line in enumerate(lines) if line.strip() not in own_lines} - restored
    settled: dict[int, bytes] = {}
    for index in sorted(restored):
        others = [other for other in _siblings(lines, index) if other in foreign]
        namesakes = [other for other in others if _overrides(lines, index, other)]
        if len(namesakes) > 1:
            return None
        near = [other for other in others if abs(other - index) <= _NEAR and other not in settled]
        if edit := _common_origin(lines, index, namesakes or near, replaced):
            rival, origin = edit
            text = _combined(origin, lines[index], lines[rival])
        elif namesakes:
            rival, text = namesakes[0], None
        else:
            continue
        if text is None and namesakes:
            text = _in_place_of(lines, index, rival)
        if text is None or rival in settled:
            return None
        settled[index], settled[rival] = b"", text
    return b"".join(settled.get(index, line) for index, line in enumerate(lines))


def _added_indexes(old: Sequence[bytes], new: Sequence[bytes]) -> set[int]:
    return {index for hunk in hunks(old, new) for index in range(hunk.new_start, hunk.new_end)}


def _in_place_of(lines: Sequence[bytes], index: int, rival: int) -> bytes | None:
    """The restored line, fitted to replace its rival. None if either is part of a longer statement."""
    if _is_whole(lines, index) and _is_whole(lines, rival):
        return _ending_as(lines[index], lines[rival])
    return None


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _siblings(lines: Sequence[bytes], index: int) -> Iterator[int]:
    """The other lines of the same block. Indentation tells that in any language."""
    if not word_set(lines[index]) or lines[index].lstrip().startswith(_COMMENT):
        return
    depth = _indent(lines[index])
    for direction in (range(index - 1, -1, -1), range(index + 1, len(lines))):
        for other in direction:
            text = lines[other].strip()
            if not text or text.startswith(_COMMENT) or _indent(lines[other]) > depth:
                continue
            if _indent(lines[other]) < depth or _SECTION.match(text):
                break
            yield other


def _assigned_name(line: bytes) -> bytes | None:
    text = line.strip()
    found = None if _NOT_A_NAME.match(text) else _ASSIGNMENT.match(text)
    return (found["name"] or found["directive"]) if found else None


def _overrides(lines: Sequence[bytes], one: int, other: int) -> bool:
    """Whether two lines set one name, and nothing reads the first value before the second replaces it."""
    name = _assigned_name(lines[one])
    if name is None or name not in lines[other] or name != _assigned_name(lines[other]):
        return False
    first, second = sorted((one, other))
    between = [line for line in lines[first + 1 : second] if not line.lstrip().startswith(_COMMENT)]
    readers = [line.partition(name)[2] if _assigned_name(line) == name else line for line in (*between, lines[second])]
    if b":" in lines[second].partition(name)[2][:2] and b":=" not in lines[second]:
        # A key of a mapping is never read by its neighbours.
        return True
    use = re.compile(rb"(?<![\w.])%b(?!\w)" % re.escape(name))
    return not any(use.search(line) for line in readers)


def _common_origin(
    lines: Sequence[bytes], index: int, candidates: Collection[int], replaced: Sequence[bytes]
) -> tuple[int, bytes] | None:
    """A candidate, and the base's line of which both it and the restored line are edits."""
    if not candidates or not replaced:
        return None
    origin = max(replaced, key=lambda line: _likeness(line, lines[index]))
    rival = max(candidates, key=lambda other: _likeness(origin, lines[other]))
    if min(_likeness(origin, lines[index]), _likeness(origin, lines[rival])) < _ALIKE:
        return None
    # Lines of one shape that set different names are no edits of each other.
    if _assigned_name(origin) not in (_assigned_name(lines[index]), _assigned_name(lines[rival])):
        return None
    return rival, origin


def _likeness(one: bytes, other: bytes) -> float:
    return similarity(tokens(one), tokens(other))


def _combined(origin: bytes, restored: bytes, rival: bytes) -> bytes | None:
    """Both edits of a line. Where both set the same word, the restored one holds."""
    versions = [split_words(line.strip()) for line in (origin, restored, rival)]
    words = []
    for part in align(*versions):
        old, own, theirs = versions[0][part.base], versions[1][part.fork], versions[2][part.upstream]
        if own == old:
            words += theirs
        elif theirs in (old, own) or len(old) == len(own) == len(theirs) == 1:
            words += own
        else:
            return None
    return _ending_as(rival[: _indent(rival)] + b"".join(words), rival)


def _is_whole(lines: Sequence[bytes], index: int) -> bool:
    """Whether the statement ends on its line."""
    line = lines[index]
    if any(line.count(pair[:1]) != line.count(pair[1:]) for pair in (b"()", b"[]", b"{}")):
        return False
    following = next((text for text in lines[index + 1 :] if text.strip()), b"")
    return _indent(following) <= _indent(line) and not line.rstrip().endswith((b"\\", b":", b'"""'))


def _ending_as(line: bytes, rival: bytes) -> bytes:
    """In the rival's place, a line needs its last comma and its line ending."""
    ending = rival[len(rival.rstrip().removesuffix(b",")) :]
    return line.rstrip().removesuffix(b",") + ending
