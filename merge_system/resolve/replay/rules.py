"""Which conflicts a replay of tokens settles, and for which it only recommends."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile
from operator import attrgetter

from merge_system.analysis.reading import read_versions
from merge_system.analysis.tokens import JOINERS, is_word
from merge_system.resolve.replay.alignment import Alignment, is_balanced
from merge_system.resolve.replay.effects import effects_of, interfere, revives_a_name
from merge_system.resolve.replay.gaps import remarks
from merge_system.resolve.replay.lexer import (
    Tokens,
    bracket_partners,
    code_of,
    enclosing_bracket,
    keys_of,
    line_around,
    read_tokens,
)
from merge_system.resolve.replay.renames import Replacement, occurrences, plain_replacements, replacement_in
from merge_system.resolve.replay.splice import Edit, distinct_edits, splice
from merge_system.resolve.resolution import Fix
from merge_system.syntax.comment_styles import NEVER, WHOLE_LINES, CommentStyle
from merge_system.syntax.comments import comment_style, is_directive
from merge_system.syntax.language import Language
from merge_system.syntax.languages import language_of
from merge_system.syntax.usage import jumps_in, may_be_captured
from merge_system.text.diff import similarity, tokens
from merge_system.text.draft import Region
from merge_system.text.long_strings import long_strings

_MAX_BYTES = 100_000
_MAX_EDITS = 300
_SAME_ADDITION = 0.7
_PLAIN_TEXT = CommentStyle((NEVER,), NEVER)
_CONJUNCTIONS = frozenset((b"&&", b"and"))
_LOOSER_THAN_AND = frozenset((b"||", b"or", b"??"))
_OPERATORS = JOINERS | frozenset(b"+ - * / % | & ^ ? ?? . ! not == != === !== < > <= >=".split())
# These make an item variadic or optional, so that no plain one may follow.
_ENDS_THE_LIST = frozenset(b"... .. ? = *".split())
_DECLARING = frozenset(b"= async await const export function let var".split())
_SEPARATORS = frozenset(b"{ } [ ] , ;".split())
# Each check of a passage parses its file again.
_MAX_BYTES_CHECKED = 20_000_000


class Replay:
    """For the conflicts of one file. `files` are its base, fork and upstream."""

    def __init__(self, path: str, files: Sequence[bytes]) -> None:
        self._path, self._files = path, files
        self._language = language_of(path)
        self._is_prose = self._language is not None and self._language.traits.prose
        self._is_code = _is_code(self._language)
        self._style = _PLAIN_TEXT if self._is_prose else comment_style(path)
        self._found: dict[tuple[bytes, bytes, bytes], Fix | None] = {}
        self._aligned = cache(_aligned)
        self._bytes_checked = 0

    def fix(self, region: Region) -> Fix | None:
        if self._language and self._language.translations:
            return None  # The comments of a catalog's entry say whether its text still holds.
        texts = (region.base, region.fork, region.upstream)
        if texts not in self._found:
            self._found[texts] = self._replay(region) if max(map(len, texts)) <= _MAX_BYTES else None
        found = self._found[texts]
        # What the syntax trees could join and would not settle has edits that may bear on each other.
        if found and found.rule == "replayed" and region.guess is not None:
            return None
        return found

    def cosmetic_fix(self, region: Region) -> Fix | None:
        found = self.fix(region)
        return found if found and found.rule in ("comments", "reformat") else None

    def _read(self, region: Region) -> tuple[CommentStyle, Alignment, Alignment]:
        style = _PLAIN_TEXT if self._is_inside_text(region) else self._style
        texts = (region.base, region.fork, region.upstream)
        if _has_only_crlf(region):
            texts = (_with_lf(region.base), _with_lf(region.fork), _with_lf(region.upstream))
        return style, *self._aligned(style, *texts)

    def _is_inside_text(self, region: Region) -> bool:
        """Whether the passage starts or ends within a long string or comment."""
        # With a grammar, the account tells a string from a comment.
        has_grammar = bool(self._language and self._language.grammar)
        for file, text in zip(self._files[1:], (region.fork, region.upstream), strict=True):
            start = file.find(text) if text else -1
            if start < 0:
                continue
            end = start + len(text)
            for span in _long_texts(self._style, file, has_grammar):
                if span.start < start < span.stop or span.start < end < span.stop:
                    return True
        return False

    def _replay(self, region: Region) -> Fix | None:
        style, fork, upstream = self._read(region)
        if max(len(fork.hunks), len(upstream.hunks)) > _MAX_EDITS and fork.hunks and upstream.hunks:
            return None
        text = splice(style, fork, upstream)
        if text is None:
            return None
        if _has_only_crlf(region):
            text = text.replace(b"\n", b"\r\n")
        ours, theirs, _ = distinct_edits(fork, upstream)
        for side, own, other in ((1, fork, upstream), (2, upstream, fork)):
            is_cosmetic = self._is_cosmetic(region, own, other, side, text)
            if is_cosmetic and self._keeps_comments(own, text, side) and not self._revives_comment(region, side, text):
                return Fix("comments" if _changes_comments(own) else "reformat", text)
        if not region.base.strip():
            return None
        for side, edits, others in ((1, ours, theirs), (2, theirs, ours)):
            if edits and others and self._are_independent(edits, others, side):
                return Fix("replayed", text)
        if any(all(map(_has_its_line, edits)) for edits in (ours, theirs)):
            return Fix("words", text)
        return None

    def _is_cosmetic(self, region: Region, own: Alignment, other: Alignment, side: int, result: bytes) -> bool:
        """Whether the side changed only layout and comments, and the `result` has just the other side's code."""
        if self._style is WHOLE_LINES and self._language is None:
            return False  # In an unknown format, a `#` or a space may mean anything.
        if self._is_inside_text(region) and not self._is_code:
            return False
        # With no reader for the format, what both sides changed as a comment may be none.
        if self._language is None and not other.hunks and _changes_comments(other):
            return False
        if own.changes_words or _is_reworded_addition(region):
            return False
        if not self._is_code and (own.hunks or _respells(own)):
            return False
        texts = (region.base, region.fork, region.upstream)
        return self._mean_the_same({side: texts[side], 0: region.base}) and self._mean_the_same(
            {3 - side: texts[3 - side]}, result
        )

    def _mean_the_same(self, passages: dict[int, bytes], *others: bytes) -> bool:
        """Whether the account finds no difference between two texts, in a file that has one of them.

        `passages` are by the index of their file.
        """
        texts = [*passages.values(), *others]
        if texts[0] == texts[1] or not any(map(bytes.strip, texts)):
            return True
        for index, passage in passages.items():
            file = self._files[index]
            if not passage.strip() or passage not in file:
                continue
            self._bytes_checked += len(file)
            if self._bytes_checked > _MAX_BYTES_CHECKED:
                return False
            other = texts[1] if passage == texts[0] else texts[0]
            first, second = read_versions(self._path, (file, file.replace(passage, other, 1)))
            return first.is_like(second)
        # Comments stay where the other side has removed all the code around them.
        return not any(self._style.split(text)[0].strip() for text in texts)

    def _revives_comment(self, region: Region, side: int, result: bytes) -> bool:
        """Whether one that the side reworded is still there, as when the other side put like code above it."""
        texts = (region.base, region.fork if side == 1 else region.upstream, result)
        old, own, merged = ({tuple(remarks(found)) for found in self._style.split(text)[1]} for text in texts)
        return bool((old - own) & merged)

    def _keeps_comments(self, own: Alignment, result: bytes, side: int) -> bool:
        """A new comment may go with the code that the other side removed, unless that code has only moved."""
        other_file = self._files[3 - side]
        kept = set(remarks(b"\n".join(self._style.split(result)[1])))
        for old, new in own.place.items():
            before, token = own.base[old], own.side[new]
            added = set(remarks(token.lead) + remarks(token.tail)) - set(remarks(before.lead) + remarks(before.tail))
            if added <= kept:
                continue
            line = line_around(own.side, new)
            code = code_of(own.side[line.start : line.stop])
            if is_directive(token.lead + token.tail) or other_file.count(code) >= self._files[0].count(code):
                return False
        return True

    def _are_independent(self, edits: Sequence[Edit], others: Sequence[Edit], side: int) -> bool:
        """Whether each of the `edits` means the same in the other side's version of its line."""
        if self._language is None or self._language.traits.script:
            return False
        if _has_moved_words(edits[0].other, others):
            return False
        renames = [edit for edit in edits if self._is_rename(edit, others, side)]
        additions = [edit for edit in edits if edit not in renames]
        for edit in additions:
            is_further_item = _has_its_line(edit) and self._is_further_item(edit, others, side)
            if not (is_further_item or (self._is_code and _is_only_wrapped(edit, others))):
                return False
        new_code, wrappers = (code_of([token for edit in own for token in edit.added]) for own in (additions, others))
        if additions and (any(map(_removes_a_call, others)) or may_be_captured(new_code, wrappers, known=b"")):
            return False
        moves = self._language.traits.moves_values
        own = effects_of(edits[0].own, [edit.hunk for edit in additions], may_change_all=moves)
        theirs = effects_of(others[0].own, [edit.hunk for edit in others], may_change_all=moves)
        if all(map(_adds_branch, others)):
            return not revives_a_name(own, theirs)
        return not interfere(own, theirs)

    def _is_rename(self, edit: Edit, others: Sequence[Edit], side: int) -> bool:
        """A name for the same thing, in code. In a sentence, what is said of one product may be false of another."""
        if self._is_text(edit):
            return False
        found = replacement_in(edit.own, edit.hunk)
        if found is None or any(found.is_used_in(code_of(other.added)) for other in others):
            return False
        return found.is_rename(self._files[0], self._files[side]) and not _names_a_changed_value(edit, others)

    def _is_text(self, edit: Edit) -> bool:
        return not self._is_code or (edit.added or edit.removed)[0].is_in_string

    def _is_further_item(self, edit: Edit, others: Sequence[Edit], side: int) -> bool:
        """Whether it only adds an argument or a condition to a list that the other side has not added to."""
        if edit.removed or self._is_text(edit) or not is_balanced(edit.added):
            return False
        ends = {edit.added[0].key, edit.added[-1].key}
        base = edit.own.base
        opener = enclosing_bracket(base, edit.hunk.old_start)
        if not ends.isdisjoint(_CONJUNCTIONS):
            return self._keeps_condition(edit, others, side)
        if b"," not in ends or opener is None or opener not in edit.other.place:
            return False
        if _count_items(edit.other.side, edit.other.place[opener]) != _count_items(base, opener):
            return False
        before = [other for other in others if opener < other.hunk.old_start <= edit.hunk.old_start]
        if any(not _ENDS_THE_LIST.isdisjoint(keys_of(other.added)) for other in before):
            return False
        if base[opener].key != b"(":
            return True
        return all(self._is_rename(other, [edit], 3 - side) for other in others if _changes_callee(other, opener))

    def _keeps_condition(self, edit: Edit, others: Sequence[Edit], side: int) -> bool:
        """Whether the other side left the sense of the condition that `edit` narrows. Any other word may reverse it."""
        base = edit.own.base
        line = line_around(base, max(edit.hunk.old_start - 1, 0))
        opener = enclosing_bracket(base, edit.hunk.old_start)
        start = min(line.start, line.start if opener is None or base[opener].key != b"(" else opener)
        for other in others:
            keys = keys_of([*other.removed, *other.added])
            if not _LOOSER_THAN_AND.isdisjoint((keys[0], keys[-1])):
                return False
            if other.hunk.old_end <= start or other.hunk.old_start >= line.stop:
                continue
            is_argument = (enclosing_bracket(base, other.hunk.old_start) or 0) > (opener or 0)
            is_further = not other.removed and not _CONJUNCTIONS.isdisjoint((keys[0], keys[-1]))
            is_null_safe = keys == [b"?"] and base[other.hunk.old_start].key == b"."
            is_later_branch = keys[-1] in (b"elif", b"elsif") or keys[-2:] == [b"else", b"if"]
            if is_argument or is_further or is_null_safe or is_later_branch:
                continue
            if not self._is_rename(other, [edit], 3 - side):
                return False
        return True

    def adapted(self, region: Region, guess: bytes) -> Fix | None:
        """The `guess`, in which one side's new code follows the other's renames in the same passage."""
        if self._is_prose or max(len(region.fork), len(region.upstream)) > _MAX_BYTES:
            return None
        _, fork, upstream = self._read(region)
        text = guess
        for side, own, passage in ((1, fork, region.fork), (2, upstream, region.upstream)):
            for found in dict.fromkeys(plain_replacements(own)):
                if not occurrences(found.old, passage) and self._is_habit(found, side):
                    text = found.made_in(text)
        return Fix("adapted", text) if text != guess else None

    def _is_habit(self, found: Replacement, side: int) -> bool:
        files = self._files[0], self._files[side]
        return found.is_repeated(*files) or found.is_rename(*files)


