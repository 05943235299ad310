"""Tables that nest by brackets or by indentation. Each table is a scope, named by the offset at which it starts."""

import re
from collections.abc import Iterator

from merge_system.syntax.keys.collisions import Branches
from merge_system.syntax.language import Key

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_COMMENT = rb"/\*.*?(?:\*/|\Z)|//[^\n]*+"
_NAME = rb"%b|'(?:[^'\\\n]|\\.)*+'|[\w$.][\w$./+-]*+" % _STRING
_SIGN = rb"\s*+(?:/\*[^\n]*?\*/\s*+)?+[:=]"
_BRACKETED = rb"(?s)%b|(?P<name>%b)(?P<sign>%b)?|[{}]|\\." % (_COMMENT, _NAME, _SIGN)
_INDENTED = rb"""(?m)^( *+)((?:- ++)*+)(?:("[^"\n]*+"|'[^'\n]*+'|[^\s#{\[][^\n#]*?) *+:(?=\s|\Z))?([^\n]*+)"""
_TEXT_BLOCK = rb"\s*+(?:[&!]\S++\s++)*+[|>]"
# Go templates, as in Helm charts, and Jinja.
_ACTION = rb"(?s)\{\{-?\s*+/\*.*?(?:\*/\s*+-?\}\}|\Z)|\{\{(.*?)(?:\}\}|\Z)|\{%(.*?)(?:%\}|\Z)"
_OPENING = (b"if", b"with", b"range", b"for", b"define", b"block", b"macro")
_CLOSING = (b"end", b"endif", b"endwith", b"endfor", b"endblock", b"endmacro")


def bracketed(content: bytes) -> Iterator[Key]:
    """JSON and its relatives, and Apple's property lists and `.strings` files."""
    tables = [-1]
    for token in re.finditer(_BRACKETED, content):
        if token["sign"]:
            yield Key("key", token["name"].strip(b"\"'"), token.start(), token.end(), tables[-1])
        elif token[0] == b"{":
            tables.append(token.start())
        elif token[0] == b"}" and len(tables) > 1:
            tables.pop()


def indented(content: bytes) -> Iterator[Key]:
    """Block mappings of YAML, read line by line."""
    tables: list[tuple[int, int]] = []
    text_below: int | None = None
    for line in re.finditer(_INDENTED, content):
        margin, dashes, name, value = line.groups()
        if text_below is not None and (len(margin) > text_below or not line[0].strip()):
            continue
        text_below = None
        if line[0].startswith(b"---"):
            tables.clear()
        if not name and not dashes:
            continue
        column = len(margin) + len(dashes)
        # A dash ends the item before it.
        deepest = len(margin) if dashes else column
        while tables and tables[-1][0] > deepest:
            tables.pop()
        if not tables or tables[-1][0] < column:
            tables.append((column, line.start()))
        if name and name != b"<<":
            yield Key("key", name.strip(b"\"'"), line.start(3), line.end(), tables[-1][1])
        if re.match(_TEXT_BLOCK, value) or _opens_quote(value):
            text_below = column if name else len(margin)


def _opens_quote(value: bytes) -> bool:
    value = value.strip()
    return value[:1] in (b'"', b"'") and value.count(value[:1]) == 1


def yaml_keys(content: bytes) -> Iterator[Key]:
    """What YAML's grammar does not show: anchors, and the keys of a template, which is no YAML yet."""
    is_templated = b"{{" in content or b"{%" in content
    if is_templated and not _is_yaml(content):
        yield from _template_keys(content)
    anchors = re.findall(rb"\s&(\S+)", content)
    if len(set(anchors)) < len(anchors) and _is_yaml(content):
        yield from _anchors(content)


def _is_yaml(content: bytes) -> bool:
    from yaml import CSafeLoader, YAMLError, parse

    try:
        return bool(list(map(type, parse(content, Loader=CSafeLoader))))
    except YAMLError:
        return False


def _anchors(content: bytes) -> Iterator[Key]:
    from yaml import AliasEvent, CSafeLoader, DocumentStartEvent, NodeEvent, parse

    starts = [0, *(found.end() for found in re.finditer(rb"\n", content))]
    document = 0
    for event in parse(content, Loader=CSafeLoader):
        if isinstance(event, DocumentStartEvent):
            document += 1
        elif isinstance(event, NodeEvent) and not isinstance(event, AliasEvent) and event.anchor and event.start_mark:
            start = starts[min(event.start_mark.line, len(starts) - 1)]
            yield Key("anchor", event.anchor.encode(), start, start, document)


def _template_keys(content: bytes) -> Iterator[Key]:
    actions = list(re.finditer(_ACTION, content))
    plain = re.sub(_ACTION, lambda action: b"\0" * len(action[0]), content)
    branches = Branches()
    actions.reverse()
    for key in indented(plain):
        while actions and actions[-1].start() < key.start:
            _follow(actions.pop(), branches)
        # A name that the template computes may be anything.
        if b"\0" not in key.name:
            yield key._replace(conditions=branches.conditions)


def template_definitions(content: bytes) -> Iterator[Key]:
    """Each `define` of a Go template, up to its `end`."""
    opened: list[re.Match[bytes]] = []
    for action in re.finditer(_ACTION, content):
        word = re.match(rb"[-\s]*+(\w*+)", action[1] or b"")
        if word and word[1] in _OPENING:
            opened.append(action)
        elif word and word[1] == b"end" and opened:
            opening = opened.pop()
            if name := re.match(rb'[-\s]*+define\s++"([^"\n]++)"', opening[1]):
                yield Key("template", name[1], opening.start(), action.end())


def _follow(action: re.Match[bytes], branches: Branches) -> None:
    text = (action[1] or action[2] or b"").strip(b"-+ \t\r\n")
    word, condition = re.split(rb"\b(?<=\w)|\Z", text, maxsplit=1)
    if word in _OPENING:
        branches.open(condition)
    elif word in (b"else", b"elif"):
        branches.otherwise(condition.strip().removeprefix(b"if "))
    elif word in _CLOSING:
        branches.close()
