"""The quick first pass, on lines alone: which names one side may have changed, and the other uses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange
from merge_system.plugin import ScanContext
from merge_system.syntax.languages import language_of
from merge_system.system.parallel import spread
from merge_system.text.diff import word_set

_FAMILIES = {"tsx": "typescript", "vue": "typescript", "javascript": "typescript", "kotlin": "java", "c": "cpp"}
_LANGUAGES = {"python", "typescript", "go", "rust", "java", "cpp", "c_sharp", "ruby", "php", "swift", "bash"}
_BATCH = 400

_KEYWORD = (
    rb"(?:def|class|func|fn|function|fun|interface|struct|enum|trait|type|object|record|module|mod|\#define|protocol)"
)
# Generous: a false hit costs a parse, and a miss hides a fault.
_DECLARED = re.compile(
    rb"\n(?:(?:(?:export|pub|public|const|let|var|val|static|final|internal) +)*+(\w++) *+(?:=|:[^=])"
    rb"|\t([A-Z]\w*+)(?:\(| ++[=\w*\[])"
    rb"|[ \t]*+(?:(?:[\w@#()]++ ){0,5}?%b[ *]++(?:\([^()\n]*+\) *+|<[^>\n]*+> *+|\w++\.)?(\w+)"
    rb"|(?:export |pub )?(?:const|let|var|val|static) (\w++)[^\n]*(?:=>|function|\($)"
    rb"|(?!(?:return|await|new|if|else|elif|for|while|with|raise|throw|yield|assert|go|defer) )"
    rb"(?:[\w:<>\[\],.?@]++[ *&]++){1,8}(?:\w++::)?(\w++) *+(?:<[^\n(]*>)?\("
    rb"|(\w++)\??(?:<[^\n(]*>)?(?:: *\(|\((?:[ \t\r]*$|[^\n]*\)(?: *[:{]| [\w(*\[])))))" % _KEYWORD,
    re.MULTILINE,
)
_PASSED_ON = re.compile(
    rb"\n(?:(?:from \S+ import|export (?:type )?\{|[ \t]*pub use)(.*)|[ \t]++(\w+(?: as \w+)?),[ \t\r]*$)", re.MULTILINE
)
# A bracket that stays open at the end of its line, up to the end of the line that closes it.
_OPEN_LIST = re.compile(rb"\((?:[^()\n]++|\([^()\n]*+\))*+\n(?:[^();]++|\([^()]*+\)){0,200}+\)[^\n]*+")
_ALIAS = re.compile(rb"\b(\w++) as (\w+)|import (\w+) from ['\"][^'\"]*?(\w+)(?:\.\w+)?['\"]")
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
    return {name for groups in _DECLARED.findall(b"\n" + text) for name in groups if name}


def _lines_with(content: bytes, word: bytes, before: int = 20_000, after: int = 20_000) -> Iterator[bytes]:
    """Without splitting the rest, which is many times slower. Each is cut that far from the word."""
    position = content.find(word)
    while position >= 0:
        end = content.find(b"\n", position) % (len(content) + 1)
        yield content[max(content.rfind(b"\n", 0, position) + 1, position - before) : min(end, position + after)]
        position = content.find(word, end)


def may_declare(content: bytes, name: bytes) -> bool:
    lines = list(_lines_with(content, name, 200, 300))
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
    # Where one side changed no file of a family, the two cannot disagree there.
    families = [{family_of(change.path) for change in wanted if change.changed_by(side)} for side in SIDES]
    contested = families[0] & families[1] | {family_of(file.path) for file in context.reworked}
    wanted = [change for change in wanted if family_of(change.path) in contested]
    # The next scan of this merge, after an answer, differs in a few files.
    known: dict[object, list[tuple[Side, Lines]]] = context.memo.setdefault(compare_lines, {})
    keys = {change.path: (change.fork, change.upstream, context.result.get(change.path)) for change in wanted}
    new = list({keys[change.path]: change for change in wanted if keys[change.path] not in known}.values())
    batches = [new[start : start + _BATCH] for start in range(0, len(new), _BATCH)]
    compared = spread(lambda batch: list(_compare(context, batch)), batches, worthwhile=True)
    known.update(zip((keys[change.path] for change in new), chain.from_iterable(compared), strict=True))
    found: dict[Side, dict[str, Lines]] = {side: {} for side in SIDES}
    for path, key in keys.items():
        for side, lines in known[key]:
            found[side][path] = lines
    return found


def _compare(context: ScanContext, changes: Sequence[FileChange]) -> Iterator[list[tuple[Side, Lines]]]:
    versions = [(change, (change.fork, change.upstream, context.result.get(change.path))) for change in changes]
    contents = dict(context.blobs.stream(entry for _, entries in versions for entry in entries if entry))
    for change, entries in versions:
        texts = {entry: (contents.get(entry.oid) or b"") if entry else b"" for entry in entries}
        line_sets = {entry: set(text.split(b"\n")) for entry, text in texts.items()}
        result = entries[2]
        found = []
        for side in SIDES:
            own, theirs = change.entry(side), change.entry(other(side))
            used = word_set(_joined(line_sets[result] - line_sets[theirs])) if result != theirs else set()
            used |= _behind_aliases(texts[result], used) if used else set()
            gone, new = (
                line_sets[a] - line_sets[b] if own and own != result else set()
                for a, b in ((own, result), (result, own))
            )
            names = _redeclared(texts[own], gone, texts[result], new) if gone or (new and own) else set()
            if used or gone or names:
                lost = word_set(_joined(gone)) if used else ()
                found.append((side, Lines(frozenset(used), frozenset(lost), frozenset(names))))
        yield found


def _behind_aliases(text: bytes, used: set[bytes]) -> set[bytes]:
    """The names that the file imports under one of the `used` ones."""
    head = text[:20_000]
    lines = b"\n".join(line for word in (b" as ", b" from ") for line in _lines_with(head, word))
    return {name or stem for name, alias, default, stem in _ALIAS.findall(lines) if (alias or default) in used}


def _joined(lines: set[bytes]) -> bytes:
    return b"\n".join([line[:500] for line in lines])


def _redeclared(old: bytes, gone: set[bytes], result: bytes, new: set[bytes]) -> set[bytes]:
    removed = _joined(gone)
    names = declared_names(removed) | word_set(b" ".join(map(b"".join, _PASSED_ON.findall(b"\n" + removed))))
    for text, lines in ((old, gone), (result, new)):
        # A changed line may be one parameter of a declaration that began further up.
        if result and lines and (b"(\n" in text or b",\n" in text or b"\r" in text):
            names |= declared_names(b"\n".join(_headers(text, lines)))
    names.update(re.findall(rb"\n +([A-Z]\w*) = ", b"\n" + removed))
    has_fields = (b"dataclass" in old or b"NamedTuple" in old) and re.search(rb"(?m)^    \w+: ", _joined(gone | new))
    if has_fields or not names.isdisjoint(CONSTRUCTORS):
        names.update(re.findall(rb"\b(?:class|struct) +(\w+)", old))
    return names


def _headers(text: bytes, changed: set[bytes]) -> Iterator[bytes]:
    """The lines that open a list in which a changed line stands."""
    for found in _OPEN_LIST.finditer(text):
        if not changed.isdisjoint(found[0].split(b"\n")[1:]):
            start = text.rfind(b"\n", 0, found.start()) + 1
            yield text[start : min(text.find(b"\n", start), start + 500)]
