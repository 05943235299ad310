"""A line that no longer fits the interface that it was written against."""

from typing import NamedTuple

from merge_system.analysis.symbols.definitions import Definition
from merge_system.plugin import Severity
from merge_system.text.secrets import excerpt


class Misfit(NamedTuple):
    """`old` is what the line was written against, and `new` what stands in its place.

    A `new` without an `old` is a member that a class now demands. With neither, `home` is the file that had the name.
    """

    line: int
    name: bytes
    problem: str
    old: Definition | None = None
    new: Definition | None = None
    severity: Severity = "veto"
    home: str = ""
    change: str = ""
    """What happened, where no definition shows it."""


class StaleUse(NamedTuple):
    """A misfit in the file `path` as plain data, which a worker can hand back.

    `marker` is text of the interface. The commit that removed it from `home`, or added it if it `is_new`, is the cause.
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
    is_new: bool
    is_about_home: bool
    may_follow: bool
    """What it names is gone, and may only have been renamed or moved."""


class Checked(NamedTuple):
    """What the check of one file gave. `reached` has the definitions that it uses, as pairs of a path and a name."""

    stale: list[StaleUse]
    reached: list[tuple[str, bytes]]
    imported_files: list[str]


def as_stale_use(path: str, misfit: Misfit) -> StaleUse:
    changed = misfit.old or misfit.new
    return StaleUse(
        path=path,
        line=misfit.line,
        name=misfit.name,
        problem=misfit.problem,
        change=_describe(misfit),
        home=changed.source.path if changed else misfit.home or path,
        marker=changed.header if changed else misfit.name,
        severity=misfit.severity,
        is_gone=misfit.new is None and not misfit.change,
        is_about_home=not misfit.change or misfit.home == path,
        is_new=misfit.old is None and misfit.new is not None,
        may_follow=misfit.new is None or bool(_parameter_names(misfit.old) - _parameter_names(misfit.new)),
    )


def _parameter_names(function: Definition | None) -> set[bytes]:
    return {parameter.name for parameter in function.parameters or ()} if function else set()


def _describe(misfit: Misfit) -> str:
    old, new = _quoted_header(misfit.old), _quoted_header(misfit.new)
    if misfit.change:
        return misfit.change
    if old and old == new:
        return f"what {old} declares is different"
    if old and new:
        return f"{old} became {new}"
    if misfit.new:
        return f"{new} is new in {excerpt(misfit.new.owner)}" if misfit.new.owner else f"{new} is new"
    return f"{old or excerpt(misfit.name)} is gone"


def _quoted_header(definition: Definition | None) -> str:
    if definition is None:
        return ""
    return excerpt(*definition.header.split(b"\n"), width=160).replace(" ⏎ ", " ")
