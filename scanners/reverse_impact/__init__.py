"""One side changed an interface, and the other side's uses of it no longer fit."""

from collections.abc import Iterator, Sequence
from functools import partial

from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.library import Library
from merge_system.git.history import Commit, Touch
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import Finding, Repair, ScanContext, ScanItem, Side, Unchecked, hookimpl
from merge_system.syntax.languages import family_of
from merge_system.text.diff import word_set

from .affected_uses import Edge, SideCheck
from .changed_lines import compare_lines
from .gone_files import check_gone_files
from .gone_names import check_gone_names
from .last_commit import caused_by
from .misfit import StaleUse
from .open_settings import OpenSettings
from .patch_series import check_patch_series
from .reach import reach
from .strict_files import check_strict_files
from .unused_imports import check_unused_imports

_SEARCHED_COMMITS = 30


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    lines = compare_lines(context)
    # The next scan of this merge, of an answer or a patch, reads mostly the same files.
    library: Library = context.memo.setdefault(Library, Library(context.blobs))
    settings = OpenSettings(context, library)
    yield from settings.unchecked()
    yield from check_gone_files(context, settings.tree, library)
    yield from check_gone_names(context)
    yield from check_patch_series(context)
    after = Index(settings.tree, library)
    waiting = sorted(path for path in context.undecided if family_of(path) and context.changes[path].category == "C")
    yield from (Unchecked(path, "waits for an answer") for path in waiting)
    undecided = word_set(b" ".join(context.blobs.content(context.result.get(path)) for path in waiting))
    edges: list[Edge] = []
    indexes = {"result": after} | {side: Index(getattr(context, side), library) for side in SIDES}
    for side in SIDES:
        check = SideCheck(context, side, lines[side], indexes[side], after)
        stale, reached = check.run()
        stale = settings.settled(stale)
        edges += reached
        # What seems to be lacking may be in a file that still holds both sides' text.
        stale = [item for item in stale if not ((item.is_gone or item.is_new) and item.name in undecided)]
        yield from _findings(context, side, check, stale)
        yield from (
            Unchecked(path, "the file, or one that it uses, is too large or too deep to parse") for path in check.unread
        )
    yield from reach(settings.tree, library, edges)
    yield from check_strict_files(context, indexes)
    yield from check_unused_imports(context, indexes["result"])


def _findings(context: ScanContext, side: Side, check: SideCheck, stale: Sequence[StaleUse]) -> Iterator[Finding]:
    changer = other(side)
    history = context.history[changer].touches({item.home for item in stale})
    touches = {path: made[:_SEARCHED_COMMITS] for path, made in history.items()}
    context.blobs.prefetch(entry for made in touches.values() for _, old, new in made for entry in (old, new))
    renamed = {}
    for path, file in context.changes.items():
        if file.name(side) not in (path, None):
            renamed[file.name(side)] = path
    # A type that lacks a method has one fault, however many interfaces ask for it.
    distinct = {(item.path, item.line, item.name, item.problem): item for item in reversed(stale)}
    for item in reversed(distinct.values()):
        commit = _blame(context, touches[item.home], item)
        where = f"in {item.home} (now {renamed[item.home]})" if item.home in renamed else f"in {item.home}"
        home = context.changes.get(renamed.get(item.home, item.home))
        who = SIDE_NAMES[changer] if home and home.changed_by(changer) else "the merge"
        change = f"{who} changed {where}: {item.change}" if item.is_about_home else item.change
        brief = f"{SIDE_NAMES[side]}'s line {item.problem}"
        message = f"{brief}; {change}"
        key = f"{item.name.decode(errors='replace')} {item.problem}"
        finding = Finding(
            item.path,
            message,
            item.severity,
            item.line,
            key,
            cause=change,
            brief=brief,
            detail=change,
            fault=change,
            fix=partial(_repair, context, side, check, item) if item.may_follow else None,
            related=(item.home, renamed.get(item.home, item.home)),
        )
        yield caused_by(finding, changer, commit) if commit else finding


def _repair(context: ScanContext, side: Side, check: SideCheck, item: StaleUse) -> Repair | None:
    from .repairs import repair_stale_use  # most merges have no stale use

    return repair_stale_use(context, side, check, item)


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
