"""Why a lost change need not be restored."""

from typing import Literal, NamedTuple

Fate = Literal["restored", "moved", "rewritten", "adapted", "replaced", "removed", "unneeded", "withdrawn", "declined"]
"""- restored: its file has it again, or had it at some time after the sync.
- moved: another file has it, as it was or in other words.
- rewritten: its file has it in other words.
- adapted: the person who merged wrote other code for it, or took it out on purpose.
- replaced: other code stands in its place, and the fork has long lived with that.
- removed: the code or the file that it was in has gone.
- unneeded: it is a declaration or an import that nothing uses, or a small part of code that has a successor.
- withdrawn: upstream no longer has it either.
- declined: the fork never takes such changes of upstream's.
"""


class Successor(NamedTuple):
    """A fate, and the place in today's tree that shows it, if there is one."""

    fate: Fate
    path: str = ""
    line: int | None = None
