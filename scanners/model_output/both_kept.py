"""Keeping both sides' versions of one thing loses nothing, and is seldom right."""

from collections.abc import Iterator

from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.rivals import Rivals, rival_lines, rival_units
from merge_system.scan.account.lines import shortened
from merge_system.scan.account.live_text import LiveVersions
from merge_system.text.secrets import excerpt

from .faults import Fault


def check_both_kept(path: str, versions: LiveVersions) -> Iterator[Fault]:
    result = versions.result
    texts = (versions.base, versions.fork, versions.upstream, result)
    if result.content in (versions.fork.content, versions.upstream.content):
        return
    found = list(rival_units(path, [shortened(text.content) for text in texts]))
    for first, second in rival_lines([[line.text for line in text.lines] for text in texts]):
        if not IMPORT.match(result.lines[first].text):
            found.append(Rivals(result.lines[first].number, result.lines[second].number))
    for rivals in dict.fromkeys(found):
        ours, theirs = (_first_line(versions, number) for number in (rivals.fork, rivals.upstream))
        line = max(rivals.fork, rivals.upstream)
        if rivals.is_copy:
            yield Fault(line, (ours,), "is there twice; keep it once")
            continue
        problem = (
            f"and {excerpt(theirs)} are the two sides' versions of one thing, so it is done twice or one has no "
            "effect; choose a side, or combine them into one"
        )
        yield Fault(line, (ours, theirs), problem, "choice")


def _first_line(versions: LiveVersions, number: int) -> bytes:
    """A unit may start with a line that is only a bracket."""
    return next((line.text for line in versions.result.lines if line.number >= number), b"")
