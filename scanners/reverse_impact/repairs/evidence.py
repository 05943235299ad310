"""The signs that one name took the place of another: equal text, and the uses that the renaming side changed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.scan.account.calls import TOKEN, is_name, replacements
from merge_system.scan.account.side_edits import LineEdit
from merge_system.syntax.comments import split_comments
from merge_system.text.diff import similarity, tokens, word_set

# A body with no other words does nothing of its own, so an equal one shows no kinship.
_STUB_WORDS = word_set(
    b"pass return raise throw new end None null nil true false True False 0 todo unimplemented NotImplementedError"
)
_LITERAL = re.compile(rb""""(?:[^"\\\n]|\\.)+"|'(?:[^'\\\n]|\\.)+'|\b\d\w*""")


class Uses(NamedTuple):
    """What a side did to the lines that had a name, counted by the name that stands there now.

    In the `exact` ones nothing else changed. In the `loose` ones more did, such as an argument or a negation.
    """

    exact: Counter[bytes]
    loose: Counter[bytes]

    def only_follow(self, name: bytes) -> bool:
        return set(self.exact) == {name} and self.exact[name] > self.loose[name]


def changed_uses(edits: Sequence[LineEdit], name: bytes, definition: Definition) -> Uses:
    """The line of the `definition` itself is no use."""
    header = TOKEN.findall(definition.source.lines[definition.line - 1])
    uses = Uses(Counter(), Counter())
    for edit in edits:
        if list(edit.old[: len(header)]) == header:
            continue
        if new := replacement_in(edit.old, edit.new, name):
            uses.exact[new] += 1
            continue
        for gone, came in replacements(edit.old, edit.new):
            if name in gone:
                uses.loose.update(filter(is_name, set(came)))
    return uses


def replacement_in(old: Sequence[bytes], new: Sequence[bytes], name: bytes) -> bytes | None:
    """The name that stands for `name`, if the two runs of tokens differ in nothing else."""
    if len(old) != len(new):
        return None
    differences = {pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]}
    if len(differences) != 1:
        return None
    before, after = differences.pop()
    return after if before == name and is_name(after) else None


def code_of(definition: Definition) -> list[bytes]:
    """Its tokens, without comments."""
    return tokens(split_comments(definition.source.path, text_of(definition.node))[0])


def likeness(old: Definition, new: Definition) -> float:
    """From 0 to 1, whatever the two are called."""
    renamed = [new.name if token == old.name else token for token in code_of(old)]
    return similarity(renamed, code_of(new))


def keeps_literals(old: Definition, new: Definition) -> bool:
    """Two functions of one shape may differ only in these, as one that sets "locked" and one that sets "erased"."""
    was, now = (split_comments(found.source.path, text_of(found.node))[0] for found in (old, new))
    had = word_set(b" ".join(_LITERAL.findall(was)))
    return had - {old.name} <= word_set(now)


def body_of(definition: Definition) -> bytes:
    """Without comments. Empty for a variable, a field or a mere declaration."""
    body = (definition.function or definition.form).part("body")
    return split_comments(definition.source.path, text_of(body))[0]


def does_something(definition: Definition) -> bool:
    return bool(word_set(body_of(definition)) - _STUB_WORDS)


def lines_follow(old: bytes, new: bytes, name: bytes, successor: bytes) -> bool:
    """Whether each line of `old` that has the name is in `new`, as it was or with `successor` for the name."""
    now = [tokens(line) for line in new.split(b"\n")]
    for line in map(tokens, old.split(b"\n")):
        if name not in line or line in now:
            continue
        if all(replacement_in(line, other, name) != successor for other in now):
            return False
    return True
