"""What the fork's past syncs lost, and is still missing today."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from merge_system.config import ConfigSource
from merge_system.errors import MergeError
from merge_system.gates.runner import Runner
from merge_system.git import history
from merge_system.git.history import Commit
from merge_system.git.objects import Blobs, Entry, diff_trees, list_tree
from merge_system.git.repo import Repo
from merge_system.parallel import spread
from merge_system.pipeline import Progress, Review, quiet
from merge_system.plan.nature import CONFIG_SUFFIXES, SOURCE_SUFFIXES, path_words
from merge_system.plan.syncs import Sync, find_syncs, guess_upstream
from merge_system.repair.check import Target, checked_repair
from merge_system.scan.host import Reported
from merge_system.text.diff import hunks, is_binary, split_lines
from merge_system.text.draft import Region, merge_lines
from merge_system.text.names import suffix
from merge_system.text.patch import make_patch
from merge_system.verify import commit_subject, verify

# Scanners whose findings an audit can do nothing with are not run.
_SCANNERS = ("three_way_diff", "scar_list")


class Missing(Struct, frozen=True):
    """`patch` applies to today's tree, and is empty where no sound one was found.

    It `is_exact` unless later work has changed the same lines.
    """

    id: str
    path: str
    line: int | None
    message: str
    merge: Commit
    weight: float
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
    # A customisation that was lost, put back and lost again is told once, for the newest sync.
    missing = {item.id: item for found, _ in reversed(results) for item in found}
    unchecked = [(sync.result, error) for sync, (_, error) in zip(syncs, results, strict=False) if error]
    ranked = sorted(missing.values(), key=lambda item: (-item.weight, item.path, item.line or 0))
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


def _telling(content: bytes) -> set[bytes]:
    return {line for line in (b"".join(line.split()).rstrip(b",") for line in content.split(b"\n")) if len(line) > 3}


def _is_mostly_back(lost: set[bytes], absent: set[bytes]) -> bool:
    return len(absent) * 2 <= len(lost)


def _lines_to_restore(region: Region, absent: set[bytes]) -> bytes:
    """The passages that the repair adds in `region`, whole, so that their brackets close."""
    before, after = split_lines(region.base), split_lines(region.upstream)
    there = _telling(region.fork)
    lines = []
    for hunk in hunks(before, after):
        passage = after[hunk.new_start : hunk.new_end]
        if _telling(b"".join(passage)) & absent:
            lines += [line for line in passage if there.isdisjoint(_telling(line))]
    return b"".join(lines)


class _Today:
    def __init__(self, repo: Repo, tip: str, upstream: str) -> None:
        self._repo, self._tip, self._upstream = repo, tip, upstream
        self._tree = list_tree(repo, tip)
        self._blobs = Blobs(repo)

    @cached_property
    def _own_lines(self) -> set[bytes]:
        """Every line that the fork has beyond upstream, in whatever file."""
        base = history.merge_bases(self._repo, self._tip, self._upstream)[0]
        before = list_tree(self._repo, base)
        changed = {path: entry for path, entry in self._tree.items() if entry != before.get(path)}
        self._blobs.prefetch([*changed.values(), *map(before.get, changed)])
        return set().union(
            *(_telling(self._read(entry)) - _telling(self._read(before.get(path))) for path, entry in changed.items())
        )

    def _read(self, entry: Entry | None) -> bytes:
        return self._blobs.read(entry) or b""

    def still_missing(self, review: Review, merge: Commit) -> Iterator[Missing]:
        vetoes = review.scan.vetoes
        losses = [item for item in vetoes if item.finding.loss == "fork" and item.finding.mend]
        scarred = {item.finding.path for item in vetoes if item.scanner == "scar_list"}
        gone = any(item.finding.path not in self._tree for item in losses)
        renames = diff_trees(self._repo, merge.oid, self._tip, renames=True).renames if gone else {}
        for item in losses:
            path = renames.get(item.finding.path, item.finding.path)
            if found := self._missing(review, item, path, merge, item.finding.path in scarred):
                yield found

    def _missing(self, review: Review, item: Reported, path: str, merge: Commit, scarred: bool) -> Missing | None:
        finding = item.finding
        assert finding.mend is not None
        then, now = self._read(review.result.get(finding.path)), self._read(self._tree.get(path))
        mended = finding.mend()
        # With its file deleted since, or by upstream in that sync, a change has nowhere to go back to.
        change = review.plan.survey.files.get(finding.path)
        if (path not in self._tree and (then or (change and change.base))) or is_binary(mended):
            return None
        lost = _telling(mended) - _telling(then)
        absent = lost - _telling(now) - self._own_lines
        if _is_mostly_back(lost, absent):
            return None
        draft = merge_lines(then, now, mended)
        # Where later work has changed the place, the lost lines go in beside it.
        proposal = draft.render(lambda region: _lines_to_restore(region, absent) + region.fork)
        if proposal == now:
            return None

        def findings(content: bytes) -> set[str]:
            return set() if _is_mostly_back(lost, absent - _telling(content)) else {item.id}

        base, own = (self._read(change.base), self._read(change.fork)) if change else (b"", b"")
        restored = checked_repair(Target(path, now, base, own, [now or mended], findings), item.id, proposal)
        is_exact = not draft.regions
        sensitive = path in review.plan.files and review.plan.files[path].sensitive
        weight = 10 * scarred + 5 * sensitive + _weight_of(path) + 2 * is_exact + min(len(absent), 20) / 10
        patch = make_patch(path, now if path in self._tree else None, restored) if restored else b""
        line = finding.line if then == now else None
        return Missing(item.id, path, line, finding.message, merge, weight, patch, is_exact)


def _weight_of(path: str) -> int:
    """Source comes before settings, and what ships before its tests, examples and docs."""
    kind = 3 if suffix(path) in SOURCE_SUFFIXES else 2 if suffix(path) in CONFIG_SUFFIXES else 1
    return kind - 2 * bool(path_words(path) & {"test", "tests", "spec", "specs", "example", "examples", "docs"})
