"""Whether a side's line was changed only to follow what the other side did to the names in it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from merge_system.analysis.line_units import IMPORT
from merge_system.plan.sides import Side
from merge_system.plan.survey import FileChange
from merge_system.plugin import ScanContext
from merge_system.syntax.comments import split_comments
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, similarity, word_set
from merge_system.text.search import WordSearch

_TOKEN = re.compile(rb""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[\w\x80-\xff]+|[-+*/<>=!&|:]+|[^\s;]""")
_NAME = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*\Z")
_DEFINES = frozenset(b"class def enum fn fun func function interface struct trait type".split())
_MODIFIERS = frozenset(b"int private protected public static void".split())
_PATH_SIGNS = frozenset((b".", b"::", b"->", b"$", b"&", b"self", b"this"))
_MAX_COMPARED = 40
_MAX_RENAMES = 4
_MAX_FILES = 60
_MAX_PASSAGE = 8
# A replacement that was made this often is a migration, and no single edit.
_HABIT = 2
# No one adapts a longer line by hand, and comparing it word by word is slow.
_LONGEST_LINE = 4000

Tokens = Sequence[bytes]


class _Edit(NamedTuple):
    """A line before and after. `retired` are the words that its file no longer has."""

    old: Tokens
    new: Tokens
    retired: frozenset[bytes]


def _is_name(token: bytes) -> bool:
    return bool(_NAME.match(token)) and token not in KEYWORDS


def _replacements(old: Tokens, new: Tokens) -> list[tuple[Tokens, Tokens]]:
    return [(old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]) for hunk in hunks(old, new)]


def _arguments(line: Tokens, callee: bytes) -> list[Tokens]:
    """Of the first call or definition of `callee`, without a method's `self`."""
    arguments: list[list[bytes]] = [[]]
    depth = 0
    for token in line[line.index(callee) + 2 :] if callee in line else ():
        if token in b"([{":
            depth += 1
        elif token in b")]}":
            depth -= 1
        if depth < 0:
            break
        if token == b"," and depth == 0:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return [argument for argument in arguments if argument and argument[-1] not in (b"self", b"cls")]


def _new_order(old: Tokens, new: Tokens, callee: bytes) -> list[int]:
    """For each argument in `new`, its place in `old`. Empty unless they have the same ones."""
    before, after = _arguments(old, callee), _arguments(new, callee)
    if len(before) != len(after) or any(argument not in before for argument in after):
        return []
    return [before.index(argument) for argument in after]


def _has_run(line: Tokens, run: Tokens) -> bool:
    return any(list(line[index : index + len(run)]) == list(run) for index in range(len(line)))


def _callee(line: Tokens, position: int) -> bytes:
    """The name before the bracket that is open at `position`."""
    depth = 0
    for index in range(position - 1, 0, -1):
        depth += (line[index] == b")") - (line[index] == b"(")
        if depth < 0:
            return line[index - 1]
    return b""


def _defines(line: Tokens, name: bytes) -> bool:
    before = line[: line.index(name)] if name in line else ()
    typed = bool(before) and _is_name(before[-1])
    return b"=" not in before and (typed or not (_DEFINES | _MODIFIERS).isdisjoint(before))


