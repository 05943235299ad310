"""Formats that are read line by line, into the same kind of tree that a grammar gives."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from merge_system.syntax.language import Part, Role, RoleKind

_START = rb"(?:^|(?<=\A\xef\xbb\xbf))(?!\xef\xbb\xbf)[ \t]*+"
_REST = rb"[^\n]*+"


def _role(kind: RoleKind, name: bytes, repeats: bool = False) -> Role:
    name = b" ".join(name.split())
    return Role(kind, name, name, repeats)


def _scan(content: bytes, **kinds: bytes) -> Iterator[tuple[Part, bytes]]:
    """Each part with its text. The first of `kinds` that matches at a line's start wins; the rest is `line`."""
    choices = [b"(?P<%b>%b)" % (kind.encode(), pattern) for kind, pattern in kinds.items()]
    expression = b"%b(?:%b|(?P<line>\\S%b))" % (_START, b"|".join(choices), _REST)
    for found in re.finditer(expression, content, re.MULTILINE):
        kind = found.lastgroup or "line"
        text = found[kind].rstrip()
        yield Part(kind, found.start(kind), found.start(kind) + len(text)), text


def _keyed(parts: Iterator[tuple[Part, bytes]], role: Callable[[bytes], Role | None]) -> list[Part]:
    return [part._replace(role=role(text)) if part.kind != "comment" else part for part, text in parts]


def _nest(parts: list[Part], level: Callable[[Part], int]) -> list[Part]:
    """A part with a level opens a section, which runs to the next part of that level or a lower one."""
    top: list[Part] = []
    open_sections: list[tuple[int, list[Part]]] = []

    def innermost() -> list[Part]:
        return open_sections[-1][1] if open_sections else top

    def close(down_to: int) -> None:
        while open_sections and open_sections[-1][0] >= down_to:
            _, (heading, *body) = open_sections.pop()
            # The comments at a section's end are about the next one.
            trailing: list[Part] = []
            while body and body[-1].kind == "comment":
                trailing.append(body.pop())
            children = [heading._replace(role=None), *body]
            section = Part("section", heading.start, children[-1].end, heading.role, children)
            innermost().extend([section, *reversed(trailing)])

    for part in parts:
        if depth := level(part):
            close(depth)
            open_sections.append((depth, [part]))
        else:
            innermost().append(part)
    close(1)
    return top


def _setting(text: bytes, ignore_case: bool = False) -> Role:
    if text.startswith(b"["):
        return _role("definition", text)
    key = re.split(rb"[=:]", re.sub(rb"^export +(?=\w+=)", b"", text), maxsplit=1)[0]
    return _role("member", key.lower() if ignore_case else key, repeats=key.strip().endswith(b"[]"))


def ini(content: bytes) -> list[Part]:
    # An indented line with no `=` of its own goes on with the value above it.
    value = rb"[^\s\[]%b(?:\n[ \t]+(?![\w.-]+[ \t]*=[^=])\S%b)*" % (_REST, _REST)
    lines = _scan(content, comment=rb"[#;]" + _REST, heading=rb"\[" + _REST, setting=value)
    parts = _keyed(lines, partial(_setting, ignore_case=True))
    return _nest(parts, lambda part: 1 if part.kind == "heading" else 0)


def properties(content: bytes) -> list[Part]:
    return _keyed(_scan(content, comment=rb"[#!]" + _REST, setting=rb"\S(?:\\\r?\n|[^\n])*+"), _setting)


def ignore(content: bytes) -> list[Part]:
    """An exception undoes the patterns above it, so its place matters."""
    parts = _scan(content, comment=b"#" + _REST)
    return _keyed(parts, lambda text: _role("entry" if text.startswith(b"!") else "member", text, repeats=True))


def _requirement(text: bytes) -> Role:
    name = re.match(rb"\w[\w.-]*+(?!\+|:)", text)
    marker = re.search(rb";[^#\\]*", text)
    if not name:
        return _role("member", text, repeats=True)
    return _role("member", re.sub(rb"[._]", b"-", name[0].lower()) + (marker[0] if marker else b""))


def requirements(content: bytes) -> list[Part]:
    return _keyed(_scan(content, comment=b"#" + _REST, requirement=rb"\S(?:\\\r?\n|[^\n])*+"), _requirement)


def go_sum(content: bytes) -> list[Part]:
    return _keyed(_scan(content, comment=b"(?!)"), lambda text: _role("import", b" ".join(text.split()[:2])))


