"""The quick first pass, on lines alone: which names one side may have changed, and the other uses."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from merge_system.analysis.symbols.declared_names import declared_names, lines_with
from merge_system.plan.sides import SIDES, other
from merge_system.plugin import Entry, FileChange, ScanContext, Side
from merge_system.syntax.languages import family_of, symbols_of
from merge_system.syntax.project_files import folder_of
from merge_system.system.memo import kept
from merge_system.system.parallel import spread
from merge_system.text.diff import word_set

from .changed_members import changed_members

_BATCH = 400
_PASSED_ON = re.compile(
    rb"\n(?:(?:from \S+ import|export (?:type )?\{|[ \t]*pub use)(.*)|[ \t]++(\w+(?: as \w+)?),[ \t\r]*$)", re.MULTILINE
)
# A bracket that stays open at the end of its line, up to the end of the line that closes it.
_OPEN_LIST = re.compile(rb"\((?:[^()\n]++|\([^()\n]*+\))*+\n(?:[^();]++|\([^()]*+\)){0,200}+\)[^\n]*+")
_WILDCARD = re.compile(rb"export \* from|from \S+ import \*|pub use .*\*")
_ALIAS = re.compile(rb"\b(\w++) as (\w+)|import (\w+) from ['\"][^'\"]*?(\w+)(?:\.\w+)?['\"]")


class Lines(NamedTuple):
    """One file as one side sees it.

    `used` has the words of the result's lines that the other side lacks. `gone` has the words of the
    side's lines that the result lacks, and `redeclared` the names whose declarations may have changed.
    """

    used: frozenset[bytes]
    gone: frozenset[bytes]
    redeclared: frozenset[bytes]
    has_left_package: bool
    drops_wildcard: bool


class _Inputs(NamedTuple):
    """All that the comparison of one file depends on."""

    fork: Entry | None
    upstream: Entry | None
    result: Entry | None
    constructors: tuple[bytes, ...]
    left_package: tuple[Side, ...]
    """The sides that have the file in another package than the result has."""

    @property
    def entries(self) -> tuple[Entry | None, ...]:
        return self.fork, self.upstream, self.result

    def entry(self, side: Side) -> Entry | None:
        return self.fork if side == "fork" else self.upstream


class _Text(NamedTuple):
    content: bytes
    lines: set[bytes]


def compare_lines(context: ScanContext) -> Mapping[Side, Mapping[str, Lines]]:
    """By side, then by path in the result."""
    files = {}
    folders = set(map(folder_of, context.result))
    for change in _contested_changes(context):
        if symbols := symbols_of(change.path):
            result = context.result.get(change.path)
            moved = tuple(side for side in SIDES if _leaves_package(change.name(side), change.path, folders))
            files[change.path] = _Inputs(change.fork, change.upstream, result, symbols.classes.constructors, moved)
    # The next scan of this merge, after an answer, differs in only a few files.
    known: dict[_Inputs, dict[Side, Lines]] = kept(context.memo, "changed lines")
    new = [inputs for inputs in dict.fromkeys(files.values()) if inputs not in known]
    batches = [new[start : start + _BATCH] for start in range(0, len(new), _BATCH)]
    compared = spread(lambda batch: _compare_batch(context, batch), batches, worthwhile=True)
    known.update(zip(new, chain.from_iterable(compared), strict=True))
    found: dict[Side, dict[str, Lines]] = {side: {} for side in SIDES}
    for path, inputs in files.items():
        for side, lines in known[inputs].items():
            found[side][path] = lines
    return found


def _leaves_package(old_path: str | None, path: str, folders: Container[str]) -> bool:
    """Whether a rename takes the file's names out of a package that is still there, among `folders`."""
    if old_path is None or folder_of(old_path) == folder_of(path) or folder_of(old_path) not in folders:
        return False
    symbols = symbols_of(path)
    return symbols is not None and symbols.modules.scope in ("folder", "package")


def _contested_changes(context: ScanContext) -> list[FileChange]:
    """Where one side changed no file of a family of languages, the two cannot disagree there."""
    changes = {path: change for path, change in context.changes.items() if family_of(path)}
    changes |= {file.change.path: file.change for file in context.reworked if family_of(file.path)}
    settled = [change for path, change in changes.items() if not (change.conflicted and path in context.undecided)]
    by_fork = {family_of(change.path) for change in settled if change.changed_by("fork")}
    by_upstream = {family_of(change.path) for change in settled if change.changed_by("upstream")}
    contested = (by_fork & by_upstream) | {family_of(file.path) for file in context.reworked}
    return [change for change in settled if family_of(change.path) in contested]


