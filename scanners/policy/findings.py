"""The form that every finding of the policy has."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from merge_system.plugin import Finding, Severity, Unchecked


class Rule(NamedTuple):
    """`name` is its key in the config. Its findings are shown as one cause, and one tag waives them all."""

    name: str
    demand: str
    number: int = 0

    def broken(
        self,
        path: str,
        effect: str,
        key: str = "",
        line: int | None = None,
        severity: Severity = "veto",
        *,
        related: tuple[str, ...] = (),
    ) -> Finding:
        """`effect` says what the merge does, and `related` has the paths that it names.

        The finding has no `loss`, so that no answer covers it; and no `fix`, because a patch could quote a secret.
        """
        tag = f"policy:{self.name}"
        numbered_tag = f"{tag}:{self.number}" if self.number else tag
        cause = f"{self.demand} ({numbered_tag})"
        return Finding(
            path,
            f"{effect}; {cause}",
            severity,
            line,
            f"{self.name} {key}",
            cause=cause,
            tags=(tag, numbered_tag),
            brief=effect,
            related=tuple(name for name in related if name != path),
        )


def unreadable(path: str, name: str, *, blocks: bool = True) -> Unchecked:
    return Unchecked(path, f"it is too large to read for {name}, or not in this clone", blocks)


def digest(parts: Iterable[bytes]) -> str:
    """For a key, so that a waiver holds for this text alone, and does not quote it."""
    return hashlib.sha256(b"\n".join(parts)).hexdigest()
