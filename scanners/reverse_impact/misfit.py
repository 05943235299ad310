"""A line that no longer fits the interface that it was written against."""

from typing import NamedTuple

from merge_system.analysis.symbols.source import Definition
from merge_system.plugin import Severity
from merge_system.text.secrets import excerpt


class Misfit(NamedTuple):
    """`old` is what the line was written against, and `new` what stands in its place.

    `home` is the file that had the name, for where there is no `old`.
    """

    line: int
    name: bytes
    problem: str
    old: Definition | None = None
    new: Definition | None = None
    severity: Severity = "veto"
    home: str = ""


class StaleUse(NamedTuple):
    """A misfit in the file `path` as plain data, which a worker can hand back.

    `marker` is text of the old interface. The commit that removed it from `home` is the cause.
    """

    path: str
    line: int
    name: bytes
    problem: str
    change: str
    home: str
    marker: bytes
    severity: Severity
    is_gone: bool


def as_stale_use(path: str, misfit: Misfit) -> StaleUse:
    return StaleUse(
        path=path,
        line=misfit.line,
        name=misfit.name,
        problem=misfit.problem,
        change=_describe(misfit),
        home=misfit.old.source.path if misfit.old else misfit.home,
        marker=misfit.old.header if misfit.old else misfit.name,
        severity=misfit.severity,
        is_gone=misfit.new is None,
    )


def _describe(misfit: Misfit) -> str:
    old, new = _quoted_header(misfit.old), _quoted_header(misfit.new)
    if new:
        return f"{old} became {new}"
    return f"{old or excerpt(misfit.name)} is gone"


def _quoted_header(definition: Definition | None) -> str:
    if definition is None:
        return ""
    return excerpt(*definition.header.split(b"\n"), width=160).replace(" ⏎ ", " ")
