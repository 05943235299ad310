"""Text that a change of layout must not disturb: long strings, and comments that are about one line."""

from merge_system.syntax.comments import is_directive, split_comments
from merge_system.text.diff import tokens
from merge_system.text.display import excerpt
from merge_system.text.long_strings import long_strings


def find_disturbed_text(path: str, inputs: tuple[bytes, bytes, bytes], result: bytes) -> str:
    """Why `result` needs a person's review. Empty if it does not."""
    _, fork, upstream = inputs
    if result in (fork, upstream):
        return ""
    for own, other in ((fork, upstream), (upstream, fork)):
        if text := _shifted_string(path, own, other, result):
            return f"the new indentation would change the text of {excerpt(text)}"
        if comment := _parted_directive(path, own, other, result):
            return f"{excerpt(comment)} may no longer apply to its code, which the other side changed"
    return ""


def _shifted_string(path: str, own: bytes, other: bytes, result: bytes) -> bytes | None:
    """One that only `own` has, and that the result has with other indentation."""
    own_lines, other_lines, lines = (set(text.split(b"\n")) for text in (own, other, result))
    # Most results have each of the side's own lines as it is, and then nothing needs to be searched.
    new = set(map(bytes.strip, own_lines - lines)) - set(map(bytes.strip, other_lines))
    if new.isdisjoint(map(bytes.strip, lines - own_lines)):
        return None
    live = split_comments(path, own)[0]
    for place in long_strings(live):
        text = live[place.start : place.stop]
        if text in result or text not in own:
            continue
        words = _unindented(text)
        if words in _unindented(result) and words not in _unindented(other):
            return text
    return None


def _unindented(text: bytes) -> bytes:
    return b"\n".join(map(bytes.strip, text.split(b"\n")))


def _parted_directive(path: str, own: bytes, other: bytes, result: bytes) -> bytes | None:
    """One that only `own` has, whose code has been replaced in the result, or now goes on over several lines."""
    for comment in sorted(set(split_comments(path, own)[1]) - set(split_comments(path, other)[1])):
        if not is_directive(comment) or own.count(comment) != 1 or comment not in result:
            continue
        before, after = (_subject(path, text, comment) for text in (own, result))
        if before[:1] != after[:1] or not set(before) <= set(after) or _open_brackets(before) != _open_brackets(after):
            return comment
    return None


def _subject(path: str, text: bytes, comment: bytes) -> list[bytes]:
    """The tokens after the comment on its line, else those before it, else those of the next line."""
    above, _, below = text.partition(comment)
    rest, _, following = below.partition(b"\n")
    lines = (rest, above.rpartition(b"\n")[2], following.partition(b"\n")[0])
    return next(filter(None, (tokens(split_comments(path, line)[0]) for line in lines)), [])


def _open_brackets(line: list[bytes]) -> int:
    return line.count(b"(") - line.count(b")")
