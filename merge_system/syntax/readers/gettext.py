"""gettext catalogs. An entry is known by its context and id, and is taken whole, with its flags."""

import re
from collections.abc import Iterator

from merge_system.syntax.language import Part, Role, Stamp
from merge_system.syntax.stamps import higher, upstreams

_REST = rb"[^\r\n]*+"
_NEXT = rb"\r?\n(?:#~ )?"
_STRINGS = rb'%b(?:%b"%b)*+' % (_REST, _NEXT, _REST)
_PART = (
    rb"(?m)^(?:(?P<entry>(?:#(?:,|~?\|)%(rest)b\r?\n){0,50}+(?:#~ )?(?:msgctxt(?P<context>%(strings)b)%(next)b)?"
    rb"msgid (?P<id>%(strings)b)(?:%(next)b(?:msgid_plural|msgstr)%(strings)b)*+)"
    rb"|(?P<comment>#%(rest)b)|(?P<line>[^\r\n]++))" % {b"rest": _REST, b"next": _NEXT, b"strings": _STRINGS}
)
_HEADER_FIELD = rb'(?m)^"(?:(PO(?:T-Creation|-Revision)-Date)|(Last-Translator|X-Generator)): ([^\r\n]*)\\n"\r?$'


def outline(content: bytes) -> list[Part]:
    parts = []
    for found in re.finditer(_PART, content):
        if found["entry"]:
            name = _name(found)
            parts.append(Part("message_string", *found.span(), Role("member", name, name)))
        else:
            parts.append(Part(found.lastgroup or "line", *found.span()))
    return parts


def _name(entry: re.Match[bytes]) -> bytes:
    return _unwrapped(entry["id"] + b" " + entry["context"] if entry["context"] else entry["id"])


def _unwrapped(text: bytes) -> bytes:
    """gettext's tools wrap a text at any place."""
    return re.sub(rb'"%b"' % _NEXT, b"", text)


def stamps(content: bytes) -> Iterator[Stamp]:
    """Each entry's references to the source and its line breaks, and what an editor writes into the header."""
    start = end = -1
    for found in re.finditer(_PART, content):
        if found[0].startswith(b"#:"):
            start = start if start >= 0 else found.start()
            end = content.find(b"\n", found.end()) + 1
        elif found["entry"]:
            name = _name(found)
            if start < 0:
                start = end = found.start()
            if end == found.start():
                yield Stamp(name, start, end, _joined_references)
            if name == b'""':
                yield from _header_stamps(content, found)
            else:
                yield Stamp((name, "text"), *found.span(), upstreams, _unwrapped(found[0]), has_effect=True)
            start = end = -1


def _header_stamps(content: bytes, header: re.Match[bytes]) -> Iterator[Stamp]:
    for field in re.compile(_HEADER_FIELD).finditer(content, *header.span()):
        yield Stamp(field[1] or field[2], *field.span(3), higher if field[1] else upstreams)


def _joined_references(base: bytes, fork: bytes, upstream: bytes) -> bytes:
    """Upstream's, and the fork's references to files that only it names."""
    known = {word.partition(b":")[0] for word in (base + upstream).split()}
    own = [word for word in fork.split() if word != b"#:" and word.partition(b":")[0] not in known]
    if not own:
        return upstream
    return b"%b#: %b%b" % (upstream, b" ".join(own), fork[len(fork.rstrip()) :])
