"""What has happened to a line since it was written or settled."""

from collections.abc import Iterator

from merge_system.git import history, trailers
from merge_system.git.repo import Repo
from merge_system.history.why.facts import Drift
from merge_system.history.why.file_texts import FileTexts
from merge_system.history.why.line_tracking import TrackedLine
from merge_system.history.why.past import Past
from merge_system.text.display import excerpt


def local_drift(then: TrackedLine, since: str, stored: TrackedLine, seen: TrackedLine) -> Iterator[Drift]:
    if then.line != stored.line:
        yield Drift("line", f"the line has changed since {since[:10]}, which left {excerpt(then.line)}")
    elif then.surroundings != stored.surroundings:
        yield Drift("neighbours", f"lines next to it have changed since {since[:10]}")
    if seen.surroundings != stored.surroundings:
        yield Drift("uncommitted", "lines next to it have uncommitted edits")


def undone(past: Past, merge: str) -> Iterator[Drift]:
    def naming(key: str) -> history.Commit | None:
        return next((commit for commit in past.marked if merge in trailers.values(commit.message, key)), None)

    if undo := naming(trailers.UNDO):
        reason = "".join(f" ({text})" for text in trailers.values(undo.message, trailers.REASON))
        again = f", and offered again by {redo.oid[:10]}" if (redo := naming(trailers.REDO)) else ""
        yield Drift("undone", f"the sync {merge[:10]} was undone by {undo.oid[:10]}{reason}{again}")
    elif (run := past.ledger.run_of(merge)) and run.state == "undone":
        yield Drift("undone", f"the ledger says that the sync {merge[:10]} was undone")


def _last_merged(repo: Repo, past: Past) -> str:
    if past.copy:
        return past.copy.squashed or past.copy.base
    if past.syncs and past.syncs[0].result in past.squashes:
        return past.syncs[0].upstream
    return next(iter(history.merge_bases(repo, past.tip, past.upstream)), past.upstream)


def upstream_drift(repo: Repo, past: Past, versions: FileTexts, tracked: TrackedLine) -> Iterator[Drift]:
    """What upstream has done at this place that the fork has not merged yet."""
    last_merged = _last_merged(repo, past)
    if last_merged == past.upstream:
        return
    versions.load([last_merged, past.upstream])
    before, now = versions.text(last_merged, like=past.tip), versions.text(past.upstream, like=last_merged)
    if before == now or not versions.can_read([last_merged, past.upstream]):
        return
    if shared := tracked.find_in(before):
        if shared.find_in(now):
            return
        if edited := shared.edited_in(now):
            yield Drift("upstream_changed", f"upstream has since changed it to {excerpt(edited.line)}")
        elif shared.rivals_in(now):
            yield Drift("upstream_changed", "upstream has since replaced it")
        else:
            what = "it" if versions.oid(past.upstream) else "the file"
            yield Drift("upstream_removed", f"upstream has since removed {what}")
    elif tracked.find_in(now):
        yield Drift("upstream_adopted", "upstream now has the same line")
    elif tracked.is_contested(before, now):
        yield Drift("upstream_changed", "upstream has since changed this place, so the next sync may conflict here")
