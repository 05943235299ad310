"""What the fork's past syncs lost, and is still missing today."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from msgspec import Struct

from merge_system.analysis.changes import Change
from merge_system.analysis.queries import unkept_by
from merge_system.config.settings import ConfigSource
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Runner
from merge_system.git import history
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs, diff_trees, list_tree
from merge_system.git.repo import Repo
from merge_system.git.versions import Versions, file_versions
from merge_system.history.verify import commit_subject, verify
from merge_system.plan.syncs import Sync, find_syncs, guess_upstream
from merge_system.scan.fixes.check import Target, checked_repair
from merge_system.scan.importance import importance
from merge_system.scan.runner import Reported
from merge_system.syntax.comments import split_comments
from merge_system.system.parallel import spread
from merge_system.system.progress import Progress, quiet
from merge_system.text.diff import hunks, is_binary, split_lines
from merge_system.text.draft import Region, merge_lines
from merge_system.text.patch import make_patch

# Scanners whose findings an audit can do nothing with are not run.
_SCANNERS = ("three_way_diff", "scar_list")
# A shorter line, such as `return`, is in another file by chance.
_MIN_MOVED = 12


class Missing(Struct, frozen=True):
    """`patch` applies to today's tree, and is empty where no sound one was found.

    It `is_exact` unless later work has changed the same lines.
    """

    id: str
    path: str
    line: int | None
    message: str
    merge: Commit
    importance: int
    patch: bytes
    is_exact: bool


class Audit(Struct, frozen=True):
    tip: str
    upstream: str
    scanned: int
    skipped: int
    missing: Sequence[Missing]
    unchecked: Sequence[tuple[str, str]]


def audit(
    repo: Repo, revision: str, upstream: str | None, limit: int, config: ConfigSource, progress: Progress
) -> Audit:
    tip = repo.commit(revision)
    progress("Looking for past syncs")
    theirs = repo.commit(upstream) if upstream else guess_upstream(repo, tip)
    if theirs is None:
        if history.is_shallow(repo):
            raise MergeError("this shallow clone has no past syncs to look at. Run `git fetch --unshallow`.")
        return Audit(tip, "", 0, 0, (), ())
    syncs = find_syncs(repo, tip, theirs)
    progress(f"Scanning {min(len(syncs), limit)} syncs")
    today = _Today(repo, tip, theirs)
    results = spread(lambda sync: _audit_sync(repo, sync, config, today), syncs[:limit], worthwhile=True)
    # A customisation that was lost, put back and lost again is reported once, for the newest sync.
    missing = {item.id: item for found, _ in reversed(results) for item in found}
    unchecked = [(sync.result, error) for sync, (_, error) in zip(syncs, results, strict=False) if error]
    ranked = sorted(missing.values(), key=lambda item: (-item.importance, item.path, item.line or 0))
    return Audit(tip, theirs, len(results), len(syncs) - len(results), ranked, unchecked)


def _audit_sync(repo: Repo, sync: Sync, config: ConfigSource, today: "_Today") -> tuple[list[Missing], str]:
    merge = history.read_commit(repo, sync.result)
    try:
        subject = commit_subject(repo, merge, sync.fork, sync.upstream)
        review = verify(repo, subject, config, quiet, Runner(quiet, has_gates=False), only=_SCANNERS)
    except MergeError as error:
        return [], str(error)
    failures = [item.reason for _, item in review.scan.unchecked if not item.path]
    return list(today.still_missing(review, merge)), "; ".join(failures)


def _significant_lines(content: bytes) -> set[bytes]:
    """Its lines without white space or a last comma, apart from those that hold only brackets."""
    lines = (b"".join(line.split()).rstrip(b",") for line in content.split(b"\n"))
    return {line for line in lines if line.strip(b"(){}[],;")}


class _Losses:
    """The fork's changes to one file that a sync lost."""

    def __init__(self, path: str, versions: Versions) -> None:
        self._path = path
        self.base, self.fork, _, self.result = versions.contents()
        self._changes = [change for change in unkept_by("fork", path, versions.contents()) if change.kind != "deletion"]
        self._live = split_comments(path, self.fork)[0].split(b"\n")
        self._unkept_in = cache(self._find_unkept)

    @cached_property
    def _base_and_result_lines(self) -> tuple[set[bytes], set[bytes]]:
        base, result = (_significant_lines(split_comments(self._path, text)[0]) for text in (self.base, self.result))
        return base, result

    def _all_lines(self, change: Change) -> set[bytes]:
        return _significant_lines(b"\n".join(self._live[change.lines.start - 1 : change.lines.stop - 1]))

    def lines_of(self, change: Change) -> set[bytes]:
        """The lines to look for: those that the fork wrote and the result lacks; else all that it lacks; else all."""
        lines = self._all_lines(change)
        in_base, in_result = self._base_and_result_lines
        return (lines - in_result - in_base) or (lines - in_result) or lines

    def reported_by(self, findings: Sequence[Reported]) -> list[Change]:
        reported = _significant_lines(b"\n".join(line for item in findings for line in item.finding.text))
        # A common line, such as `else:`, points to a change only if it is in no change's `lines_of`.
        common = reported.difference(*map(self.lines_of, self._changes))
        return [
            change for change in self._changes if reported & self.lines_of(change) or common & self._all_lines(change)
        ]

    def _find_unkept(self, content: bytes) -> list[Change]:
        """What a later `content` lacks. It is judged as if it merged the old fork with the sync's result."""
        changes = unkept_by("fork", self._path, (self.base, self.fork, self.result, content))
        return [change for change in changes if change.kind != "deletion"]

    def is_missing(self, change: Change, content: bytes) -> bool:
        """Whether a later `content` of the file still lacks it. A definition may have come back and been edited."""
        if content == self.result:
            return True
        for later in self._unkept_in(content):
            if change.lines.start not in later.lines:
                continue
            if change.is_definition and not change.standing and later.standing:
                continue
            if later.status in ("lost", "overruled") or later.words or later.detail == "operator":
                return True
        return False


