"""A count that is kept by hand, such as an array's length or `NUM_CHECKS`, of a list to which both sides added."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.analysis.reading import read_versions
from merge_system.analysis.units import Unit
from merge_system.plugin import Finding, ScanContext, Severity
from merge_system.scan.account.memo import once_each
from merge_system.syntax.comment_styles import STRING
from merge_system.text.regexes import lazy_regex
from merge_system.text.secrets import excerpt

from .raised import Raised, raised_numbers
from .texts import ChangedFile, Texts, read_texts, words

_COUNT_WORDS = frozenset(b"count len length n nb nr num number total".split())
_SIZE_WORDS = frozenset(b"last max size".split())
_SETTING_WORDS = frozenset(
    b"attempt batch buffer column connection job line page pool replica retry thread timeout try worker".split()
)
_TYPE_WORDS = frozenset(
    b"assert const constexpr define equal export final int let of private pub public size static str string t u "
    b"uint unsigned usize val var".split()
)
_LENGTH_OF = lazy_regex(rb"\b(?:len|count)\((\w{4,})\)|(\w{4,})\.(?:len|length|size|count)\b")
_BRACKETS_AND_COMMAS = lazy_regex(rb"%b|[\[\](){},]" % STRING)

_Key = tuple[bytes, int]
"""A list's first line without its numbers, and how many lists before it start alike."""


class _List(NamedTuple):
    """`sizes` are those in the base, the fork, upstream and the result."""

    path: str
    heading: bytes
    sizes: tuple[int, ...]


def raised_counts(texts: Texts) -> list[Raised]:
    return list(raised_numbers(texts, _may_be_count))


def check_counts(context: ScanContext, file: ChangedFile, merged: Sequence[ChangedFile]) -> Iterator[Finding]:
    """The count is in `file`, and its list in one of the `merged`."""
    texts = read_texts(context, file)
    counts = raised_counts(texts) if texts else []
    pairs = {(file, holder): holder.entries for holder in merged}
    by_holder = once_each(context, "counted lists", lambda pair: _judge_lists(context, counts, pair[1]), pairs)
    for index, count in enumerate(counts):
        judged = [item for by_count in by_holder.values() for item in by_count.get(index, ())]
        for wanted in ("veto", "warning"):
            if found := next((found for severity, found in judged if severity == wanted), None):
                yield _finding(count, found, wanted)
                break


def _judge_lists(
    context: ScanContext, counts: Sequence[Raised], file: ChangedFile
) -> dict[int, list[tuple[Severity | None, _List]]]:
    """By the index of each count, the file's lists that may be its own."""
    holder = read_texts(context, file)
    if holder is None:
        return {}
    wanted = {index: count for index, count in enumerate(counts) if _may_hold_list(holder, count)}
    lists = _grown_lists(holder) if wanted else []
    return {index: [(_severity(count, found, holder), found) for found in lists] for index, count in wanted.items()}


def _is_array_length(lead: bytes, rest: bytes) -> bool:
    """As in `x[4]`, `[T; 4]` and `array<T, 4>`."""
    return lead.rstrip().endswith((b"[", b";", b",")) and rest.lstrip().startswith((b"]", b">"))


def _may_be_count(lead: bytes, rest: bytes) -> bool:
    return _is_array_length(lead, rest) or not (_COUNT_WORDS | _SIZE_WORDS).isdisjoint(words(lead))


def _may_hold_list(holder: Texts, count: Raised) -> bool:
    """Another file must have the list whose length a test states, use the count's name, or go with its header."""
    if holder.path.rpartition(".")[0] == count.texts.path.rpartition(".")[0]:
        return True
    if (measured := _LENGTH_OF.search(count.lead)) and (measured[1] or measured[2]) in holder.result:
        return True
    for name in re.findall(rb"\w+", count.lead):
        if len(words(name)) > 1 and _may_be_count(name, b"") and name in holder.result:
            return True
    return False


def _stems(text: bytes) -> set[bytes]:
    return {re.sub(rb"(?<=\w\w)(?:ies|y|e?s|e)$", b"", word) for word in words(text)}


