"""The words in which the account says what became of a change."""

from typing import Literal, NamedTuple

from merge_system.analysis.tokens import Tokens

Status = Literal["kept", "reworded", "new", "overruled", "lost", "damaged"]
Detail = Literal[
    "",
    "operator",
    "sign",
    "order",
    "owner",
    "disabled",
    "overwritten",
    "removal",
    "replaced",
    "lower",
    "moved",
    "elsewhere",
    "carried",
    "left behind",
    "revived",
    "repeated",
]
"""More on a status:

- operator, sign, order, owner: what is damaged. A sign is a `*`, `&` or `?`, which a new type may explain.
- disabled, overwritten: the unit is there, to no effect.
- removal: the change that is not kept is a removal.
- replaced: other words stand in place of the side's.
- lower: a version below the side's stands.
- moved: a removed unit is back because the other side moved it.
- elsewhere: the same, where the other side may well need it in its new place.
- carried: a removed unit is back in another file.
- left behind: the other side has the edited code in another file.
- revived: the text is back though a squashed sync took it out.
- repeated: the new unit is a copy of one beside it.
"""


class Verdict(NamedTuple):
    """`is_shared` means that the fault is in text that the side only inherited.

    `words` are those that the result lacks, and `novel` those that it should not have.
    `lost_signs` and `new_signs` say the same of operators.
    """

    status: Status
    detail: Detail = ""
    is_shared: bool = False
    words: Tokens = ()
    novel: Tokens = ()
    lost_signs: Tokens = ()
    new_signs: Tokens = ()


KEPT = Verdict("kept")


def due(base: int, own: int, other: int) -> tuple[int, int]:
    """The fewest and the most that a merge has of something: what both sides did may be one change, or two."""
    total = max(0, own + other - base)
    if min(own, other) > base:
        return max(own, other), total
    if max(own, other) < base:
        return total, min(own, other)
    return total, total
