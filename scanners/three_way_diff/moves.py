"""Lines that one side removed and the other only moved. git takes the move for an addition, and so they come back."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from merge_system.plugin import KEYWORDS, matches, word_set

from .accounting import Line, Loss, terms, words_are_back
from .adaptations import IMPORT


def may_come_back(base: bytes, fork: bytes, upstream: bytes, result: bytes) -> bool:
    """A quick test, which nearly every clean merge fails."""
    old, ours, theirs, new = (set(map(bytes.strip, text.split(b"\n"))) for text in (base, fork, upstream, result))
    return any(map(word_set, old & new & (ours ^ theirs)))


def moved_back(base: Sequence[Line], side: Sequence[Line], other: Sequence[Line], result: Sequence[Line]) -> list[Loss]:
    """One loss for each run of such lines. Only lines that stand once in the file can be followed."""
    texts = [[line.text for line in lines] for lines in (base, side, other, result)]
    old, own, theirs, new = map(Counter, texts)
    suspects = {text for text in old.keys() - own.keys() if old[text] == theirs[text] == new[text] == 1}
    if suspects:
        suspects -= {texts[0][index] for index in matches(texts[0], texts[2])}
    if not suspects:
        return []
    counts = [Counter(terms(b"\n".join(lines))) for lines in texts]
    back = {text for text in suspects if not IMPORT.match(text) and words_are_back(_names(text), *counts)}
    # If the other side has new uses of the names, it may have a need of its own for the lines.
    needed = word_set(b"\n".join(theirs - old))
    losses = []
    for run in (list(run) for is_back, run in groupby(result, lambda line: line.text in back) if is_back):
        names = {name for line in run for name in _names(line.text)}
        is_plain = names.isdisjoint(needed) or any(not counts[1][name] for name in names - needed)
        losses.append(Loss("moved" if is_plain else "stale", [], run, run[0].number))
    return losses


def _names(text: bytes) -> list[bytes]:
    return sorted(word for word in word_set(text) - KEYWORDS if not word.isdigit())
