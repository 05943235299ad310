"""Lines of code as runs of text with a class each. The page makes them text nodes, so nothing needs escaping."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby

from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType
from pygments.util import ClassNotFound

from merge_system.text.diff import hunks, split_words

Runs = list[tuple[str, str]]

# Lexing is slow, so of a longer file only what is shown is lexed, without the lines before it.
_WHOLE_FILE_CHARACTERS = 20_000
_MAX_WORD_DIFF_CHARACTERS = 20_000
_MAX_WIDTH = 2000
_CLASSES = {
    Comment.Preproc: "k",
    Comment: "c",
    Keyword: "k",
    String: "s",
    Number: "n",
    **dict.fromkeys((Name.Function, Name.Class, Name.Tag, Name.Decorator, Name.Attribute), "f"),
}


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return lexer


@lru_cache(maxsize=256)
def _class_of(kind: _TokenType) -> str:
    return next((name for parent, name in _CLASSES.items() if kind[: len(parent)] == parent), "")


@lru_cache(maxsize=64)
def _classes(name: str, lines: tuple[str, ...]) -> list[list[str]]:
    """A class for each character of each line."""
    text = "\n".join(lines) + "\n"
    flat: list[str] = []
    for token, piece in _lexer(name).get_tokens(text):
        flat += [_class_of(token)] * len(piece)
    if len(flat) != len(text):
        # The lexer added or dropped characters, so its classes would not line up.
        flat = [""] * len(text)
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    return [flat[start : start + len(line)] for start, line in zip(starts, lines, strict=False)]


class Code:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._name = path.rpartition("/")[2]
        self.lines = lines
        self._cut = tuple(line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]} …" for line in lines)
        self._is_small = sum(map(len, self._cut)) <= _WHOLE_FILE_CHARACTERS

    def runs(self, part: slice, before: Sequence[str] = ()) -> list[Runs]:
        """The words that are not in `before` are marked, where that helps."""
        lines = self._cut[part]
        classes = _classes(self._name, self._cut)[part] if self._is_small else _classes(self._name, lines)
        changed = set(_changed_characters("\n".join(before), "\n".join(lines)))
        found, start = [], 0
        for line, kinds in zip(lines, classes, strict=True):
            marked = {offset for offset in range(len(line)) if start + offset in changed}
            # In a line that is new as a whole, marks say nothing.
            if len(marked) < 0.6 * len(line.strip()):
                kinds = [f"{kind}.w" if offset in marked else kind for offset, kind in enumerate(kinds)]
            letters = groupby(zip(kinds, line, strict=True), lambda pair: pair[0])
            found.append([("".join(letter for _, letter in run), kind) for kind, run in letters])
            start += len(line) + 1
        return found


def _changed_characters(old: str, new: str) -> Iterator[int]:
    if old and len(old) + len(new) <= _MAX_WORD_DIFF_CHARACTERS:
        before, after = (split_words(text.encode()) for text in (old, new))
        starts = list(accumulate((len(word.decode()) for word in after), initial=0))
        for hunk in hunks(before, after):
            yield from range(starts[hunk.new_start], starts[hunk.new_end])