def _subject(count: Raised) -> set[bytes]:
    """What is counted: `check` for `const NUM_CHECKS: usize`."""
    telling = set(words(count.lead)) - _COUNT_WORDS - _SIZE_WORDS - _TYPE_WORDS
    return _stems(b" ".join(telling))


def _severity(count: Raised, found: _List, holder: Texts) -> Severity | None:
    """Firm where the number was the list's size in the base and on both sides, and is no longer."""
    stated = (count.base, count.fork, count.upstream, count.result)
    *before, now = (size - number for size, number in zip(found.sizes, stated, strict=True))
    if len(set(before)) > 1 or now <= before[0]:
        return None
    is_exact = before[0] == 0
    subject = _subject(count)
    if not subject.isdisjoint(_stems(found.heading)) or _is_in_heading(count, found):
        return "veto" if is_exact else "warning"
    if subject & _stems(b" ".join(_SETTING_WORDS)):
        return None
    if is_exact and not _COUNT_WORDS.isdisjoint(words(count.lead)):
        return "veto"
    # A run of constants, such as `CMD_OPEN` to `CMD_QUIT` for `NUM_CMDS`, has no first line.
    for lines in holder.added:
        added = [line for line in lines if not line.startswith(count.lead)]
        if subject.isdisjoint(_stems(b" ".join(added))):
            return None
    return "warning"


def _is_in_heading(count: Raised, found: _List) -> bool:
    return _without_numbers(count.lead) in found.heading


def _finding(count: Raised, found: _List, severity: Severity) -> Finding:
    path = count.texts.path
    due = count.base + found.sizes[3] - found.sizes[0]
    place = "the list" if found.path == path else f"the list in {found.path}"
    message = f"both sides added to {place} and raised its count, so {excerpt(count.text)} should now say {due}"
    related = () if found.path == path else (found.path,)
    key = f"count {count.lead.strip().decode(errors='replace')}"
    return Finding(path, message, severity, count.line, key, related=related)


def _grown_lists(texts: Texts) -> list[_List]:
    roots = read_versions(texts.path, texts.contents, by_lines=True)
    grown = []
    for measure in (_between_brackets, _indented):
        versions = [_by_key(measure(root)) for root in roots]
        for key in versions[0]:
            sizes = tuple(version.get(key, 0) for version in versions)
            if min(sizes[1:]) > sizes[0]:
                grown.append(_List(texts.path, key[0], sizes))
    return grown


def _without_numbers(text: bytes) -> bytes:
    return re.sub(rb"\b\d+", b"", text).strip()


def _by_key(lists: Iterator[tuple[bytes, int]]) -> dict[_Key, int]:
    seen: Counter[bytes] = Counter()
    sizes = {}
    for text, size in lists:
        heading = _without_numbers(text)
        sizes[heading, seen[heading]] = size
        seen[heading] += 1
    return sizes


def _indented(root: Unit) -> Iterator[tuple[bytes, int]]:
    """Each block's first line, and its number of children."""
    yield b"", len(root.children)
    for unit in root.descendants():
        if unit.children:
            yield unit.text.partition(b"\n")[0], len(unit.children)


def _between_brackets(root: Unit) -> Iterator[tuple[bytes, int]]:
    """For each pair of brackets, the text that leads up to it, and the number of items between its commas."""
    source = root.file.source
    opened: list[list[int]] = []
    for found in _BRACKETS_AND_COMMAS.finditer(source):
        if found[0] in b"([{":
            opened.append([found.end()])
        elif opened and found[0] == b",":
            opened[-1].append(found.end())
        elif opened and found[0] in b")]}":
            starts = opened.pop()
            size = len(starts)
            if not source[starts[-1] : found.start()].strip():
                size -= 1  # Nothing follows the last comma.
            # The bracket may have a line to itself.
            lead = source[max(0, starts[0] - 200) : starts[0] - 1].rstrip()
            yield lead.rpartition(b"\n")[2], size
