"""Naming the commit behind a finding that is about a whole file."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from merge_system.git.history import Commit
from merge_system.plan.sides import SIDE_NAMES
from merge_system.plugin import Finding, ScanContext, Side


def with_last_commit(context: ScanContext, side: Side, findings: Mapping[str, Finding]) -> Iterator[Finding]:
    """Each finding is under the path whose removal by `side` caused it."""
    history = context.history[side].touches(findings.keys())
    for path, finding in findings.items():
        commits = (touch.commit for touch in history[path] if len(touch.commit.parents) == 1)
        commit = next(commits, None)
        yield caused_by(finding, side, commit) if commit else finding


def caused_by(finding: Finding, side: Side, commit: Commit) -> Finding:
    """In three_way_diff's words, so that all that one commit caused is shown together."""
    return replace(
        finding,
        message=f"{finding.message} (from {commit.oid[:10]} {commit.subject})",
        cause=f"{SIDE_NAMES[side]}'s {commit.describe()}",
        tags=(commit.oid[:10],),
        brief=finding.message,
        commit=commit.oid[:10],
    )