def _aligned(style: CommentStyle, base: bytes, fork: bytes, upstream: bytes) -> tuple[Alignment, Alignment]:
    old = read_tokens(style, base)
    return Alignment(old, read_tokens(style, fork)), Alignment(old, read_tokens(style, upstream))


@lru_cache(maxsize=4)
def _long_texts(style: CommentStyle, file: bytes, has_grammar: bool) -> Sequence[range]:
    """A file is merged again with another base, and its sides stay the same."""
    spans = style.multiline_spans(file)
    return spans if has_grammar else spans + long_strings(file)


def _has_only_crlf(region: Region) -> bool:
    text = region.base + region.fork + region.upstream
    return text.count(b"\r\n") == text.count(b"\n") > 0


def _with_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n")


def _is_code(language: Language | None) -> bool:
    if language is None or not language.grammar or language.data:
        return False
    return not (language.traits.script or language.traits.style_sheet or language.traits.data_elements)


def _is_reworded_addition(region: Region) -> bool:
    """Upstream has probably taken the fork's patch, and a person should see how it differs."""
    return not region.base.strip() and similarity(tokens(region.fork), tokens(region.upstream)) >= _SAME_ADDITION


def _changes_comments(side: Alignment) -> bool:
    return [remarks(token.lead + token.tail) for token in side.base] != [
        remarks(token.lead + token.tail) for token in side.side
    ]