class Adaptations:
    """What the side `changer` did anywhere in the tree, as evidence. Files are read on first need."""

    def __init__(self, context: ScanContext, changer: Side) -> None:
        self._context, self._changer = context, changer
        self._changes = [
            change
            for path, change in context.changes.items()
            if change.changed_by(changer) and context.natures.get(path) == "text"
        ]
        self._edits_of, self._edits_in = cache(self._find_edits), cache(self._read_edits)
        self._turnover_in = cache(self._read_turnover)
        self.successors = cache(self._find_successors)

    @classmethod
    def of(cls, context: ScanContext, changer: Side) -> "Adaptations":
        made: Adaptations = context.shared.get((cls, changer)) or cls(context, changer)
        context.shared[cls, changer] = made
        return made

    def explain(self, old: bytes, new: bytes, above: Callable[[], bytes]) -> bool:
        """Whether the line `old` became `new` for the changer's sake. `above` gives the code that leads up to it."""
        if max(len(old), len(new)) > _LONGEST_LINE:
            return False
        before, after = _TOKEN.findall(old), _TOKEN.findall(new)
        if before == after or similarity(before, after) < 0.4:
            return False
        if IMPORT.match(old) and IMPORT.match(new) and (self._moved(old, new) or self._repointed(old, new)):
            return True
        if self._follows_new_order(before, after):
            return True
        renamed = list(before)
        for hunk in hunks(before, after):
            if hunk.old_end > hunk.old_start and hunk.new_end > hunk.new_start:
                one, another = before[hunk.old_start], after[hunk.new_start]
                renamed[hunk.old_start] = another if self.renamed(one, another) else one
        return all(
            self._follows(before, hunk.old_start, renamed[hunk.old_start : hunk.old_end], came, above)
            for hunk in hunks(renamed, after)
            for came in [after[hunk.new_start : hunk.new_end]]
        )

    def renamed(self, old: bytes, new: bytes) -> bool:
        """One name for another in a single place is no rename: the old one is gone, or its definition changed."""
        return (_is_name(old) and _is_name(new)) and any(
            old in edit.retired or _defines(edit.old, old)
            for edit in self._edits_of(old)
            for gone, came in _replacements(edit.old, edit.new)
            if (old, new) in zip(gone, came, strict=False)
        )

    def are_renames(self, old: Sequence[bytes], new: Sequence[bytes]) -> bool:
        """Whether each of the `old` names has become one of the `new`, and there are no others."""
        if not 0 < len(set(old)) == len(set(new)) <= _MAX_RENAMES:
            return False
        return all(any(self.renamed(one, another) for another in new) for one in old)

    def replaced(self, name: bytes, successors: Collection[bytes], times: int = _HABIT) -> bool:
        """Whether the changer has put one of `successors` in place of the name, in that many places."""
        return _is_name(name) and any(self.successors(name)[word] >= times for word in successors)

    def _find_successors(self, name: bytes) -> Counter[bytes]:
        found: Counter[bytes] = Counter()
        holders = self._in_base.holding(name)[:_MAX_FILES]
        self._context.blobs.prefetch(change.entry(self._changer) for change in holders)
        for change in holders:
            for old, new in self._turnover_in(change):
                if name in old and name not in new:
                    found.update(word for word in new - old if _is_name(word))
        return found

    def _read_turnover(self, change: FileChange) -> list[tuple[set[bytes], set[bytes]]]:
        """For each short passage that the changer rewrote, its words before and after."""
        old, new = (self._live(change, changed).split(b"\n") for changed in (False, True))
        found = []
        for hunk in hunks(list(map(bytes.strip, old)), list(map(bytes.strip, new))):
            gone, came = old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]
            if gone and came and max(len(gone), len(came)) <= _MAX_PASSAGE:
                found.append((word_set(b" ".join(gone)), word_set(b" ".join(came))))
        return found

    def dropped(self, definition: bytes, name: bytes) -> bool:
        """Whether the changer took the parameter or field `name` out of the file that defines its owner."""
        return any(name in old and name not in new for old, new in self._words_of_home(definition))

    def gained(self, definition: bytes, name: bytes) -> bool:
        return any(name in new and name not in old for old, new in self._words_of_home(definition))

    def _words_of_home(self, definition: bytes) -> Iterator[tuple[set[bytes], set[bytes]]]:
        header = re.compile(rb"\b(?:%b) %b\b" % (b"|".join(sorted(_DEFINES)), re.escape(definition)))
        for change in self._in_base.holding(definition):
            if header.search(self._context.blobs.read(change.base) or b""):
                yield word_set(self._live(change, False)), word_set(self._live(change, True))

    def brought(self, words: Sequence[bytes]) -> bool:
        """Whether the changer's own new lines use each of these names, as they do a new type or field."""
        names = {word for word in words if word not in KEYWORDS}
        return all(_is_name(name) and self._in_new_lines.holding(name) for name in names)

    @cached_property
    def _in_new_lines(self) -> WordSearch[FileChange]:
        blobs = self._context.blobs
        blobs.prefetch(entry for change in self._changes for entry in (change.base, change.entry(self._changer)))
        texts = []
        for change in self._changes:
            old, new = (set((blobs.read(e) or b"").split(b"\n")) for e in (change.base, change.entry(self._changer)))
            texts.append((change, b"\n".join(new - old)))
        return WordSearch(texts)

    def _follows(self, line: Tokens, position: int, gone: Tokens, came: Tokens, above: Callable[[], bytes]) -> bool:
        if (list(gone), list(came)) == ([], [b"await"]):
            edits = (edit for name in filter(_is_name, line[position:]) for edit in self._edits_of(name))
            return any(b"async" in edit.new and b"async" not in edit.old for edit in edits)
        callee = _callee(line, position)
        if _is_name(callee):
            for edit in self._edits_of(callee):
                if _defines(edit.old, callee) and _fits(edit, gone, came, above):
                    return True
        if gone and not came and self._is_dropped_after(line[position - 1], gone):
            return True
        # The changer made this very edit to its own uses of the same name.
        names = [callee, *gone, *line[position : position + 1]]
        return any(
            (gone, came) in _replacements(edit.old, edit.new)
            for name in filter(_is_name, names)
            for edit in self._edits_of(name)
            if (name == callee and _is_call_of(edit, callee)) or name in edit.retired or _qualifies(came)
        )

    def _follows_new_order(self, old: Tokens, new: Tokens) -> bool:
        """Whether a call's arguments have changed places just as the changer's parameters have."""
        if sorted(old) != sorted(new):
            return False
        first = next(index for index, token in enumerate(old) if token != new[index])
        callee = _callee(old, first)
        order = _new_order(old, new, callee) if _is_name(callee) else []
        signatures = (edit for edit in self._edits_of(callee) if _defines(edit.old, callee)) if order else ()
        return any(_new_order(edit.old, edit.new, callee) == order for edit in signatures)

    def _is_dropped_after(self, name: bytes, member: Tokens) -> bool:
        """Whether the changer has turned `name.member` into `name` in several places, as a new type demands."""
        if not _is_name(name) or len(member) != 2 or member[0] != b".":
            return False
        use = [name, *member]
        times = sum(
            _has_run(edit.old, use) and name in edit.new and not _has_run(edit.new, use)
            for edit in self._edits_of(name)
        )
        return times >= _HABIT

    def _moved(self, old: bytes, new: bytes) -> bool:
        """The import now names a file to which the changer has brought the module, or what is imported."""
        came, kept = word_set(new) - word_set(old), set(filter(_is_name, word_set(old) & word_set(new)))
        for change in min(map(self._in_paths.holding, came), key=len, default=[]):
            path = _name_bytes(change.name(self._changer))
            if came <= word_set(path):
                was = word_set(_name_bytes(change.base_path))
                had, has = (word_set(self._live(change, side)) for side in (False, True))
                gone = word_set(old) - word_set(new)
                if (gone and gone <= was - word_set(path)) or (kept - word_set(path)) & (has - had):
                    return True
        return False

    def _repointed(self, old: bytes, new: bytes) -> bool:
        """The import has another path, and the changer has exchanged those two paths in a file of its own."""
        gone, came = set(old.split()) - set(new.split()), set(new.split()) - set(old.split())
        if len(gone) != 1 or len(came) != 1:
            return False
        old_path, new_path = gone.pop().rstrip(b";"), came.pop().rstrip(b";")
        if word_set(old_path) == {old_path}:
            return False  # A bare name may be what is imported.
        for change in self._in_base.holding(old_path)[:_MAX_FILES]:
            before, after = (self._context.blobs.read(e) or b"" for e in (change.base, change.entry(self._changer)))
            if new_path in after and new_path not in before and old_path not in after:
                return True
        return False

    def _live(self, change: FileChange, changed: bool) -> bytes:
        entry = change.entry(self._changer) if changed else change.base
        return split_comments(change.path, self._context.blobs.read(entry) or b"")[0]

    @cached_property
    def _in_base(self) -> WordSearch[FileChange]:
        blobs = self._context.blobs
        blobs.prefetch(change.base for change in self._changes)
        return WordSearch((change, blobs.read(change.base) or b"") for change in self._changes)

    @cached_property
    def _in_paths(self) -> WordSearch[FileChange]:
        return WordSearch((change, _name_bytes(change.name(self._changer))) for change in self._changes)

    def _find_edits(self, name: bytes) -> list[_Edit]:
        holders = self._in_base.holding(name)
        self._context.blobs.prefetch(change.entry(self._changer) for change in holders)
        return [edit for change in holders for edit in self._edits_in(change) if name in edit.old]

    def _read_edits(self, change: FileChange) -> list[_Edit]:
        old, new = self._live(change, False), self._live(change, True)
        retired = frozenset(word_set(old) - word_set(new))
        return [_Edit(*pair, retired) for pair in _edited_lines(_statements(old), _statements(new))]