def _fixed_for(then: bytes, fixed: bytes, absent: set[bytes]) -> bytes:
    """Only the passages that have `absent` lines: the rest of the finding is back, perhaps in another file."""
    lines, new = split_lines(then), split_lines(fixed)
    for hunk in reversed(hunks(lines, new)):
        passage = new[hunk.new_start : hunk.new_end]
        if not _significant_lines(b"".join(passage)) or _has_one_of(absent, passage):
            lines[hunk.old_start : hunk.old_end] = passage
    return b"".join(lines)


def _has_one_of(absent: set[bytes], passage: Sequence[bytes]) -> bool:
    """`absent` has lines of code, which a comment may follow in the file."""
    starts = tuple(absent)
    return any(line.startswith(starts) for line in _significant_lines(b"".join(passage)))


def _lines_to_restore(region: Region, absent: set[bytes]) -> bytes:
    """The passages that the repair adds in `region`, whole, so that their brackets close."""
    before, after = split_lines(region.base), split_lines(region.upstream)
    there = _significant_lines(region.fork)
    lines = []
    for hunk in hunks(before, after):
        passage = after[hunk.new_start : hunk.new_end]
        if _has_one_of(absent, passage):
            lines += [line for line in passage if there.isdisjoint(_significant_lines(line))]
    return b"".join(lines)


class _Today:
    def __init__(self, repo: Repo, tip: str, upstream: str) -> None:
        self._repo, self._tip, self._upstream = repo, tip, upstream
        self._tree = list_tree(repo, tip)
        self._blobs = Blobs(repo)

    @cached_property
    def _files_by_line(self) -> dict[bytes, set[str]]:
        """Every line that the fork has beyond upstream, with the files that have it."""
        base = history.merge_bases(self._repo, self._tip, self._upstream)[0]
        before = list_tree(self._repo, base)
        changed = {path: entry for path, entry in self._tree.items() if entry != before.get(path)}
        self._blobs.prefetch([*changed.values(), *map(before.get, changed)])
        files_by_line: dict[bytes, set[str]] = {}
        for path, entry in changed.items():
            inherited = _significant_lines(self._blobs.content(before.get(path)))
            for line in _significant_lines(self._blobs.content(entry)) - inherited:
                files_by_line.setdefault(line, set()).add(path)
        return files_by_line

    def _lives_in_another_file(self, lines: set[bytes], path: str) -> bool:
        """Code is edited on its way, so most of its lines will do."""
        distinctive = [line for line in lines if len(line) >= _MIN_MOVED]
        moved = [line for line in distinctive if self._files_by_line.get(line, set()) - {path}]
        return 2 * len(moved) > len(distinctive)

    def still_missing(self, review: Review, merge: Commit) -> Iterator[Missing]:
        by_file = _losses_by_file(review)
        gone = any(path not in self._tree for path in by_file)
        renames = diff_trees(self._repo, merge.oid, self._tip, renames=True).renames if gone else {}
        for old_path, groups in by_file.items():
            path = renames.get(old_path, old_path)
            change = review.plan.survey.files.get(old_path)
            if change is None:
                continue
            versions = file_versions(self._blobs, change.versions, review.result.get(old_path))
            if path not in self._tree and (versions.result.content or not versions.base.absent):
                # With its file deleted since, or by upstream in that sync, a change has nowhere to go back to.
                continue
            if any(map(is_binary, versions.contents())):
                continue
            losses = _Losses(old_path, versions)
            for group in groups:
                if missing := self._missing(losses, group, path, merge):
                    yield missing

    def _missing(self, losses: _Losses, group: Sequence[Reported], path: str, merge: Commit) -> Missing | None:
        then = losses.result
        now = self._blobs.content(self._tree.get(path))
        changes = [
            change
            for change in losses.reported_by(group)
            if not self._lives_in_another_file(losses.lines_of(change), path) and losses.is_missing(change, now)
        ]
        if not changes:
            return None
        item = next(item for item in group if any(change in changes for change in losses.reported_by([item])))
        finding = item.finding
        assert finding.fix is not None
        absent = set().union(*map(losses.lines_of, changes))
        draft = merge_lines(then, now, _fixed_for(then, finding.fix(), absent))
        # Where later work has changed the place, the lost lines go in beside it.
        proposal = draft.render(lambda region: _lines_to_restore(region, absent) + region.fork)

        def findings(content: bytes) -> set[str]:
            return {item.id} if any(losses.is_missing(change, content) for change in changes) else set()

        target = Target(path, now, losses.base, losses.fork, [now or losses.fork], findings)
        restored = checked_repair(target, {item.id}, proposal)
        patch = make_patch(path, now if path in self._tree else None, restored) if restored else b""
        line = finding.line if then == now else None
        return Missing(item.id, path, line, finding.message, merge, importance(finding), patch, not draft.regions)


def _losses_by_file(review: Review) -> dict[str, list[list[Reported]]]:
    """For each loss of the fork's, the findings that report it, the most important first.

    A scar's finding is about a loss, or a part of one. The two have the same `fix`, by which they are grouped.
    """
    by_fix: dict[object, list[Reported]] = {}
    for item in sorted(review.scan.vetoes, key=lambda item: -importance(item.finding)):
        if item.finding.loss == "fork" and item.finding.fix:
            by_fix.setdefault(item.finding.fix, []).append(item)
    by_file: dict[str, list[list[Reported]]] = {}
    for group in by_fix.values():
        by_file.setdefault(group[0].finding.path, []).append(group)
    return by_file
