"""Patches that took back lines of earlier patches, and that a rebase has lost.

The account of changes compares the old tip with its base, and neither has such a line. If it is back, the account
sees only new text, which at most warns.
"""

from collections.abc import Iterator, Sequence

from merge_system.decide.review import Review
from merge_system.git import history
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import Blobs, Entry, difference, find_entry
from merge_system.history.rebased.find import Rebase
from merge_system.plan.unmarked_syncs import significant_lines
from merge_system.plugin import Finding
from merge_system.text.diff import is_binary
from merge_system.text.display import count


def undone_patches(rebase: Rebase, review: Review) -> Iterator[Finding]:
    """A line counts only if it is in the rebase's own result, and still there at the tip."""
    survey = review.plan.survey
    blobs = survey.blobs
    # Where git's merge of the two tips has the same file, no patch can be missing.
    differing = {path: entry for path, entry in difference(survey.merged, review.result).items() if entry}
    old_names = {}
    for path in differing:
        change = survey.files.get(path)
        old_names[path] = change.fork_path if change and change.fork_path else path
    touches = history.touches(survey.repo, rebase.patches(survey.repo), set(old_names.values()))
    known = {(item.finding.path, item.commit) for item in review.scan.findings if item.finding.severity == "veto"}
    for path, entry in differing.items():
        own_touches = touches.get(old_names[path], [])
        if len(own_touches) < 2:
            continue
        change = survey.files.get(path)
        sides = change.versions if change else (survey.base.get(path), survey.fork.get(path))
        new_lines = lines_of(blobs, entry) & lines_of(blobs, find_entry(survey.repo, rebase.result, path))
        new_lines = new_lines.difference(*(lines_of(blobs, side) for side in sides))
        for patch, lines in _removers(blobs, own_touches, new_lines):
            if (path, patch.oid[:10]) not in known:
                yield _finding(path, blobs.content(entry), patch, lines)


def _removers(blobs: Blobs, touches: Sequence[Touch], lines: frozenset[bytes]) -> Iterator[tuple[Commit, set[bytes]]]:
    """Each patch that was the last to remove some of `lines`, with those."""
    left = set(lines)
    for touch in touches:
        if not left:
            return
        if removed := left & lines_of(blobs, touch.old) - lines_of(blobs, touch.new):
            left -= removed
            yield touch.commit, removed


def lines_of(blobs: Blobs, entry: Entry | None) -> frozenset[bytes]:
    content = blobs.content(entry)
    return frozenset() if is_binary(content) else significant_lines(content)


def _finding(path: str, content: bytes, patch: Commit, lines: set[bytes]) -> Finding:
    places = {}
    for number, line in enumerate(content.split(b"\n"), 1):
        if line.strip() in lines:
            places[number] = line.strip()
    parts = tuple(f"back {line.hex()}" for line in sorted(lines))
    return Finding(
        path,
        f"the rebase brought back {count(len(lines), 'line')} that a patch of the fork's had removed or replaced",
        line=min(places),
        key=" ".join(parts),
        loss="fork",
        cause=f"the fork's {patch.describe()}",
        text=tuple(places.values()),
        is_back=True,
        parts=parts,
        commit=patch.oid[:10],
    )
