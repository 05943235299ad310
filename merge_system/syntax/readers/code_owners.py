"""CODEOWNERS, in which the last pattern that matches a file gives its owners."""

import re

from merge_system.syntax.language import Part
from merge_system.syntax.readers.parts import role_of, spanning, without_outer_comments

_WORD = rb"(?:\\.|[^\s\\])++"


def outline(content: bytes) -> list[Part]:
    """Each of GitLab's sections, such as `[Docs]`, has patterns of its own."""
    sections: list[list[Part]] = [[]]
    for line in re.finditer(rb"\S[^\r\n]*+", content):
        if line[0].startswith(b"#"):
            sections[-1].append(Part("comment", *line.span()))
        elif line[0].startswith((b"[", b"^[")):
            sections.append([Part("heading", *line.span())])
        else:
            sections[-1].append(_rule(content, line))
    parts = sections[0]
    for section in sections[1:]:
        parts += without_outer_comments(
            "section", section, role_of("entry", content[section[0].start : section[0].end])
        )
    return parts


def _rule(content: bytes, line: re.Match[bytes]) -> Part:
    code = re.split(rb"\s#", line[0])[0]
    words = list(re.compile(_WORD).finditer(content, line.start(), line.start() + len(code)))
    if not words:
        return Part("line", *line.span())
    pattern, *names = words
    children = [Part("pattern", *pattern.span())]
    if names:
        children.append(
            spanning("word_list", [Part("word", *name.span(), role_of("member", name[0])) for name in names])
        )
    if code != line[0]:
        children.append(Part("comment", line.start() + len(code), line.end()))
    return spanning("owners", children, role_of("member", pattern[0]))