def _compare_batch(context: ScanContext, files: Sequence[_Inputs]) -> list[dict[Side, Lines]]:
    contents = dict(context.blobs.stream(entry for inputs in files for entry in inputs.entries if entry))
    return [_compare_file(inputs, contents) for inputs in files]


def _compare_file(inputs: _Inputs, contents: Mapping[str, bytes | None]) -> dict[Side, Lines]:
    texts = {}
    for entry in set(inputs.entries):
        content = contents.get(entry.oid) if entry else None
        texts[entry] = _Text(content, set(content.split(b"\n"))) if content else _Text(b"", {b""})
    result = texts[inputs.result]
    found = {}
    for side in SIDES:
        own, theirs = inputs.entry(side), inputs.entry(other(side))
        used = _used_words(result, texts[theirs]) if theirs != inputs.result else set()
        gone: set[bytes] = set()
        redeclared: set[bytes] = set()
        if own and own != inputs.result:
            gone = texts[own].lines - result.lines
            redeclared = _redeclared(texts[own], result, gone, inputs.constructors)
        if side in inputs.left_package:
            redeclared |= _redeclared(texts[own], _Text(b"", {b""}), texts[own].lines, inputs.constructors)
        if used or gone or redeclared:
            drops_wildcard = any(b"*" in line and _WILDCARD.match(line) for line in gone)
            gone_words = word_set(_joined(gone)) if used else set()
            found[side] = Lines(
                frozenset(used),
                frozenset(gone_words),
                frozenset(redeclared),
                side in inputs.left_package,
                drops_wildcard,
            )
    return found


def _used_words(result: _Text, theirs: _Text) -> set[bytes]:
    """The words of the lines that `theirs` lacks, and the names that the file imports under one of those words."""
    used = word_set(_joined(result.lines - theirs.lines))
    if not used:
        return used
    head = result.content[:20_000]
    imports = b"\n".join([*lines_with(head, b" as "), *lines_with(head, b" from ")])
    aliases = _ALIAS.findall(imports)
    return used | {name or stem for name, alias, default, stem in aliases if (alias or default) in used}


def _joined(lines: set[bytes]) -> bytes:
    return b"\n".join([line[:500] for line in lines])


def _redeclared(old: _Text, result: _Text, gone: set[bytes], constructors: Sequence[bytes]) -> set[bytes]:
    """The names whose declarations may differ in the result, which lacks the lines that are `gone`."""
    new = result.lines - old.lines
    removed = b"\n" + _joined(gone)
    names = declared_names(removed)
    names |= word_set(b" ".join(map(b"".join, _PASSED_ON.findall(removed))))
    names.update(re.findall(rb"\n +([A-Z]\w*) = ", removed))
    if result.content:
        names |= _declared_above(old.content, gone) | _declared_above(result.content, new)
        names |= changed_members(old.content, result.content)
    # A call of a constructor has the name of the class.
    if _changes_fields(old.content, gone, new) or not names.isdisjoint(constructors):
        names.update(re.findall(rb"\b(?:class|struct) +(\w+)", old.content))
    return names


def _changes_fields(old: bytes, gone: set[bytes], new: set[bytes]) -> bool:
    """Whether a changed line may be a field from which a class gets its constructor."""
    if b"dataclass" not in old and b"NamedTuple" not in old:
        return False
    return bool(re.search(rb"(?m)^    \w+: ", _joined(gone | new)))


def _declared_above(text: bytes, changed: set[bytes]) -> set[bytes]:
    """A changed line may be one parameter of a declaration that began further up."""
    if changed and (b"(\n" in text or b",\n" in text or b"\r" in text):
        return declared_names(b"\n".join(_headers(text, changed)))
    return set()


def _headers(text: bytes, changed: set[bytes]) -> Iterator[bytes]:
    """The lines that open a list in which a changed line stands."""
    for found in _OPEN_LIST.finditer(text):
        if not changed.isdisjoint(found[0].split(b"\n")[1:]):
            start = text.rfind(b"\n", 0, found.start()) + 1
            yield text[start : min(text.find(b"\n", start), start + 500)]
