"""Dockerfiles: stages of instructions in order. Only variables, labels, ports and packages commute."""

import re

from merge_system.syntax.language import Part, Role
from merge_system.syntax.readers.parts import role_of, spanning, without_outer_comments

# Comments and blank lines may stand among the lines that a backslash continues.
_CONTINUED = rb"\\[ \t]*+\r?\n(?:[ \t]*+(?:#[^\n]*+|\r)?\n)*+"
_INSTRUCTION = rb"(?m)^[ \t]*+(?:(?P<comment>#[^\r\n]*+)|(?P<code>\S(?:[^\\\r\n]++|%b|\\)*+))" % _CONTINUED
_HEREDOC = rb"""(?<!<)<<-?["']?([A-Za-z_]\w*)"""
_PARSER_DIRECTIVE = rb"#\s*(?:syntax|check)\s*="
_SPACE = rb"(?:[ \t]|\\\r?\n)++"
_INSTALL = (
    rb"(?:\b(?:apt|apt-get|apk|dnf|microdnf|yum|zypper|pip3?)%(space)b(?:-[\w-]++%(space)b)*+(?:install|add)"
    rb"|docker-php-ext-install|install-php-extensions)%(space)b"
    # Only options that take no value: the word after any other is not a package.
    rb"(?:(?:-[yqU]++|--yes|--quiet|--update|--upgrade|--no-[\w-]++|--virtual%(space)b[\w.-]++)%(space)b)*+"
    rb"(?P<packages>%(package)b(?:%(space)b%(package)b)*+)"
    % {b"space": _SPACE, b"package": rb"\w[\w.+:=~*${}-]*+(?![^\s;])"}
)
_VARIABLE = rb"""(\w[\w.-]*+)(?:=(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*+"|'[^']*+')*+)?"""


def outline(content: bytes) -> list[Part]:
    if re.match(rb"(?:#[^\n]*+\n)*?#\s*escape\s*=\s*`", content):
        return []  # Its lines are continued in another way.
    stages: list[list[Part]] = [[]]
    position = 0
    while found := re.compile(_INSTRUCTION).search(content, position):
        part = _instruction(content, found)
        position = max(part.end, found.end())
        if part.kind == "from_statement":
            stages.append([])
        stages[-1].append(part)
    parts = stages[0]
    for stage in stages[1:]:
        name = content[stage[0].start : stage[0].end].split()[-1]
        parts += without_outer_comments("stage_block", stage, role_of("entry", name))
    return parts


def _instruction(content: bytes, found: re.Match[bytes]) -> Part:
    if found["comment"]:
        is_directive = re.match(_PARSER_DIRECTIVE, found["comment"])
        return Part("directive_statement" if is_directive else "comment", *found.span("comment"))
    text = found["code"].rstrip()
    start, end = found.start("code"), found.start("code") + len(text)
    if heredocs := re.findall(_HEREDOC, text):
        for name in heredocs:
            closing = re.compile(rb"\n\t*%b(?=\r?\n|\Z)" % name).search(content, end)
            end = closing.end() if closing else end
        return Part("heredoc", start, end)
    keyword = text.split()[0].upper()
    if keyword == b"FROM":
        return Part("from_statement", start, end)
    if keyword == b"RUN":
        return Part("run_statement", start, end, None, _with_packages(content, start, end))
    if keyword in (b"ARG", b"ENV", b"LABEL"):
        return _variables(content, start, end, keyword)
    return Part("instruction_statement", start, end, role_of("member", text) if keyword == b"EXPOSE" else None)


def _variables(content: bytes, start: int, end: int, keyword: bytes) -> Part:
    keyword_end = start + len(keyword)
    if not re.compile(rb"(?:%b%b)++" % (_SPACE, _VARIABLE)).fullmatch(content, keyword_end, end):
        return Part("instruction_statement", start, end)
    pairs = []
    for found in re.compile(_VARIABLE).finditer(content, keyword_end, end):
        pairs.append(Part("assignment_statement", *found.span(), role_of("member", found[1])))
    role: Role | None = None
    name = re.split(rb"=", content[pairs[0].start : pairs[0].end])[0]
    if len(pairs) == 1:
        role = role_of("member", name, key=b"%b %b" % (keyword, name))
        return Part("assignment_statement", start, end, role)
    if b"=" not in content[pairs[0].start : pairs[0].end]:
        return Part("instruction_statement", start, end)  # The old form, `ENV NAME some value`.
    return spanning("instruction_statement", [Part("name", start, keyword_end), spanning("word_list", pairs)])


def _with_packages(content: bytes, start: int, end: int) -> list[Part]:
    """Each list of packages to install, and the commands around them as they stand. Empty if there is no list."""
    parts: list[Part] = []
    position = start
    for found in re.compile(_INSTALL).finditer(content, start, end):
        packages = []
        for word in re.compile(rb"[^\s\\]++").finditer(content, *found.span("packages")):
            packages.append(Part("word", *word.span(), role_of("member", word[0].partition(b"=")[0].lower())))
        parts += [*_commands(content, position, packages[0].start), spanning("word_list", packages)]
        position = packages[-1].end
    return [*parts, *_commands(content, position, end)] if parts else []


def _commands(content: bytes, start: int, end: int) -> list[Part]:
    """Without the backslashes at its ends, which are layout."""
    text = content[start:end]
    core = text.strip(b" \t\r\n\\")
    offset = start + text.find(core)
    return [Part("shell", offset, offset + len(core))] if core else []
