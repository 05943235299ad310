"""The real parsers that Python has. Each raises on invalid text, and is imported on first use."""

import warnings


def python(content: bytes) -> object:
    with warnings.catch_warnings(action="ignore"):
        # Compiling also finds a repeated keyword or parameter, which parsing alone lets pass.
        return compile(content, "<merged>", "exec", dont_inherit=True)


def json(content: bytes) -> object:
    from json import loads

    return loads(content)


def yaml(content: bytes) -> object:
    from yaml import AliasEvent, CSafeLoader, DocumentStartEvent, NodeEvent, YAMLError, parse

    # Events only: building nodes would recurse, and constructing them would expand aliases.
    anchors: set[str] = set()
    for event in parse(content, Loader=CSafeLoader):
        if isinstance(event, DocumentStartEvent):
            anchors.clear()
        elif isinstance(event, AliasEvent) and event.anchor not in anchors:
            raise YAMLError(f"undefined alias {event.anchor}")
        elif isinstance(event, NodeEvent) and event.anchor:
            anchors.add(event.anchor)
    return anchors


def toml(content: bytes) -> object:
    from tomllib import loads

    return loads(content.decode("utf-8-sig"))


def xml(content: bytes) -> object:
    from xml.parsers.expat import ParserCreate

    return ParserCreate().Parse(content, True)
