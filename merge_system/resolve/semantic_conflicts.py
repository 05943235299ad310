"""Signs that two changes which merge well as text do not fit together."""

from collections import Counter

from merge_system.plan.file_kinds import file_type
from merge_system.resolve.reindent import indentation
from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.comments import split_comments
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.labels import dropped_labels
from merge_system.syntax.languages import language_of
from merge_system.text.diff import matches, similarity, tokens, word_set
from merge_system.text.display import excerpt
from merge_system.text.draft import Draft
from merge_system.text.names import suffix
from merge_system.text.regexes import lazy_regex

_MAX_LINE = 500
_MAX_COMPARED = 50
_STRING = lazy_regex(STRING)
_NAME = lazy_regex(rb"(?<![\w.])[A-Za-z_]\w{2,}")
_FIELD = lazy_regex(rb"""(?:- )?["']?([\w.-]+)["']?(?:: | => | = ["'])""")
_CALL = lazy_regex(rb"(\w+)\(")


def find_semantic_conflict(path: str, inputs: tuple[bytes, bytes, bytes], by_git: Draft, result: bytes) -> str:
    """Why `result` needs a person's review. Empty if there is no such sign."""
    if line := _moved_field(inputs, by_git):
        return f"one side moved the record with {excerpt(line)}, and the other changed the records there"
    if label := _dropped_label(path, inputs, result):
        return f"one side no longer has {excerpt(label)}, which the other's new lines use"
    if file_type(path) != "source":
        return ""
    base, fork, upstream, merged = (_lines(split_comments(path, text)[0]) for text in (*inputs, result))
    contested = _lines(b"".join(region.base for region in by_git.regions))
    for line in contested:
        is_once_in_each = base[line] == fork[line] == upstream[line] == 1
        if is_once_in_each and merged[line] > 1 and word_set(line):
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
    # By the suffix alone, since `.env.yaml` has anchors though it is merged as a list of settings.
    language = language_of(f"name.{suffix(path)}")
    if language is None:
        return None
    return min(dropped_labels(language, result, inputs[1:]), default=None)


def _lines(text: bytes) -> Counter[bytes]:
    return Counter(line for line in map(bytes.strip, text.split(b"\n")) if 0 < len(line) <= _MAX_LINE)


def _moved_field(inputs: tuple[bytes, bytes, bytes], by_git: Draft) -> bytes | None:
    """When records of one shape change places, a diff shows it as edits to their fields."""
    contested = _lines(b"".join(region.base + region.fork + region.upstream for region in by_git.regions))
    if not any(map(_FIELD.match, contested)):
        return None
    base_text, *side_texts = inputs
    base = _lines(base_text)
    identifying = _identifying_fields(base)
    for text in side_texts:
        side = _lines(text)
        moved = [line for line in _reordered(base, side, identifying) if line in contested]
        if not moved:
            continue
        old_keys, new_keys = _keys_above(base_text, base), _keys_above(text, side)
        for line in moved:
            # Under the same key as before, the field has moved with its record, and the merge can follow it.
            if line not in old_keys or old_keys[line] != new_keys.get(line):
                return line
    return None


def _identifying_fields(lines: Counter[bytes]) -> set[bytes]:
    """The lines that tell records apart, such as `name: a`: each is unique, and other lines have the same key."""
    keys = {line: found[1] for line in lines if (found := _FIELD.match(line))}
    uses = Counter(keys.values())
    return {line for line, key in keys.items() if uses[key] > 1 and lines[line] == 1}


def _reordered(base: Counter[bytes], side: Counter[bytes], among: set[bytes]) -> list[bytes]:
    """Those lines `among` that the side has once, and out of the base's order."""
    kept = {line for line in among if side[line] == 1}
    before = [line for line in base if line in kept]
    after = [line for line in side if line in kept]
    stayed = matches(before, after)
    return [line for index, line in enumerate(before) if index not in stayed]


def _keys_above(text: bytes, counts: Counter[bytes]) -> dict[bytes, bytes]:
    """The line that each is indented under, where that one is unique. A list's item has only its place."""
    found = {}
    above: list[bytes] = []
    for line in filter(bytes.strip, text.split(b"\n")):
        while above and len(indentation(above[-1])) >= len(indentation(line)):
            above.pop()
        if above and not line.lstrip().startswith(b"- "):
            key = above[-1].strip()
            if counts[key] == 1:
                found[line.strip()] = key
        above.append(line)
    return found


def _stale_copy(
    base: Counter[bytes], changer: Counter[bytes], other: Counter[bytes], contested: Counter[bytes]
) -> bytes | None:
    """A call that `changer` edited, and of which `other` has more near copies than the base had."""
    added, removed = _by_callee(other - base), _by_callee(base - other)
    edited = _by_callee(changer - base)
    for callee, lines in _by_callee((base - changer) & contested).items():
        if callee not in added:
            continue
        for line in lines[:_MAX_COMPARED]:
            if not _count_alike(line, edited.get(callee, []), 0.5):
                continue
            if _count_alike(line, added[callee], 0.7) > _count_alike(line, removed.get(callee, []), 0.5):
                return line
    return None


def _count_alike(line: bytes, others: list[bytes], least: float) -> int:
    own = tokens(line)
    return len([other for other in others[:_MAX_COMPARED] if similarity(own, tokens(other)) >= least])


def _by_callee(lines: Counter[bytes]) -> dict[bytes, list[bytes]]:
    found: dict[bytes, list[bytes]] = {}
    for line in lines.elements():
        for callee in set(_CALL.findall(line)):
            found.setdefault(callee, []).append(line)
    return found


def _names(lines: list[bytes]) -> set[bytes]:
    return set(_NAME.findall(_STRING.sub(b"", b"\n".join(lines))))


def _dropped_name(base: Counter[bytes], changer: Counter[bytes], added: list[bytes]) -> bytes | None:
    """A name that the other side's `added` lines use, and that `changer` has removed everywhere."""
    suspects = (_names(added) & _names(list(base - changer))) - KEYWORDS
    if not suspects:
        return None
    return min(suspects - _names(list(changer)), default=None)
