"""What a piece of code names and does, as far as its text shows without types."""

from typing import NamedTuple

from merge_system.syntax.comment_styles import STRING
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.tree import Node
from merge_system.text.diff import word_set
from merge_system.text.regexes import lazy_regex

_STRING = lazy_regex(STRING)
_INTERPOLATION = lazy_regex(rb"\{[^{}]*\}|\$\w+")
_PATH = lazy_regex(rb"(?<![\w.])([A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+)(!?\(|\s*:?=(?!=))?")
_ASSIGNED = lazy_regex(rb"(?<![\w.])(\w++)(?:: [\w<>\[\]]++)? [-+*|:]?= ")
_SEPARATOR = lazy_regex(rb"\??\.|->|::")
_TYPE_NAME = lazy_regex(rb"[A-Z]+[a-z]\w*")
_NOT_VARIABLES = KEYWORDS - {b"err", b"self", b"this"}
# The variables of a loop, of a caught error and of a short function.
_BINDING = lazy_regex(
    rb"\bfor\b([^\n]{0,200}?)(?:\b(?:in|of)\b|[:=])|\bas (\w+)|\b(?:catch|function|func) ?\(([^()\n]*)\)"
    rb"|\(([^()\n]*)\) ?[=-]>|\b(\w++) ?[=-]> |\|([\w, ]+)\|"
)
_FUNCTION_HEAD = lazy_regex(rb"=>|->|\b(?:def|fn|fun|func|function|lambda)\b")
_JUMPS = frozenset(b"break continue defer exit fallthrough goto next raise return throw yield".split())

_CALLS = ("call", "invocation", "new_expression", "creation_expression", "command_substitution", "await")
_FUNCTIONS = ("lambda", "function", "func_literal", "closure", "method_definition")
_STATEMENTS = tuple(
    "statement declaration definition _item clause block body _case _arm _entry type_spec var_spec".split()
)
_BLOCKS = ("module", "program", "source_file", "_unit", "block", "compound_statement", "body", "statements")
_BRANCHES = ("then", "else", "do", "do_group", "begin", "rescue", "ensure", "lambda_literal", "case_item")

Variable = tuple[bytes, ...]
"""A name with its fields: `user.name` is `(b"user", b"name")`."""


class Usage(NamedTuple):
    """Any of the `variables` may be written or moved. `callees` are only read."""

    variables: set[Variable]
    callees: set[Variable]

    @property
    def names(self) -> set[bytes]:
        return {variable[0] for variable in self.variables | self.callees}


def usage_of(code: bytes) -> Usage:
    """`code` has no comments. A method call counts as a use of its receiver."""
    code = _STRING.sub(lambda string: b" ".join(_INTERPOLATION.findall(string[0])), code)
    usage = Usage(set(), set())
    for path, following in _PATH.findall(code):
        parts = tuple(_SEPARATOR.split(path))
        if following.endswith(b"("):
            if len(parts) == 1:
                usage.callees.add(parts)
                continue
            parts, following = parts[:-1], b""
        is_type = len(parts) == 1 and not following and _TYPE_NAME.fullmatch(parts[0])
        if parts[0] not in _NOT_VARIABLES and not is_type:
            usage.variables.add(parts)
    return usage


def assigned_in(code: bytes) -> set[bytes]:
    return set(_ASSIGNED.findall(_STRING.sub(b"", code)))


def jumps_in(code: bytes) -> set[bytes]:
    """The keywords that leave a block or a function."""
    return word_set(_STRING.sub(b"", code)) & _JUMPS


def is_statement(node: Node, parent: Node) -> bool:
    """Whether it is a statement, a declaration or a block of them, and not a part of one."""
    if node.language.data or not node.named or "parameter" in node.kind:
        return False
    if node.kind.endswith(_STATEMENTS) or parent.kind.endswith(_BLOCKS) or parent.kind in _BRANCHES:
        return True
    return node.is_inlined and not node.language.traits.data_elements


def has_call(node: Node) -> bool:
    """Whether evaluating it calls something. The body of a function in it runs only later."""
    pending = [node]
    while pending:
        current = pending.pop()
        if any(word in current.kind for word in _CALLS):
            return True
        if not any(word in current.kind for word in _FUNCTIONS):
            pending += current.children
    return False


def may_be_captured(code: bytes, wrapper: bytes, *, known: bytes) -> bool:
    """Whether a new block around `code` may give its new names another meaning. `known` was there before both."""
    names = word_set(code) - word_set(known)
    bound = word_set(b" ".join(b"".join(found) for found in _BINDING.findall(wrapper)))
    if (names & bound) - KEYWORDS:
        return True
    return not names.isdisjoint((b"await", b"this", b"yield")) and bool(_FUNCTION_HEAD.search(wrapper))
