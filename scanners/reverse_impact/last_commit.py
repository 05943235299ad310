"""Naming the commit behind a finding. It is kept, so that a later scan need not read the history."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from merge_system.git.history import Commit, Touch
from merge_system.plan.sides import SIDE_NAMES
from merge_system.plugin import Finding, ScanContext, Side
from merge_system.system.memo import kept

from .misfit import StaleUse

_SEARCHED_COMMITS = 30


def with_last_commit(context: ScanContext, side: Side, findings: Mapping[str, Finding]) -> Iterator[Finding]:
    """Each finding is under the path whose removal by `side` caused it."""
    known: dict[tuple[Side, str], Commit | None] = kept(context.memo, "commits that removed files")
    new = [path for path in findings if (side, path) not in known]
    for path, touches in context.history[side].touches(new).items():
        known[side, path] = next((touch.commit for touch in touches if len(touch.commit.parents) == 1), None)
    for path, finding in findings.items():
        commit = known[side, path]
        yield caused_by(finding, side, commit) if commit else finding


def commits_behind(context: ScanContext, side: Side, stale: Sequence[StaleUse]) -> dict[StaleUse, Commit | None]:
    """For each use, the commit in which `side` made it stale."""
    known: dict[object, Commit | None] = kept(context.memo, "commits that changed interfaces")
    keys = {item: (side, item.home, item.marker, item.is_new) for item in stale}
    new = {key: item for item, key in keys.items() if key not in known}
    history = context.history[side].touches({item.home for item in new.values()})
    touches = {path: made[:_SEARCHED_COMMITS] for path, made in history.items()}
    context.blobs.prefetch(entry for made in touches.values() for touch in made for entry in (touch.old, touch.new))
    for key, item in new.items():
        known[key] = _blame(context, touches[item.home], item)
    return {item: known[key] for item, key in keys.items()}


def _blame(context: ScanContext, touches: Sequence[Touch], item: StaleUse) -> Commit | None:
    """The newest of these commits, apart from merges, that made the change or removed the whole file."""
    for commit, old, new in touches:
        if len(commit.parents) != 1:
            continue
        before, after = (context.blobs.content(entry).count(item.marker) for entry in (old, new))
        is_cause = after > before if item.is_new else after < before
        if is_cause or new is None:
            return commit
    return None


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
