"""Removing the second of two equal passages."""

from merge_system.plugin import Repair
from merge_system.syntax.comments import split_comments
from merge_system.syntax.validity import Duplicate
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
    if _code(path, copy) != _code(path, kept) or _nesting(path, copy) != _nesting(path, kept):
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
    # An empty line may be part of a string, and a bare name may take its value from its place, as in an enum.
    if has_own_comment or copy.count(b"\n") != kept.rstrip().count(b"\n") or copy.strip(_SEPARATORS) == name:
        is_certain = False
    return Repair(f"remove the second {excerpt(name)}", {path: repaired}, is_certain)


def remove_second(path: str, content: bytes, duplicate: Duplicate) -> Repair | None:
    """Whatever stands between the two may already use the first."""
    (start, end), second = (_with_attributes(content, span) for span in duplicate.spans)
    # Where a language allows both, the later one may override what stands between them, as in CSS.
    is_certain = duplicate.is_fault or duplicate.noun == "import"
    return remove_copy(path, content, duplicate.name, content[start:end], second, is_certain=is_certain)


def _with_attributes(content: bytes, span: Span) -> Span:
    """Rust's `#[test]` is no part of the item below it."""
    start, end = span
    above = split_lines(content[:start])
    if above and not above[-1].strip():
        above[-2:] = [b"".join(above[-2:])]
    while above and above[-1].lstrip().startswith(b"#["):
        start -= len(above.pop())
    return start + len(content[start:end]) - len(content[start:end].lstrip()), end


def _nesting(path: str, text: bytes) -> list[int]:
    """For each line after the first, how deep it is among them. In Python and YAML that has a meaning."""
    lines = split_comments(path, text)[0].strip(_SEPARATORS).split(b"\n")[1:]
    widths = [len(line) - len(line.lstrip()) for line in lines if line.strip()]
    levels = sorted(set(widths))
    return [levels.index(width) for width in widths]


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
