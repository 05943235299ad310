"""Gradle scripts in Groovy: statements in order, of which dependencies, projects and plain settings commute."""

import re
from functools import partial

from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.language import Part, Role
from merge_system.syntax.readers.brackets import Lexicon, Source, read_outline, runs
from merge_system.syntax.readers.parts import role_of, spanning

_LEXICON = Lexicon(
    rb"//[^\r\n]*+|/\*.*?(?:\*/|\Z)", rb"\"\"\".*?\"\"\"|'''.*?'''|%b|\\." % STRING, signs=b"/\"'\\", marks=b",;"
)
_GOES_ON = (b",", b"=", b"+", b"-", b"*", b"&", b"|", b"?", b":", b".", b"<<", b"\\", b"else")
_CONTINUES = rb"[.?:{]|&&|\|\||(?:else|catch|finally)\b"
_CONTROL = rb"(?:if|for|while|switch|try|synchronized)\b"
_DEPENDENCY = (
    rb"(?P<configuration>\w++)[ (]++(?:[\"'](?P<module>[\w.-]++:[\w.-]++)[:\"']|libs\.(?P<alias>[\w.]++)\)?\Z"
    rb"|project ?\((?:path: *+)?[\"'](?P<project>[^\"']++))"
)
_ASSIGNMENT = rb"(?:def )?(?P<name>[\w.]++)[ \t]*+=(?![=~])[^(){}]*+\Z"
_SETTING = (
    rb"(?P<name>applicationId\w*|namespace|version\w*|\w+Sdk(?:Version)?|\w+(?:Version|Compatibility|Enabled)|group"
    rb"|shrinkResources|debuggable|signingConfig|testInstrumentationRunner) [^(){}]++\Z"
)
_FIELD = rb"(?:buildConfigField|resValue)[ (]++[\"'][^\"']++[\"'], *+[\"'](?P<name>\w++)[\"']"
_TASK = rb"(?:task ++|tasks\.register\([\"'])(?P<name>\w++)"


def outline(content: bytes) -> list[Part]:
    return read_outline(_LEXICON, content, lambda source, tokens: _statements(source, b"", tokens))


def _statements(source: Source, owner: bytes, tokens: list[Part]) -> list[Part]:
    """`owner` is the first word of the statement whose block they are in."""
    return [_statement(source, owner, run) for run in runs(tokens, partial(_ends_statement, source))]


def _ends_statement(source: Source, last: Part, following: Part) -> bool:
    if last.kind == ";":
        return True
    if not source.has_line_break(last, following) or source.content.endswith(_GOES_ON, last.start, last.end):
        return False
    if re.compile(_CONTINUES).match(source.content, following.start):
        return False
    # The body of `if (a)` may stand on the next line without braces.
    line_start = source.content.rfind(b"\n", 0, last.start) + 1
    is_condition = re.search(rb"\b(?:if|for|while)\s*\Z", source.content[line_start : last.start])
    return not (last.kind == "parentheses" and is_condition)


def _statement(source: Source, owner: bytes, run: list[Part]) -> Part:
    if run[0].kind == "comment":
        return run[0]
    text, first = source.text(run[0], run[-1]), source.text(run[0])
    children = []
    for token in run:
        if token.kind == "braces":
            children.append(source.opened(token, "block", partial(_statements, source, first)))
        elif first == b"include" and not owner and token.kind == "word" and token is not run[0]:
            children.append(token._replace(role=role_of("element", source.text(token))))
        else:
            children.append(token)
    if first == b"include" and not owner:
        return spanning("append_statement", children, role_of("member", first, key=text))
    role = _role(owner, text)
    if role is None and run[-1].kind == "braces" and len(run) > 1 and not re.match(_CONTROL, text):
        return spanning("block_definition", children, role_of("entry", source.text(run[0], run[-2])))
    return spanning("call_statement", children, role)


def _role(owner: bytes, text: bytes) -> Role | None:
    if owner == b"dependencies" and (found := re.match(_DEPENDENCY, text)):
        name = found["module"] or found["alias"] or found["project"]
        return role_of("member", name, key=b"%b %b" % (found["configuration"], name))
    if not owner and text.startswith(b"import "):
        return role_of("import", text)
    for pattern in (_ASSIGNMENT, _SETTING, _FIELD, _TASK):
        if found := re.match(pattern, text):
            # Android's `minSdk` is the newer name of `minSdkVersion`.
            return role_of("member", found["name"], key=found["name"].replace(b"SdkVersion", b"Sdk"))
    return None