def _has_its_line(edit: Edit) -> bool:
    """Whether the other side still has the line that the edit is in. Brackets and commas can match by chance."""
    if edit.is_whole_lines:
        return True
    base = edit.own.base
    index = (
        edit.hunk.old_start if edit.removed or not base[edit.hunk.old_start].starts_line else edit.hunk.old_start - 1
    )
    words = [place for place in line_around(base, max(index, 0)) if is_word(base[place].key)]
    return 2 * len([place for place in words if place in edit.other.place]) >= len(words)


def _has_moved_words(side: Alignment, edits: Sequence[Edit]) -> bool:
    """Where a side swapped two like lines, their tokens align as if each had been edited."""
    removed: Counter[bytes] = Counter()
    added: Counter[bytes] = Counter()
    for edit in edits:
        before, after = Counter(keys_of(edit.removed)), Counter(keys_of(edit.added))
        removed += before - after
        added += after - before
    in_base = Counter(keys_of(side.base))
    return any(is_word(key) and in_base[key] == 1 for key in removed & added)


def _names_a_changed_value(edit: Edit, others: Sequence[Edit]) -> bool:
    """Whether the name is that of a constant or a key, to which the other side gave another literal value."""
    base = edit.own.base
    line = line_around(base, edit.hunk.old_start)
    if not any(base[index].key in (b"=", b":", b":=") for index in range(edit.hunk.old_end, line.stop)):
        return False
    beside = [other for other in others if other.hunk.old_start in line]
    return any(token.is_in_string or token.key[:1].isdigit() for other in beside for token in other.removed)


