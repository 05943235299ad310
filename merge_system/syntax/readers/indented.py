"""Templates that nest by indentation: Haml, Slim and Pug."""

import re

from merge_system.syntax.language import Part
from merge_system.syntax.readers.parts import spanning

# A line goes on after a comma or an opening bracket.
_LINE = rb"(?m)^([ \t]*+)(\S(?:[^\r\n]*+(?<=[,({\[])\r?\n)*+[^\r\n]*+(?:\r?\n[ \t]*+[)}\]][^\r\n]*+)*+)"
# What is indented below a filter, a comment or a script is text of another kind.
_VERBATIM = rb":\w|\w+:\s*\Z|[^\n]*\.\s*\Z|-#|/|\|"
_COMMENT = (b"-#", b"//-")
_CODE = rb"-|(?:if|else|unless|each|for|while|case|when|default|mixin|include|extends|block)\b"


def outline(content: bytes) -> list[Part]:
    top: list[Part] = []
    # The lines that are still open, each with its depth and the parts below it.
    unclosed: list[tuple[int, Part, list[Part]]] = []

    def close(depth: int) -> None:
        while unclosed and unclosed[-1][0] >= depth:
            _, head, body = unclosed.pop()
            (unclosed[-1][2] if unclosed else top).append(_element(content, head, body))

    for line in re.finditer(_LINE, content):
        close(len(line[1]))
        unclosed.append((len(line[1]), Part("heading", *line.span(2)), []))
    close(0)
    return top


def _element(content: bytes, head: Part, body: list[Part]) -> Part:
    text = content[head.start : head.end]
    end = body[-1].end if body else head.end
    if text.startswith(_COMMENT):
        return Part("comment", head.start, end)
    if body and re.match(_VERBATIM, text):
        return Part("text_block", head.start, end)
    children = [head, spanning("block", body)] if body else [head]
    return spanning("code_statement" if re.match(_CODE, text) else "element", children)
