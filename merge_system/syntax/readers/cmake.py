"""CMake: commands in order, some of which hold sets of sources or libraries."""

import re
from functools import partial

from merge_system.syntax.language import Part, Role
from merge_system.syntax.readers.brackets import Lexicon, Source, read_outline, runs
from merge_system.syntax.readers.parts import SOURCE_FILE, role_of, spanning, without_outer_comments

_LONG_STRING = rb"(?:\[\[.*?(?:\]\]|\Z)|\[=\[.*?(?:\]=\]|\Z)|\[==\[.*?(?:\]==\]|\Z))"
_LEXICON = Lexicon(
    rb"#%b|#[^\r\n]*+" % _LONG_STRING,
    rb'"(?:[^"\\]|\\.)*+"?|%b|\\.' % _LONG_STRING,
    signs=b'#"[\\',
    marks=b"",
    brackets=b"()",
)
_BLOCKS = (b"if", b"foreach", b"while", b"function", b"macro", b"block")
# The first argument of these names what they declare.
_DECLARING = (b"set", b"option", b"add_subdirectory", b"add_library", b"add_executable")
_WITH_SOURCES = rb"set|list|target_sources|\w*add_\w*(?:library|executable|target|tool|ut|unittest)"
_KEYWORDS = frozenset(
    b"ADDITIONAL_HEADER_DIRS ARGS BYPRODUCTS CACHE COMMAND COMMENT COMPONENTS DEPENDS FILES INTERFACE LIBS "
    b"LINK_COMPONENTS LINK_LIBS OPTIONAL_COMPONENTS PRIVATE PUBLIC SOURCES SRCS WORKING_DIRECTORY".split()
)
_BEFORE_NAMES = frozenset(b"COMPONENTS DEPENDS LIBS LINK_COMPONENTS LINK_LIBS OPTIONAL_COMPONENTS".split())
_BEFORE_COMMANDS = (b"COMMAND", b"ARGS")
_TARGET = rb"(?!(?:debug|optimized|general)\Z)[A-Za-z]\w*(?:(?:::|-)\w+)*"


def outline(content: bytes) -> list[Part]:
    return read_outline(_LEXICON, content, _commands)


def _commands(source: Source, tokens: list[Part]) -> list[Part]:
    """An `if` or the like holds its own commands, and a block for each branch."""
    body: list[Part] = []
    enclosing: list[tuple[list[Part], list[Part]]] = []
    for run in runs(tokens, lambda last, _: last.kind == "parentheses"):
        name = source.text(run[0]).lower()
        if run[-1].kind != "parentheses" or len(run) != 2:
            body.append(run[0] if len(run) == 1 else spanning("text", run))
        elif name in _BLOCKS:
            enclosing.append((body, [spanning("condition", run)]))
            body = []
        elif enclosing and (name in (b"else", b"elseif") or name.removeprefix(b"end") in _BLOCKS):
            outer, branches = enclosing[-1]
            if body:
                branches.append(spanning("block", body))
            branches.append(spanning("condition", run))
            body = []
            if name.startswith(b"end"):
                enclosing.pop()
                body = [*outer, spanning("if_statement", branches)]
        else:
            body.append(_command(source, name, run[0], run[1]))
    return [] if enclosing else body


def _command(source: Source, name: bytes, word: Part, group: Part) -> Part:
    role = None
    if name in _DECLARING and (first := re.match(rb"\(\s*([^\s()#]+)", source.text(group))):
        role = role_of("member", first[1], key=b"%b %b" % (name, first[1]))
    arguments = source.opened(group, "arguments", partial(_arguments, source, name))
    kind = "target_statement" if role and name.startswith(b"add_") else "command_statement"
    return spanning(kind, [word, arguments], role)


def _arguments(source: Source, command: bytes, tokens: list[Part]) -> list[Part]:
    """A keyword such as `PRIVATE` holds the arguments after it."""
    groups: list[list[Part]] = [[]]
    keyword = b""
    is_command_line = False
    for index, token in enumerate(tokens):
        text = source.text(token)
        if index and text in _KEYWORDS:
            keyword = text
            is_command_line = is_command_line or text in _BEFORE_COMMANDS
            groups.append([token._replace(kind="heading")])
        elif index and token.kind == "word" and not is_command_line:
            groups[-1].append(token._replace(role=_argument_role(command, keyword, text)))
        else:
            groups[-1].append(token)
    parts = groups[0]
    for group in groups[1:]:
        parts += without_outer_comments("keyword_list", group, role_of("entry", source.text(group[0])))
    return parts


def _argument_role(command: bytes, keyword: bytes, text: bytes) -> Role | None:
    if re.fullmatch(SOURCE_FILE, text) and re.fullmatch(_WITH_SOURCES, command):
        return role_of("member", text)
    lists_names = keyword in _BEFORE_NAMES or command == b"add_dependencies"
    # CMake orders targets by what they need. A flag or a path is handed to the linker as it stands.
    lists_libraries = command == b"target_link_libraries" or (b"add_" in command and keyword in (b"PUBLIC", b"PRIVATE"))
    if (lists_names or lists_libraries) and re.fullmatch(_TARGET, text):
        return role_of("member", text)
    return None
