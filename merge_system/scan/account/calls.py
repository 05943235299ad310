"""Reading a call or a signature from the tokens of one line, in any language."""

from collections.abc import Iterable, Sequence

from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks
from merge_system.text.regexes import lazy_regex

TOKEN = lazy_regex(rb""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[\w\x80-\xff]+|[-+*/<>=!&|:]+|[^\s;]""")
_NAME = lazy_regex(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*\Z")
DEFINING_WORDS = frozenset(b"class def enum fn fun func function interface struct trait type".split())
_MODIFIERS = frozenset(b"int private protected public static void".split())

Tokens = Sequence[bytes]


def is_name(token: bytes) -> bool:
    return bool(_NAME.match(token)) and token not in KEYWORDS


def replacements(old: Tokens, new: Tokens) -> list[tuple[Tokens, Tokens]]:
    return [(old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end]) for hunk in hunks(old, new)]


def callee_at(line: Tokens, position: int) -> bytes:
    """The name before the bracket that is open at `position`."""
    depth = 0
    for index in range(position - 1, 0, -1):
        if line[index] == b")":
            depth += 1
        elif line[index] == b"(":
            depth -= 1
        if depth < 0:
            return line[index - 1]
    return b""


def defines(line: Tokens, name: bytes) -> bool:
    before = line[: line.index(name)] if name in line else ()
    typed = bool(before) and is_name(before[-1])
    return b"=" not in before and (typed or not (DEFINING_WORDS | _MODIFIERS).isdisjoint(before))


def assigns(line: Tokens, name: bytes) -> bool:
    """Whether the line starts by giving the variable a value."""
    start = 1 if line[0] in (b"const", b"let", b"val", b"var") else 0
    return list(line[start : start + 2]) in ([name, b"="], [name, b":="])


def _arguments(line: Tokens, callee: bytes) -> list[Tokens]:
    """Of the first call or definition of `callee`, without a method's `self`."""
    arguments: list[list[bytes]] = [[]]
    depth = 0
    for token in line[line.index(callee) + 2 :] if callee in line else ():
        if token in b"([{":
            depth += 1
        elif token in b")]}":
            depth -= 1
        if depth < 0:
            break
        if token == b"," and depth == 0:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return [argument for argument in arguments if argument and argument[-1] not in (b"self", b"cls")]


def new_order(old: Tokens, new: Tokens, callee: bytes) -> list[int]:
    """For each argument in `new`, its place in `old`. Empty unless they have the same ones."""
    before, after = _arguments(old, callee), _arguments(new, callee)
    if len(before) != len(after) or any(argument not in before for argument in after):
        return []
    return [before.index(argument) for argument in after]


def has_run(line: Tokens, run: Tokens) -> bool:
    return any(list(line[index : index + len(run)]) == list(run) for index in range(len(line)))


def code_above(lines: Iterable[tuple[int, bytes]], number: int) -> bytes:
    """The numbered lines whose names line `number` can see: those before it, but for blocks that have ended."""
    seen: list[bytes] = []
    depth = None
    for _, text in reversed([line for line in lines if line[0] <= number and line[1].strip()]):
        indentation = len(text) - len(text.lstrip())
        # The parameters of a long signature are deeper than its last line.
        in_signature = bool(seen) and text.rstrip().endswith(b",") and seen[-1].strip().startswith(b")")
        if depth is None:
            depth = indentation
        elif in_signature:
            seen.insert(0, text)
        elif indentation < depth:
            depth = indentation
            seen.append(text)
        elif indentation == depth and DEFINING_WORDS.isdisjoint(text.split()[:2]):
            seen.append(text)
    return b"\n".join(seen)