def _count_items(tokens: Tokens, opener: int) -> int:
    """Of the list that starts at `opener`, as far as the passage goes."""
    partners = bracket_partners(tokens)
    count, index = 0, opener + 1
    while index < partners.get(opener, len(tokens)):
        if tokens[index].key == b",":
            count += 1
        index = max(index, partners.get(index, index)) + 1
    return count


def _changes_callee(edit: Edit, opener: int) -> bool:
    """Whether it changes what stands between the bracket at `opener` and the start of its operand."""
    base = edit.own.base
    if all(token.key in _DECLARING for token in (*edit.removed, *edit.added)):
        return False
    has_type_arguments = base[opener - 1].key == b">"
    ends = (b"=", b":=", b"=>", b"(", b"return", *(() if has_type_arguments else JOINERS))
    start = max(index for index in range(opener + 1) if base[index].starts_line or base[index - 1].key in ends)
    adds_qualifier = edit.hunk.old_end == start and keys_of(edit.added)[-1:] in ([b"."], [b"::"])
    return adds_qualifier or start < edit.hunk.old_end <= opener


def _removes_a_call(edit: Edit) -> bool:
    """What a removed statement did for its neighbours need not show in their text."""
    if edit.added or not edit.is_whole_lines:
        return False
    return b"(" in keys_of(edit.removed) or bool(jumps_in(code_of(edit.removed)))


