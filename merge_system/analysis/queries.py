"""Questions on the account that several stages ask."""

from collections.abc import Sequence

from merge_system.analysis.account import take_account
from merge_system.analysis.changes import Change, Side
from merge_system.syntax.comments import split_comments


def unkept_by(side: Side, path: str, versions: Sequence[bytes], *, by_lines: bool = False) -> list[Change]:
    """The side's changes that the result does not keep. `versions` are as for `take_account`."""
    return [change for change in take_account(path, versions, by_lines=by_lines) if change.side == side]


def lacking_in(other: bytes, path: str, base: bytes, changed: bytes) -> list[Change]:
    """The changes from `base` to `changed` that the version `other` does not have.

    `other` is read as a result and not as a side, so a change in another place or order does not count.
    """
    if changed in (base, other):
        return []
    return unkept_by("fork", path, (base, changed, base, other))


def lost_comments(path: str, base: bytes, own: bytes, result: bytes) -> list[bytes]:
    """Those that a side wrote and the result lacks. The account leaves comments out."""
    old, written, standing = (_comments(path, text) for text in (base, own, result))
    known = {*old, *standing}
    return [comment for comment in written if comment not in known]


def _comments(path: str, text: bytes) -> list[bytes]:
    return [comment.strip() for comment in split_comments(path, text)[1]]
