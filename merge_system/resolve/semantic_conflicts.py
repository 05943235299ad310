"""Signs that two changes which merge well as text do not fit together."""

import re
from collections import Counter

from merge_system.plan.file_kinds import file_type
from merge_system.resolve.regions import indentation
from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.comments import split_comments
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import matches, similarity, tokens, word_set
from merge_system.text.display import excerpt
from merge_system.text.draft import Draft
from merge_system.text.names import suffix

_MAX_LINE = 500
_STRING = re.compile(STRING)
_NAME = re.compile(rb"(?<![\w.])[A-Za-z_]\w{2,}")
_FIELD = re.compile(rb"""(?:- )?["']?([\w.-]+)["']?(?:: | => | = ["'])""")
_CALL = re.compile(rb"(\w+)\(")
_STYLE_LABELS = (re.compile(rb"((?:--|\$)[\w-]+)\s*:"), re.compile(rb"((?:--|\$)[\w-]++)(?!\s*:)"))
_YAML_LABELS = (re.compile(rb"[:-] +&([\w-]+)"), re.compile(rb"(?<![\w*])\*([\w-]+)"))
# How a format that has no other names declares one, and how it refers to one.
_LABELS = {"css": _STYLE_LABELS, "scss": _STYLE_LABELS, "yaml": _YAML_LABELS, "yml": _YAML_LABELS}


def find_semantic_conflict(path: str, inputs: tuple[bytes, bytes, bytes], by_git: Draft, result: bytes) -> str:
    if line := _moved_field(inputs, by_git):
        return f"one side moved the record with {excerpt(line)}, and the other changed the records there"
    if label := _dropped_label(path, inputs, result):
        return f"one side no longer has {excerpt(label)}, which the other's new lines use"
    if file_type(path) != "source":
        return ""
    base, fork, upstream, merged = (_lines(split_comments(path, text)[0]) for text in (*inputs, result))
    contested = _lines(b"".join(region.base for region in by_git.regions))
    for line in contested:
        if merged[line] > 1 == base[line] == fork[line] == upstream[line] and word_set(line):
            return f"each side moved {excerpt(line)} to another place"
    for changer, other in ((fork, upstream), (upstream, fork)):
        added = [line for line in other - base - changer if line in merged]
        if line := _stale_copy(base, changer, other, contested):
            return f"one side changed {excerpt(line)}, and the other has a second copy of it"
        if name := _dropped_name(base, changer, added):
            return f"one side no longer has {excerpt(name)}, which the other's new lines use"
    return ""


def _dropped_label(path: str, inputs: tuple[bytes, bytes, bytes], result: bytes) -> bytes | None:
    """A YAML anchor or a style sheet's variable that is used and undeclared in the result, but on neither side."""
    if suffix(path) not in _LABELS:
        return None
    declaration, use = _LABELS[suffix(path)]
    fork, upstream, merged = (set(use.findall(text)) - set(declaration.findall(text)) for text in (*inputs[1:], result))
    return min(merged - fork - upstream, default=None)


def _lines(text: bytes) -> Counter[bytes]:
    return Counter(line for line in map(bytes.strip, text.split(b"\n")) if 0 < len(line) <= _MAX_LINE)


def _moved_field(inputs: tuple[bytes, bytes, bytes], by_git: Draft) -> bytes | None:
    """When records of one shape change places, a diff shows it as edits to their fields."""
    contested = _lines(b"".join(region.base + region.fork + region.upstream for region in by_git.regions))
    if not any(map(_FIELD.match, contested)):
        return None
    base, *sides = map(_lines, inputs)
    fields = {line: found[1] for line in base if (found := _FIELD.match(line))}
    uses = Counter(fields.values())
    telling = {line for line, name in fields.items() if uses[name] > 1 and base[line] == 1}
    for side, text in zip(sides, inputs[1:], strict=True):
        before, after = ([line for line in lines if line in telling and side[line] == 1] for lines in (base, side))
        stayed = matches(before, after)
        if moved := [line for index, line in enumerate(before) if index not in stayed and line in contested]:
            old_keys, keys = _keys_above(inputs[0], base), _keys_above(text, side)
            for line in moved:
                if line not in old_keys or old_keys[line] != keys.get(line):
                    return line
    return None


def _keys_above(text: bytes, counts: Counter[bytes]) -> dict[bytes, bytes]:
    """The line that each is indented under, where that one is unique. A list's item has only its place."""
    found = {}
    above: list[bytes] = []
    for line in filter(bytes.strip, text.split(b"\n")):
        while above and len(indentation(above[-1])) >= len(indentation(line)):
            above.pop()
        if above and counts[key := above[-1].strip()] == 1 and not line.lstrip().startswith(b"- "):
            found[line.strip()] = key
        above.append(line)
    return found


def _stale_copy(
    base: Counter[bytes], changer: Counter[bytes], other: Counter[bytes], contested: Counter[bytes]
) -> bytes | None:
    """A call that `changer` edited, and of which `other` has more near copies than the base had."""
    added, removed, edits = (_by_callee(lines) for lines in (other - base, base - other, changer - base))
    for callee, lines in _by_callee((base - changer) & contested).items():
        for line in lines[:50] if callee in added else ():
            edited, copies, gone = (
                sum(similarity(tokens(line), tokens(text)) >= bar for text in texts.get(callee, [])[:50])
                for texts, bar in ((edits, 0.5), (added, 0.7), (removed, 0.7))
            )
            if edited and copies > gone:
                return line
    return None


def _by_callee(lines: Counter[bytes]) -> dict[bytes, list[bytes]]:
    found: dict[bytes, list[bytes]] = {}
    for line in lines.elements():
        for callee in set(_CALL.findall(line)):
            found.setdefault(callee, []).append(line)
    return found


def _names(lines: list[bytes]) -> set[bytes]:
    return set(_NAME.findall(_STRING.sub(b"", b"\n".join(lines))))


def _dropped_name(base: Counter[bytes], changer: Counter[bytes], added: list[bytes]) -> bytes | None:
    suspects = _names(added) & _names(list(base - changer)) - KEYWORDS
    return min(suspects - _names(list(changer)), default=None) if suspects else None
