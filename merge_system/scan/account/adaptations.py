"""Whether a side's line was changed only to follow what the other side did to the names in it."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache

from merge_system.analysis.line_units import IMPORT
from merge_system.plan.sides import Side
from merge_system.plugin import ScanContext
from merge_system.scan.account.calls import (
    DEFINING_WORDS,
    TOKEN,
    Tokens,
    assigns,
    callee_at,
    defines,
    has_run,
    is_name,
    new_order,
    replacements,
)
from merge_system.scan.account.side_edits import LONGEST_LINE, MAX_FILES, LineEdit, SideEdits, path_bytes
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, similarity, word_set

_PATH_SIGNS = frozenset((b".", b"::", b"->", b"$", b"&", b"self", b"this"))
_MAX_RENAMES = 4
# A replacement that was made this often is a migration, and no single edit.
_HABIT = 2


class Adaptations:
    """What the side `changer` did anywhere in the tree, as evidence."""

    def __init__(self, context: ScanContext, changer: Side) -> None:
        self._blobs, self._changer = context.blobs, changer
        self._edits = SideEdits(context, changer)
        self._words_of_home = cache(self._find_words_of_home)

    @classmethod
    def of(cls, context: ScanContext, changer: Side) -> "Adaptations":
        """It is the same for every result."""
        made: Adaptations = context.memo.get((cls, changer)) or cls(context, changer)
        context.memo[cls, changer] = made
        return made

    def explain(self, old: bytes, new: bytes, above: Callable[[], bytes]) -> bool:
        """Whether the line `old` became `new` for the changer's sake. `above` gives the code that leads up to it."""
        if max(len(old), len(new)) > LONGEST_LINE:
            return False
        before, after = TOKEN.findall(old), TOKEN.findall(new)
        if before == after or similarity(before, after) < 0.4:
            return False
        if IMPORT.match(old) and IMPORT.match(new) and (self._moved(old, new) or self._repointed(old, new)):
            return True
        if self._follows_new_order(before, after):
            return True
        renamed = self._with_renames(before, after)
        for hunk in hunks(renamed, after):
            gone, came = renamed[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end]
            if not self._follows(before, hunk.old_start, gone, came, above):
                return False
        return True

    def _with_renames(self, before: Tokens, after: Tokens) -> list[bytes]:
        renamed = list(before)
        for hunk in hunks(before, after):
            is_replacement = hunk.old_end > hunk.old_start and hunk.new_end > hunk.new_start
            if is_replacement and self.renamed(before[hunk.old_start], after[hunk.new_start]):
                renamed[hunk.old_start] = after[hunk.new_start]
        return renamed

    def was_renamed(self, name: bytes) -> bool:
        return any(self.renamed(name, new) for new in self._edits.successors(name))

    def renamed(self, old: bytes, new: bytes) -> bool:
        """One name for another in a single place is no rename: the old one is gone, or its definition changed."""
        if not (is_name(old) and is_name(new)):
            return False
        for edit in self._edits.of_name(old):
            if old not in edit.retired and not defines(edit.old, old) and not assigns(edit.old, old):
                continue
            if any((old, new) in zip(gone, came, strict=False) for gone, came in replacements(edit.old, edit.new)):
                return True
        return False

    def are_renames(self, old: Sequence[bytes], new: Sequence[bytes]) -> bool:
        """Whether each of the `old` names has become one of the `new`, and there are no others."""
        if not 0 < len(set(old)) == len(set(new)) <= _MAX_RENAMES:
            return False
        return all(any(self.renamed(one, another) for another in new) for one in old)

    def replaced(self, name: bytes, successors: Collection[bytes], times: int = _HABIT) -> bool:
        """Whether the changer has put one of `successors` in place of the name, in that many places."""
        return is_name(name) and any(self._edits.successors(name)[word] >= times for word in successors)

    def dropped(self, definition: bytes, name: bytes) -> bool:
        """Whether the changer took the parameter or field `name` out of the file that defines its owner."""
        return any(name in old and name not in new for old, new in self._words_of_home(definition))

    def gained(self, definition: bytes, name: bytes) -> bool:
        return any(name in new and name not in old for old, new in self._words_of_home(definition))

    def brought(self, words: Sequence[bytes]) -> bool:
        """Whether the changer's own new lines use each of these names, as they do a new type or field."""
        names = {word for word in words if word not in KEYWORDS}
        return all(is_name(name) and self._edits.has_new_use(name) for name in names)

    def _find_words_of_home(self, definition: bytes) -> list[tuple[set[bytes], set[bytes]]]:
        # An expression that starts with plain text is searched for many times faster.
        name = re.escape(b" " + definition)
        after_keyword = b"|".join(rb"(?<=\b%b%b)" % (word, name) for word in sorted(DEFINING_WORDS))
        header = re.compile(rb"%b\b(?:%b)" % (name, after_keyword))
        found = []
        for change in self._edits.files_with(definition):
            if header.search(self._blobs.content(change.base)):
                old, new = self._edits.code(change)
                found.append((word_set(old), word_set(new)))
        return found

    def _follows(self, line: Tokens, position: int, gone: Tokens, came: Tokens, above: Callable[[], bytes]) -> bool:
        """Whether the changer's work explains one replacement of tokens in the line."""
        if not gone and list(came) == [b"await"]:
            return any(self._became_async(name) for name in line[position:] if is_name(name))
        callee = callee_at(line, position)
        if any(_fits(signature, gone, came, above) for signature in self._signatures(callee)):
            return True
        if gone and not came and self._is_dropped_after(line[position - 1], gone):
            return True
        # The changer made this very edit to its own uses of the same name.
        for name in filter(is_name, [callee, *gone, *line[position : position + 1]]):
            for edit in self._edits.of_name(name):
                is_forced = (name == callee and _is_call_of(edit, callee)) or name in edit.retired or _qualifies(came)
                if is_forced and (gone, came) in replacements(edit.old, edit.new):
                    return True
        return False

    def _became_async(self, name: bytes) -> bool:
        return any(b"async" in edit.new and b"async" not in edit.old for edit in self._edits.of_name(name))

    def _signatures(self, callee: bytes) -> list[LineEdit]:
        """The changer's edits to lines that define it."""
        if not is_name(callee):
            return []
        return [edit for edit in self._edits.of_name(callee) if defines(edit.old, callee)]

    def _follows_new_order(self, old: Tokens, new: Tokens) -> bool:
        """Whether a call's arguments have changed places just as the changer's parameters have."""
        if sorted(old) != sorted(new):
            return False
        first = next(index for index, token in enumerate(old) if token != new[index])
        callee = callee_at(old, first)
        order = new_order(old, new, callee)
        return bool(order) and any(new_order(edit.old, edit.new, callee) == order for edit in self._signatures(callee))

    def _is_dropped_after(self, name: bytes, member: Tokens) -> bool:
        """Whether the changer has turned `name.member` into `name` in several places, as a new type demands."""
        if not is_name(name) or len(member) != 2 or member[0] != b".":
            return False
        use = [name, *member]
        uses = [edit for edit in self._edits.of_name(name) if has_run(edit.old, use)]
        dropped = [edit for edit in uses if name in edit.new and not has_run(edit.new, use)]
        return len(dropped) >= _HABIT

    def _moved(self, old: bytes, new: bytes) -> bool:
        """The import now names a file to which the changer has brought the module, or what is imported."""
        gone, came = word_set(old) - word_set(new), word_set(new) - word_set(old)
        kept = set(filter(is_name, word_set(old) & word_set(new)))
        for change in min(map(self._edits.in_paths.holding, came), key=len, default=[]):
            in_path = word_set(path_bytes(change.name(self._changer)))
            if not came <= in_path:
                continue
            if gone and gone <= word_set(path_bytes(change.base_path)) - in_path:
                return True
            before, after = map(word_set, self._edits.code(change))
            if (kept - in_path) & (after - before):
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
        for change in self._edits.files_with(old_path)[:MAX_FILES]:
            before, after = self._edits.texts(change)
            if new_path in after and new_path not in before and old_path not in after:
                return True
        return False


def _is_call_of(edit: LineEdit, callee: bytes) -> bool:
    """Another expected value in one assertion says nothing of the next, so only a new or dropped argument counts."""
    return callee in edit.new and edit.old.count(b",") != edit.new.count(b",")


def _qualifies(came: Tokens) -> bool:
    return len(came) > 1 and came[-1] in _PATH_SIGNS and all(t in _PATH_SIGNS or is_name(t) for t in came)


def _fits(signature: LineEdit, gone: Tokens, came: Tokens, above: Callable[[], bytes]) -> bool:
    """Arguments go with their parameters, and a new one is a variable that the caller has, never a value."""
    growth = signature.new.count(b",") - signature.old.count(b",")
    gained = set(signature.new) - set(signature.old)
    if not came:
        return growth < 0 or (growth == 0 and not gained)
    if gone or not gained or growth < came.count(b","):
        return False
    in_scope = set(TOKEN.findall(above()))
    return all(
        token in (b",", b"=", b":", *_PATH_SIGNS)
        or (is_name(token) and token in (gained if following in (b"=", b":") else in_scope))
        for token, following in zip(came, (*came[1:], b""), strict=True)
    )
