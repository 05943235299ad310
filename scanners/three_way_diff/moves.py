"""Lines that one side removed and the other only moved. git takes the move for an addition, and so they come back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from merge_system.plugin import KEYWORDS, matches, word_set

from .accounting import LINE_END_COMMENT, Line, Loss, terms, words_are_back
from .adaptations import IMPORT


def may_come_back(base: bytes, fork: bytes, upstream: bytes, result: bytes) -> bool:
    """A quick test, which nearly every clean merge fails."""
    old, ours, theirs, new = (
        set(LINE_END_COMMENT.sub(b"", text).translate(None, b" \t\r,").split(b"\n"))
        for text in (base, fork, upstream, result)
    )
    return any(map(word_set, old & new & (ours ^ theirs)))


def moved_back(versions: Sequence[Sequence[Line]], may_be_meant: Callable[[Line, Line], bool]) -> Iterator[Loss]:
    """One loss for each run of such lines. Only lines that stand once in the file can be followed.

    `versions` are the base, the side, the other side and the result. `may_be_meant` gets a line
    of the base and of the result, and tells whether the other side seems to want it in its new place.
    """
    texts = [[line.text for line in lines] for lines in versions]
    old, own, theirs, new = map(Counter, texts)
    suspects = {text for text in old.keys() - own.keys() if old[text] == theirs[text] == new[text] == 1}
    if suspects:
        suspects -= {texts[0][index] for index in matches(texts[0], texts[2])}
    # In a passage that both sides removed, a common line such as `raise NotImplementedError` did not move.
    for _, passage in groupby(texts[0] if suspects else (), own.__contains__):
        lines = list(passage)
        if sum(text not in theirs and text not in own for text in lines) * 2 >= len(lines):
            suspects.difference_update(lines)
    if not suspects:
        return
    counts = [Counter(terms(b"\n".join(lines))) for lines in texts]
    back = {line.text: line for line in versions[0] if line.text in suspects and words_are_back(_names(line), *counts)}
    # If the other side has new uses of the names, it may have a need of its own for the lines.
    needed = word_set(b"\n".join(theirs - old))

    def is_unsure(line: Line) -> bool | None:
        return bool(IMPORT.match(line.text) or may_be_meant(back[line.text], line)) if line.text in back else None

    for unsure, group in groupby(versions[3], is_unsure):
        if unsure is not None:
            run = list(group)
            names = {name for line in run for name in _names(line)}
            is_plain = names.isdisjoint(needed) or any(not counts[1][name] for name in names - needed)
            yield Loss("moved" if is_plain and not unsure else "elsewhere", [], run, run[0].number)


def _names(line: Line) -> list[bytes]:
    return sorted(word for word in word_set(line.text) - KEYWORDS if not word.isdigit())