def _is_only_wrapped(edit: Edit, others: Sequence[Edit]) -> bool:
    """Whether the edit is within a statement that the other side kept, and only put blocks or branches around."""
    base, place = edit.own.base, edit.other.place
    line = line_around(base, edit.hunk.old_start)
    if edit.is_whole_lines or edit.hunk.old_end > line.stop or jumps_in(code_of([*edit.added, *edit.removed])):
        return False
    if not (_is_within_statement(edit.added) and _is_within_statement(edit.removed)):
        return False
    if not all(index in place for index in line) or place[line[-1]] - place[line.start] != len(line) - 1:
        return False
    # An operator before or after the line binds to its parts. A further attribute of a tag is safe from that.
    if _OPERATORS.isdisjoint(keys_of(edit.added)) and not edit.removed and base[line.start].key == b"<":
        return not any(other.removed for other in others)
    return all(map(_adds_block_or_statement, others))


def _is_within_statement(tokens: Tokens) -> bool:
    """Whether they start a line only inside brackets of their own, or after a comma."""
    if not is_balanced(tokens):
        return False
    starts = [index for index, token in enumerate(tokens) if token.starts_line]
    return all(enclosing_bracket(tokens, index) is not None or tokens[index - 1].key == b"," for index in starts)


def _adds_branch(edit: Edit) -> bool:
    """Such code never runs together with that of the branch before it."""
    start = [key for key in keys_of(edit.added[:2]) if key != b"}"]
    return not edit.removed and start[:1] in ([b"else"], [b"elif"], [b"elsif"])


def _adds_block_or_statement(edit: Edit) -> bool:
    if edit.removed or not _OPERATORS.isdisjoint((edit.added[0].key, edit.added[-1].key)):
        return False
    return edit.is_whole_lines or not {b"{", b"}"}.isdisjoint(keys_of(edit.added))


def _has_special_sign(tokens: Tokens, quote: int) -> bool:
    string = takewhile(attrgetter("is_in_string"), tokens[quote + 1 :])
    return any(token.text.startswith((b"$", b"\\", b"#")) for token in string)


def _respells(side: Alignment) -> bool:
    """Outside code, a space or a quote may have a meaning that the account does not see, as in `& .b` and `&.b`."""
    for old, new in side.place.items():
        token = side.side[new]
        if token.text != side.base[old].text and _has_special_sign(side.side, new):
            return True
        is_beside_bracket = token.key in _SEPARATORS or side.side[new - 1].key in (*_SEPARATORS, b":")
        if bool(side.base[old].lead) != bool(token.lead) and not is_beside_bracket:
            return True
    return False
