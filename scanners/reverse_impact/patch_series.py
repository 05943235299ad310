"""A patch in a quilt series applied on its side, and does not apply to the result."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from merge_system.git.objects import Tree
from merge_system.git.repo import decode
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import Finding, ScanContext, ScanItem, Severity, Side, Unchecked
from merge_system.syntax.comment_styles import SHELL_STYLE
from merge_system.syntax.project_files import folder_of, joined, name_of, outward
from merge_system.syntax.reads import Reads
from merge_system.text.apply_patch import FilePatch, apply_hunks, read_patch

from .trees import Trees

# As `patch` and quilt allow by default. `dpkg-source` allows none.
_FUZZ = 2


class _Patch(NamedTuple):
    """`files` has each diff with the names that it gives its file, after `-p` is applied."""

    path: str
    files: list[tuple[list[str], FilePatch]]


class _Failure(NamedTuple):
    """`line` is the patch's."""

    target: str
    line: int
    problem: str
    needs_fuzz: bool = False


def check_patch_series(trees: Trees) -> Iterator[ScanItem]:
    for path in trees.context.result:
        if path.endswith("series") and name_of(path).rpartition(".")[2] == "series":
            yield from trees.outcomes.of(("patch series", path), partial(_check_series, trees, path))


def _check_series(trees: Trees, path: str) -> list[ScanItem]:
    return list(_Series(trees.context, trees.reads, path).check())


class _Series:
    def __init__(self, context: ScanContext, reads: Reads, path: str) -> None:
        self._context, self._reads, self._path = context, reads, path
        self._patches = self._read(context.result)

    def check(self) -> Iterator[ScanItem]:
        if not self._patches:
            return
        targets = {joined(self._root, name) for patch in self._patches for names, _ in patch.files for name in names}
        inputs = {self._path, *targets, *(patch.path for patch in self._patches)}
        for path in targets:
            self._reads.file(path)
        if waiting := inputs & self._context.undecided:
            yield Unchecked(self._path, f"its patches wait for an answer on {min(waiting)}")
            return
        if any(self._is_as_on(side, inputs) for side in SIDES):
            return
        failures = {path: failure for path, failure in self._apply(self._context.result).items() if failure}
        if not failures:
            return
        on_side = {side: self._apply(getattr(self._context, side)) for side in SIDES}
        for path, failure in failures.items():
            before = {side: outcomes[path] for side, outcomes in on_side.items() if path in outcomes}
            if before and all(_was_better(outcome, failure) for outcome in before.values()):
                yield self._finding(path, failure, next(iter(before)))

    def _is_as_on(self, side: Side, paths: set[str]) -> bool:
        tree = getattr(self._context, side)
        return all(tree.get(path) == self._context.result.get(path) for path in paths)

    def _read(self, tree: Tree) -> list[_Patch]:
        blobs = self._context.blobs
        live, _ = SHELL_STYLE.split(blobs.content(tree.get(self._path)))
        entries = [line.split() for line in decode(live).splitlines() if line.strip()]
        options = {joined(folder_of(self._path), name): " ".join(rest) for name, *rest in entries}
        for path in (self._path, *options):
            self._reads.file(path)
        blobs.prefetch(map(tree.get, options))
        return [_read_patch(path, blobs.content(tree[path]), given) for path, given in options.items() if path in tree]

    @cached_property
    def _root(self) -> str:
        """The folder in which the patches apply: of those around the series, the one that has most of their files."""
        names = {name for patch in self._patches for given, _ in patch.files for name in given}
        known = self._context.fork.keys() | self._context.upstream.keys()
        return max(outward(self._path), key=lambda folder: len({joined(folder, name) for name in names} & known))

    def _apply(self, tree: Tree) -> dict[str, _Failure | None]:
        """How each patch fares, in order. One that follows a failed patch in the same file is left out."""
        patched: dict[str, bytes | None] = {}
        spoilt: set[str] = set()
        outcomes: dict[str, _Failure | None] = {}
        for patch in self._read(tree):
            targets = [self._target(names, tree, patched) for names, _ in patch.files]
            if not spoilt.isdisjoint(targets):
                spoilt.update(targets)
                continue
            self._context.blobs.prefetch(map(tree.get, targets))
            failures = []
            for target, (_, diff) in zip(targets, patch.files, strict=True):
                if target not in patched:
                    patched[target] = self._context.blobs.content(tree[target]) if target in tree else None
                if failure := _apply_diff(diff, target, patched):
                    failures.append(failure)
            spoilt.update(failure.target for failure in failures if not failure.needs_fuzz)
            outcomes[patch.path] = min(failures, key=lambda failure: failure.needs_fuzz, default=None)
        return outcomes

    def _target(self, names: list[str], tree: Tree, patched: dict[str, bytes | None]) -> str:
        """A diff may name its file twice, as `a.c.orig` and `a.c`. The one that exists is meant."""
        paths = [joined(self._root, name) for name in names]
        return next((path for path in paths if path in tree or path in patched), paths[0])

    def _finding(self, path: str, failure: _Failure, side: Side) -> Finding:
        severity: Severity = "veto"
        if failure.needs_fuzz and "debian" not in self._path.split("/"):
            severity = "warning"
        is_theirs = getattr(self._context, other(side)).get(failure.target) != self._context.base.get(failure.target)
        change = f"{SIDE_NAMES[other(side)] if is_theirs else 'the merge'} changed {failure.target}"
        brief = f"{SIDE_NAMES[side]}'s patch {failure.problem}"
        return Finding(
            path,
            f"{brief}; {change}",
            severity,
            failure.line,
            key=f"does not apply to {failure.target}",
            cause=change,
            brief=brief,
            detail=change,
            related=(failure.target, self._path),
        )


def _was_better(before: _Failure | None, now: _Failure) -> bool:
    return before is None or (before.needs_fuzz and not now.needs_fuzz)


def _read_patch(path: str, content: bytes, options: str) -> _Patch:
    given = re.search(r"-p ?(\d{1,3})", options)
    strip = int(given[1]) if given else 1
    files = []
    for diff in read_patch(content):
        names = [decode(name).split("/", strip)[-1] for name in (diff.new_name, diff.old_name) if name]
        if names:
            files.append((names, diff.reversed() if "-R" in options.split() else diff))
    return _Patch(path, files)


def _apply_diff(diff: FilePatch, target: str, patched: dict[str, bytes | None]) -> _Failure | None:
    """Puts the new text in `patched`, where None is a file that does not exist."""
    content, first = patched[target], diff.hunks[0]
    creates = first.start == 0 and all(row.startswith(b"+") for row in first.rows)
    if content is None and not creates:
        return _Failure(target, first.line, "no longer applies: its file is gone")
    if content and diff.old_name is None:
        return _Failure(target, first.line, "no longer applies: it creates a file that exists")
    exact = apply_hunks(content or b"", diff.hunks, fuzz=0)
    if isinstance(exact, bytes):
        patched[target] = exact if diff.new_name else None
        return None
    if isinstance(apply_hunks(content or b"", diff.reversed().hunks, fuzz=0), bytes):
        return _Failure(target, exact.line, "no longer applies: the result has its change already")
    loose = apply_hunks(content or b"", diff.hunks, _FUZZ)
    if not isinstance(loose, bytes):
        return _Failure(target, loose.line, "no longer applies")
    patched[target] = loose
    return _Failure(target, exact.line, "now applies only with fuzz, so refresh it", needs_fuzz=True)
