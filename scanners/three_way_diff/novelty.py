"""Changes in the result that came from neither side."""

from collections.abc import Iterator

from merge_system.plugin import Finding, ResultFile, ScanContext, count, excerpt, split_comments, word_set

from .copies import carried_lines
from .deltas import plain_lines


def check_novelty(context: ScanContext, file: ResultFile) -> Iterator[Finding]:
    """Lines may be combined and moved, so the test is for words. A rule has no licence to make any."""
    if file.result in (None, *file.change.versions) or file.nature in ("lock", "generated"):
        return
    entries = (*file.change.versions, context.git_base.get(file.path), file.result)
    *inputs, result = (context.blobs.read(entry) or b"" for entry in entries)
    known = {line for text in inputs for line in text.split(b"\n")}
    words = word_set(b"\n".join(set(result.split(b"\n")) - known))
    for text in inputs:
        words -= word_set(text) if len(words) > 20 or any(word in text for word in words) else set()
    if not words or not (words := words - _words_in_conflicts(context)):
        return
    text = result if file.made_by == "rule" else split_comments(file.path, result)[0]
    novel = [(number, line) for number, line in enumerate(text.split(b"\n"), 1) if not words.isdisjoint(word_set(line))]
    if novel and (carried := carried_lines(context, file).came):
        novel = [(number, line) for number, line in novel if not plain_lines([line]) <= carried]
    if novel:
        message = f"{count(len(novel), 'line')} from neither side: {excerpt(*(line for _, line in novel))}"
        yield Finding(
            file.path, message, "veto" if file.made_by == "rule" else "warning", novel[0][0], f"novel {message}"
        )


def _words_in_conflicts(context: ScanContext) -> set[bytes]:
    """Code may have been carried over from any other conflicted file."""
    if _words_in_conflicts not in context.shared:
        entries = {entry for file in context.reworked if file.change.conflicted for entry in file.change.versions[1:]}
        lines = {line for entry in entries for line in (context.blobs.read(entry) or b"").split(b"\n")}
        context.shared[_words_in_conflicts] = word_set(b"\n".join(lines))
    words: set[bytes] = context.shared[_words_in_conflicts]
    return words


def check_removals(context: ScanContext, file: ResultFile) -> Iterator[Finding]:
    """Lines that both sides have, and that the result has in no form."""
    fork, upstream, result = (context.blobs.read(entry) or b"" for entry in (*file.change.versions[1:], file.result))
    gone = set(fork.split(b"\n")).intersection(upstream.split(b"\n")).difference(result.split(b"\n"))
    if not gone or file.nature in ("lock", "generated"):
        return
    base = context.blobs.read(file.change.base) or b""
    words = word_set(result)
    # Each side may have removed another copy of a line that the base repeats.
    removed = [line for line in fork.split(b"\n") if line in gone and word_set(line) - words and base.count(line) == 1]
    if removed:
        yield Finding(
            file.path,
            f"{count(len(removed), 'line')} left out, though both sides have the text: {excerpt(*removed)}",
            "warning",
        )
