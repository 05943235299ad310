"""Removing the second of two equal passages."""

from merge_system.plugin import Repair
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import split_lines, tokens
from merge_system.text.line_edits import LineEdit, removal, with_edits
from merge_system.text.secrets import excerpt

Span = tuple[int, int]
_SEPARATORS = b",; \t\r\n"


def remove_copy(
    path: str, content: bytes, name: bytes, kept: bytes, span: Span, *, is_certain: bool = True
) -> Repair | None:
    """Remove what `content` has at `span`, if it is the same code as `kept`, and has its lines to itself."""
    start, end = span
    copy = content[start:end].rstrip()
    end = start + len(copy)
    if _code(path, copy) != _code(path, kept):
        return None
    lines = split_lines(content)
    first, last = content.count(b"\n", 0, start), content.count(b"\n", 0, end) + 1
    if _code(path, b"".join(lines[first:last])) != _code(path, copy):
        return None
    first = _with_comments_above(path, lines, first)
    edits = [removal(lines, first, last)]
    if _ends_a_list(lines, first, last):
        edits.append(LineEdit(first - 1, first, (b"".join(lines[first - 1].rsplit(b",", 1)),)))
    repaired = with_edits(content, edits)
    # A comment that only this copy had is a change of its own.
    has_own_comment = not all(
        line.strip() in repaired + kept for line in lines[first:last] if line.strip(_SEPARATORS) not in copy
    )
    return Repair(f"remove the second {excerpt(name)}", {path: repaired}, is_certain and not has_own_comment)


def _code(path: str, text: bytes) -> list[bytes]:
    """Its lines without comments, indentation and a last separator. Spaces within a line count, as in a string."""
    live = split_comments(path, text)[0].strip(_SEPARATORS)
    lines = [line.strip() for line in live.split(b"\n")]
    return [line for line in lines if tokens(line)]


def _with_comments_above(path: str, lines: list[bytes], row: int) -> int:
    live = split_comments(path, b"".join(lines))[0].split(b"\n")
    while row > 0 and lines[row - 1].strip() and not live[row - 1].strip():
        row -= 1
    return row


def _ends_a_list(lines: list[bytes], first: int, last: int) -> bool:
    """Whether the copy is a last item without a comma, so that the one before it must lose its own."""
    is_last = last < len(lines) and lines[last].lstrip().startswith((b"}", b"]", b")"))
    follows_comma = first > 0 and lines[first - 1].rstrip().endswith(b",")
    return is_last and follows_comma and not lines[last - 1].rstrip().endswith(b",")
