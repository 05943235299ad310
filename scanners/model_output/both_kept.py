"""Keeping both sides' versions of one thing loses nothing, and is seldom right."""

from collections.abc import Iterator

from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.rivals import Rivals, rival_lines, rival_units
from merge_system.scan.account.lines import shortened
from merge_system.scan.account.live_text import LiveVersions
from merge_system.text.secrets import excerpt

from .faults import Fault

# Two lines this near to the start of a unit that was told of are the same fault.
_NEAR = 3
_BOTH = (
    "are the two sides' versions of one thing, so it is done twice or one has no effect; "
    "choose a side, or combine them into one"
)


def _rivals(path: str, versions: LiveVersions) -> Iterator[Rivals]:
    result = versions.result
    texts = (versions.base, versions.fork, versions.upstream, result)
    by_units = list(rival_units(path, [shortened(text.content) for text in texts]))
    yield from by_units
    for first, second in rival_lines([[line.text for line in text.lines] for text in texts]):
        ours, theirs = result.lines[first].number, result.lines[second].number
        is_told = any(abs(rivals.fork - ours) <= _NEAR for rivals in by_units)
        if not is_told and not IMPORT.match(result.lines[first].text):
            yield Rivals(ours, theirs)


def check_both_kept(path: str, versions: LiveVersions) -> Iterator[Fault]:
    if versions.result.content in (versions.fork.content, versions.upstream.content):
        return
    for rivals in dict.fromkeys(_rivals(path, versions)):
        ours, theirs = (_first_line(versions, number) for number in (rivals.fork, rivals.upstream))
        line = max(rivals.fork, rivals.upstream)
        if rivals.is_copy:
            yield Fault(line, (ours,), "is there twice; keep it once")
        elif rivals.fork == rivals.upstream:
            yield Fault(line, (ours,), "has both sides' values where the base has one; choose a side", "choice")
        else:
            yield Fault(line, (ours, theirs), f"and {excerpt(theirs)} {_BOTH}", "choice")


def _first_line(versions: LiveVersions, number: int) -> bytes:
    """A unit may start with a line that is only a bracket."""
    return next((line.text for line in versions.result.lines if line.number >= number), b"")
