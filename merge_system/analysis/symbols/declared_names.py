"""Which names a text may declare, as far as its lines show without parsing."""

import re
from collections.abc import Iterator

from merge_system.syntax.keywords import KEYWORDS

# C's `struct a *b` only uses `a`.
_KEYWORD = (
    rb"(?!struct \w++ *\*)(?:def|class|func|fn|function|fun|interface|struct|enum(?: class| struct)?+"
    rb"|trait|type|object|record|module|mod|\#define|macro_rules!|protocol)"
)
# Generous: a false hit costs a parse, and a miss hides a fault.
_DECLARED = re.compile(
    rb"\n(?:(?:(?:export|pub|public|const|let|var|val|static|final|internal) +)*+(?:\w++\.)?(\w++) *+(?:=|:[^=])"
    rb"|\t([A-Z]\w*+)(?:\(| ++[=\w*\[])"
    rb"|[ \t]*+(?:(?:[\w@#()]++ ){0,5}?%b[ *]++(?:\([^()\n]*+\) *+|<[^>\n]*+> *+|\w++\.)?(\w+)"
    rb"|(?:export |pub )?(?:const|let|var|val|static) (\w++)[^\n]*(?:=>|function|\($)"
    rb"|(?!(?:return|await|new|if|else|elif|for|while|with|raise|throw|yield|assert|go|defer) )"
    rb"(?:[\w:<>\[\],.?@]++[ *&]++){1,8}(?:\w++::)?(\w++) *+(?:<[^\n(]*>)?\("
    rb"|(\w++)\??(?:<[^\n(]*>)?(?:: *\(|\((?:[ \t\r]*$|[^\n]*\)(?: *[:{]| [\w(*\[])))))" % _KEYWORD,
    re.MULTILINE,
)
# At the top level there is little but declarations, as in `extern int a, b;`, or a name below its result type.
_UNINDENTED = re.compile(rb"\n(?!(?:import|from|use|using|package) |export (?:type )?\{)([\w}][^(=\n]*+[(=]?)")
_DECLARATOR = re.compile(rb"\b(\w++) *+[(,;=\[]")
_ENUM = re.compile(rb"enum\b[^;(){}]*+\{[^{}]*+")


def declared_names(text: bytes) -> set[bytes]:
    text = b"\n" + text
    declarators = set(_DECLARATOR.findall(b"\n".join(_UNINDENTED.findall(text)))) - KEYWORDS
    return declarators | {name for groups in _DECLARED.findall(text) for name in groups if name}


def may_declare(content: bytes, name: bytes) -> bool:
    lines = list(lines_with(content, name, before=200, after=300))
    if name in declared_names(b"\n".join(lines)):
        return True
    if any(line.lstrip().startswith((name + b" =", b"} " + name, b"typedef ", b"using " + name)) for line in lines):
        return True
    return b"enum" in content and any(name in body for body in _ENUM.findall(content))


def lines_with(content: bytes, word: bytes, before: int = 20_000, after: int = 20_000) -> Iterator[bytes]:
    """The lines that have `word`, each cut that far from it. To split all lines would be many times slower."""
    position = content.find(word)
    while word and position >= 0:
        start = content.rfind(b"\n", 0, position) + 1
        end = content.find(b"\n", position)
        if end < 0:
            end = len(content)
        yield content[max(start, position - before) : min(end, position + after)]
        position = content.find(word, end)