def _name_bytes(path: str | None) -> bytes:
    return (path or "").encode(errors="replace")


def _statements(text: bytes) -> list[bytes]:
    """Lines, with a signature or call that has a line for each argument joined into one."""
    # Each expression starts with a plain character, which is searched for many times faster than a choice.
    joined = re.sub(rb"\(\s*\n", b"( ", text)
    joined = re.sub(rb",\s*\n", b", ", joined)
    joined = re.sub(rb"\n(?=[ \t]*\))", b" ", joined)
    return [line for line in joined.split(b"\n") if len(line) <= _LONGEST_LINE]


def _edited_lines(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[Tokens, Tokens]]:
    for hunk in hunks(old, new):
        came = [_TOKEN.findall(line) for line in new[hunk.new_start : hunk.new_end][:_MAX_COMPARED]]
        for line in map(_TOKEN.findall, old[hunk.old_start : hunk.old_end][:_MAX_COMPARED] if came else ()):
            likeness, nearest = max((similarity(line, candidate), candidate) for candidate in came)
            if 0.5 <= likeness < 1:
                yield line, nearest


def _is_call_of(edit: _Edit, callee: bytes) -> bool:
    """Another expected value in one assertion says nothing of the next, so only a new or dropped argument counts."""
    return callee in edit.new and edit.old.count(b",") != edit.new.count(b",")


