"""The quick first pass, on lines alone: which names one side may have changed, and the other uses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from merge_system.plugin import SIDES, FileChange, ScanContext, Side, language_of, other, spread, word_set

_FAMILIES = {"tsx": "typescript", "vue": "typescript", "javascript": "typescript", "kotlin": "java", "c": "cpp"}
_LANGUAGES = {"python", "typescript", "go", "rust", "java", "cpp", "c_sharp", "ruby", "php", "swift", "bash"}
_BATCH = 400

_KEYWORD = (
    rb"(?:def|class|func|fn|function|fun|interface|struct|enum|trait|type|object|record|module|mod|define|protocol)"
)
# Generous: a false hit costs a parse, and a miss hides a fault.
_DECLARED = re.compile(
    rb"\b%b[ *]+(?:\([^()\n]*\) *|<[^>\n]*> *|[\w.]+\.)?(\w+)" % _KEYWORD
    + rb"|^(?:(?:export|pub|public|const|let|var|val|static|final|internal) +)*(\w+) *(?:=|:[^=])"
    + rb"|^[ \t]*(?:[\w:<>\[\],.?@]+[ *&]+)+(?<!return )(?<!await )(?<!new )(?<!if )(?:\w+::)?(\w+) *(?:<[^\n(]*>)?\("
    + rb"|^[ \t]*(\w+)\??(?:<[^\n(]*>)?(?:: *\(|\((?:[ \t\r]*$|[^\n]*\)(?: *[:{]| [\w(*\[])|(?<=\t)))"
    + rb"|^\t([A-Z]\w*)(?:\(| +[=\w*\[])",
    re.MULTILINE,
)
_PASSED_ON = re.compile(rb"^[ \t]*(?:from|import|export|pub use)\b.*|^[ \t]+\w+(?: as \w+)?,[ \t\r]*$", re.MULTILINE)
_IN_LIST = re.compile(rb"[ \t]+\S[^;{}]*?(?:,|[\w)\]:])[ \t\r]*(?:(?://|#).*)?|[ \t]*\).*")
_ALIAS = re.compile(rb"(\w+) as (\w+)|import (\w+) from ['\"][^'\"]*?(\w+)(?:\.\w+)?['\"]")
CONSTRUCTORS = (b"__init__", b"constructor", b"initialize", b"__construct", b"init")


def family_of(path: str) -> str | None:
    """Languages of one family can call each other."""
    return _family(path[path.rfind(".") :]) if "." in path else None


@cache
def _family(ending: str) -> str | None:
    language = language_of(f"file{ending}") if "/" not in ending else None
    name = _FAMILIES.get(language.name, language.name) if language else None
    return name if name in _LANGUAGES else None


def declared_names(text: bytes) -> set[bytes]:
    return {name for groups in _DECLARED.findall(text) for name in groups if name}


def may_declare(content: bytes, name: bytes) -> bool:
    lines = []
    position = content.find(name)
    while position >= 0:
        end = content.find(b"\n", position) % (len(content) + 1)
        lines.append(content[max(content.rfind(b"\n", 0, position) + 1, position - 200) : min(end, position + 300)])
        position = content.find(name, end)
    return name in declared_names(b"\n".join(lines)) or any(line.lstrip().startswith(name + b" =") for line in lines)


class Lines(NamedTuple):
    """One file as one side sees it.

    `used` has the words of the result's lines that the other side lacks. `gone` has the words of the
    side's lines that the result lacks, and `redeclared` the names whose declarations may have changed.
    """

    used: frozenset[bytes]
    gone: frozenset[bytes]
    redeclared: frozenset[bytes]


def compare_lines(context: ScanContext) -> Mapping[Side, Mapping[str, Lines]]:
    """By side, then by path in the result."""
    changes = {path: change for path, change in context.changes.items() if family_of(path)}
    changes |= {file.change.path: file.change for file in context.reworked if family_of(file.path)}
    wanted = [change for path, change in changes.items() if path not in context.undecided or not change.conflicted]
    batches = [wanted[start : start + _BATCH] for start in range(0, len(wanted), _BATCH)]
    found: dict[Side, dict[str, Lines]] = {side: {} for side in SIDES}
    for batch in spread(lambda batch: list(_compare(context, batch)), batches, worthwhile=True):
        for side, path, lines in batch:
            found[side][path] = lines
    return found


def _compare(context: ScanContext, changes: Sequence[FileChange]) -> Iterator[tuple[Side, str, Lines]]:
    versions = [(change, (change.fork, change.upstream, context.result.get(change.path))) for change in changes]
    contents = dict(context.blobs.stream(entry for _, entries in versions for entry in entries if entry))
    for change, entries in versions:
        texts = {entry: (contents.get(entry.oid) or b"") if entry else b"" for entry in entries}
        line_sets = {entry: set(text.split(b"\n")) for entry, text in texts.items()}
        result = entries[2]
        for side in SIDES:
            own, theirs = change.entry(side), change.entry(other(side))
            used = word_set(_joined(line_sets[result] - line_sets[theirs])) if result != theirs else set()
            if used and (b" as " in texts[result] or b" from " in texts[result]):
                used |= {
                    name or stem
                    for name, alias, default, stem in _ALIAS.findall(texts[result][:20_000])
                    if (alias or default) in used
                }
            gone, new = (
                line_sets[a] - line_sets[b] if own and own != result else set()
                for a, b in ((own, result), (result, own))
            )
            names = _redeclared(texts[own], gone, texts[result], new) if gone or new else set()
            if used or gone or names:
                yield (
                    side,
                    change.path,
                    Lines(frozenset(used), frozenset(word_set(_joined(gone)) if used else ()), frozenset(names)),
                )


def _joined(lines: set[bytes]) -> bytes:
    return b"\n".join([line[:500] for line in lines])


def _redeclared(old: bytes, gone: set[bytes], result: bytes, new: set[bytes]) -> set[bytes]:
    removed = _joined(gone)
    names = declared_names(removed) | word_set(b" ".join(_PASSED_ON.findall(removed)))
    for text, lines in ((old, gone), (result, new)):
        # A changed line may be one parameter of a declaration that began further up.
        if result and (b"(\n" in text or b",\n" in text or b"\r" in text):
            names |= declared_names(b"\n".join(_headers(text, lines)))
    if not names.isdisjoint(CONSTRUCTORS):
        names.update(re.findall(rb"\b(?:class|struct) +(\w+)", old))
    return names


def _headers(text: bytes, changed: set[bytes]) -> Iterator[bytes]:
    """The lines that open a bracket in which a changed line stands."""
    header = None
    for line in text.split(b"\n") if any(map(_IN_LIST.fullmatch, changed)) else ():
        if header is not None and line in changed:
            yield header[:500]
        depth = line.count(b"(") - line.count(b")")
        header = line if depth > 0 else None if depth < 0 else header