def _directive(text: bytes) -> Role:
    words = text.split()
    if b"=>" in words:
        return _role("member", b" ".join(words[: words.index(b"=>")]))
    if words[0] in (b"exclude", b"retract", b"tool"):
        return _role("member", text, repeats=True)
    name = b" ".join(words[:2] if words[0] in (b"require", b"godebug") else words[:1])
    return _role("member", name.partition(b"=")[0], text.endswith(b"("))


def go_mod(content: bytes) -> list[Part]:
    top: list[Part] = []
    block: list[Part] | None = None
    lines = _scan(content, comment=b"//" + _REST, opening=rb"\w+ *\([ \t\r]*$", closing=rb"\)" + _REST)
    for part in _keyed(lines, _directive):
        if part.kind == "opening":
            block = []
            top.append(part)
        elif part.kind == "closing" and block is not None:
            opening = top.pop()
            children = [opening._replace(kind="(", role=None), *block, part._replace(kind=")", role=None)]
            top.append(Part("block", opening.start, part.end, opening.role, children))
            block = None
        elif block is None:
            top.append(part)
        else:
            block.append(part)
    return [*top, *(block or ())]


def protobuf(content: bytes) -> list[Part]:
    """Fields are told apart by name and by number, so their order has no meaning."""
    stack: list[list[Part]] = [[]]
    for part, text in _scan(
        content,
        comment=rb"//%b|/\*(?s:.*?)(?:\*/|\Z)" % _REST,
        opening=rb"\w[^\n{}=]*\{[ \t\r]*(?://%b)?$" % _REST,
        closing=rb"\}[ \t\r;]*$",
    ):
        if part.kind == "opening":
            role = _role("definition", text.partition(b"{")[0], repeats=text.startswith(b"extend"))
            stack.append([part._replace(kind="(", role=role)])
        elif part.kind == "closing" and len(stack) > 1:
            opening, *body = stack.pop()
            children = [opening._replace(role=None), *body, part._replace(kind=")")]
            kind = "oneof" if content.startswith(b"oneof ", opening.start) else "block"
            stack[-1].append(Part(kind, opening.start, part.end, opening.role, children))
        elif part.kind == "line":
            stack[-1].append(part._replace(role=_protobuf_role(text)))
        else:
            stack[-1].append(part)
    return [part for parts in stack for part in parts]


def _protobuf_role(line: bytes) -> Role | None:
    field = re.search(rb"\b(\w++)\s*=\s*(\d{1,9})\b", line)
    if field and not line.startswith(b"option"):
        name, number = field.groups()
        return Role("member", name, name, number=int(number), unique_number=True)
    return _role("import", line) if line.startswith(b"import") else None


def markdown(content: bytes) -> list[Part]:
    parts = []
    levels = {}
    bullet = rb"[-*+][ \t]"
    for part, text in _scan(
        content,
        fence=rb"(?:```|~~~)(?s:.*?)(?:\n[ \t]*(?:```|~~~)%b|\Z)" % _REST,
        heading=rb"#{1,6}[ \t]%b|[^\s|-]%b\n(?:={3,}|-{3,})[ \t\r]*$" % (_REST, _REST),
        item=rb"%b%b(?:\n[ \t]+\S%b)*|\|%b|\[[^\]\n]+\]:%b" % (bullet, *[_REST] * 4),
        paragraph=rb"\S%b(?:\n(?![ \t]*(?:%b|[#|]|```))[ \t]*\S%b)*" % (_REST, bullet, _REST),
    ):
        role = None
        if part.kind == "heading":
            levels[part.start] = _heading_level(text)
            role = _role("definition", text.partition(b"\n")[0].strip(b"#"), repeats=True)
        elif part.kind == "item":
            role = _role("member", text, repeats=True)
        parts.append(part._replace(role=role))
    return _nest(parts, lambda part: levels.get(part.start, 0))


def _heading_level(text: bytes) -> int:
    if text.startswith(b"#"):
        return len(text) - len(text.lstrip(b"#"))
    # It is underlined, with `=` or with `-`.
    return 2 if text.endswith(b"-") else 1


def changelog(content: bytes) -> list[Part]:
    """A release's place among the others has meaning; the headings and entries under it may be in any order."""

    def ordered(part: Part) -> Part:
        role = part.role
        if role and part.kind == "section" and re.search(rb"\d\.\d|\d{4}-\d\d", role.name):
            role = role._replace(kind="entry")
        return part._replace(role=role, children=[ordered(child) for child in part.children])

    return [ordered(part) for part in markdown(content)]