def _qualifies(came: Tokens) -> bool:
    return len(came) > 1 and came[-1] in _PATH_SIGNS and all(t in _PATH_SIGNS or _is_name(t) for t in came)


def _fits(signature: _Edit, gone: Tokens, came: Tokens, above: Callable[[], bytes]) -> bool:
    """Arguments go with their parameters, and a new one is a variable that the caller has, never a value."""
    growth = signature.new.count(b",") - signature.old.count(b",")
    gained = set(signature.new) - set(signature.old)
    if not came:
        return growth < 0 or (growth == 0 and not gained)
    if gone or not gained or growth < came.count(b","):
        return False
    in_scope = set(_TOKEN.findall(above()))
    return all(
        token in (b",", b"=", b":", *_PATH_SIGNS)
        or (_is_name(token) and token in (gained if following in (b"=", b":") else in_scope))
        for token, following in zip(came, (*came[1:], b""), strict=True)
    )


def code_above(lines: Iterable[tuple[int, bytes]], number: int) -> bytes:
    """The numbered lines whose names line `number` can see: those before it, but for blocks that have ended."""
    seen: list[bytes] = []
    depth = None
    for _, text in reversed([line for line in lines if line[0] <= number and line[1].strip()]):
        indentation = len(text) - len(text.lstrip())
        # The parameters of a long signature are deeper than its last line.
        in_signature = bool(seen) and text.rstrip().endswith(b",") and seen[-1].strip().startswith(b")")
        if depth is None:
            depth = indentation
        elif in_signature:
            seen.insert(0, text)
        elif indentation < depth:
            depth = indentation
            seen.append(text)
        elif indentation == depth and _DEFINES.isdisjoint(text.split()[:2]):
            seen.append(text)
    return b"\n".join(seen)
