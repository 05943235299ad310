"""Makefiles: variables, and rules with their prerequisites and recipes."""

import re

from merge_system.syntax.language import Part, Role
from merge_system.syntax.readers.parts import SOURCE_FILE, role_of, spanning

_REST = rb"(?:[^\\\r\n]++|\\\r?\n|\\)*+"
_DIRECTIVE = rb"(?:if|ifn?eq|ifn?def|else|endif)(?![\w.-])"
_STATEMENT = (
    rb"(?m)^[ \t]*+(?:(?P<comment>#%(rest)b)"
    rb"|(?P<define>(?:(?:export|override) +)?define\b(?s:.*?)(?:^[ \t]*+endef\b|\Z))"
    rb"|(?P<directive>%(directive)b%(rest)b)"
    rb"|(?P<assignment>(?:(?:export|override) +)?(?P<name>[^\s:=#+?!]++)[ \t]*+(?P<operator>[:+?!]{0,3}=)%(rest)b)"
    rb"|(?<!\t)(?P<rule>(?P<head>(?P<targets>[^\s:=#][^:=#\r\n]*+)::?%(rest)b)"
    rb"(?:(?:\r?\n(?:#[^\r\n]*+)?)++\t%(rest)b)*+)"
    rb"|(?P<line>\S%(rest)b))" % {b"rest": _REST, b"directive": _DIRECTIVE}
)
_RECIPE_LINE = rb"(?m)^(?:\t[ \t]*+(?P<command>\S%b)|(?P<comment>#[^\r\n]*+))" % _REST
# Spaces count inside quotes, a comment and the call of a function.
_NO_LIST = rb"""["'#;=|]|\$[({][\w-]+\s|\\[^\r\n]"""
_WORD = rb"[^\s\\]++"


def outline(content: bytes) -> list[Part]:
    parts = []
    depth = 0
    has_default_goal = False
    for found in re.finditer(_STATEMENT, content):
        kind = found.lastgroup or "line"
        part = Part("directive_statement", found.start(kind), found.start(kind) + len(found[kind].rstrip()))
        if kind == "comment":
            part = part._replace(kind="comment")
        elif kind == "assignment":
            part = _assignment(content, found, part)
        elif kind == "rule":
            part = _rule(content, found, has_default_goal)
            has_default_goal = has_default_goal or not found["targets"].startswith((b".", b"%"))
        elif found[kind].startswith(b"if") and kind == "directive":
            depth += 1
        elif found[kind].startswith(b"endif"):
            depth -= 1
        # One name may be set in each branch, a recipe may go on after one, and a last backslash takes in what follows.
        if depth or found[0].startswith(b"\t") or content.endswith(b"\\", 0, part.end):
            part = part._replace(role=None)
        parts.append(part)
    return parts


def _assignment(content: bytes, found: re.Match[bytes], part: Part) -> Part:
    name = found["name"]
    words = _words(content, found.end("operator"), part.end)
    children = []
    if words:
        children = [Part("name", part.start, found.end("operator")), spanning("word_list", words)]
    if found["operator"] == b"+=" and words and all(word.role for word in words):
        role = role_of("member", name, key=content[part.start : part.end])
        return Part("append_statement", part.start, part.end, role, children)
    key = content[part.start : part.end] if found["operator"] == b"+=" else name
    return Part("assignment_statement", part.start, part.end, role_of("member", name, key=key), children)


def _words(content: bytes, start: int, end: int, *, all_commute: bool = False) -> list[Part]:
    """Empty unless the text is a plain list."""
    if re.compile(_NO_LIST).search(content, start, end) or content.endswith(b"\\", start, end):
        return []
    words = []
    for word in re.compile(_WORD).finditer(content, start, end):
        commutes = all_commute or re.fullmatch(SOURCE_FILE, word[0])
        words.append(Part("word", *word.span(), role_of("member", word[0]) if commutes else None))
    return words


def _rule(content: bytes, found: re.Match[bytes], has_default_goal: bool) -> Part:
    targets = found["targets"].strip()
    start, end = found.start("head"), found.start("head") + len(found["head"].rstrip())
    colon = found.end("targets") + 1
    words = _words(content, colon, end, all_commute=targets == b".PHONY")
    if targets == b".PHONY" and words:
        children = [Part("name", start, colon), spanning("word_list", words)]
        return spanning("append_statement", children, role_of("member", targets, key=found["head"]))

    children = [Part("name", start, end)]
    if words:
        if b"$<" in found["rule"]:
            words = [word._replace(role=None) for word in words]  # It means whichever comes first.
        children = [Part("name", start, colon), spanning("word_list", words)]
    recipe = []
    for line in re.compile(_RECIPE_LINE).finditer(content, found.end("head"), found.end()):
        kind = line.lastgroup or "command"
        recipe.append(Part("comment" if kind == "comment" else "command_statement", *line.span(kind)))
    if recipe:
        children.append(spanning("block", recipe))
    return spanning("rule_definition", children, _rule_role(targets, has_default_goal))


def _rule_role(targets: bytes, has_default_goal: bool) -> Role:
    """The first rule is the default goal, and of two patterns that fit a file, the first may win."""
    has_order = not has_default_goal or b"%" in targets or targets.startswith(b".")
    return role_of("entry" if has_order else "member", targets)
