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
    from yaml import CSafeLoader, parse

    # Events only: building nodes would recurse, and constructing them would expand aliases.
    return sum(1 for _ in parse(content, Loader=CSafeLoader))


def toml(content: bytes) -> object:
    from tomllib import loads

    return loads(content.decode("utf-8-sig"))


def xml(content: bytes) -> object:
    from xml.parsers.expat import ParserCreate

    return ParserCreate().Parse(content, True)
