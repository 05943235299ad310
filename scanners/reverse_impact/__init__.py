"""One side changed an interface, and the other side's uses of it no longer fit."""

from collections.abc import Iterator, Sequence
from functools import partial

from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import Entry, Finding, Repair, ScanContext, ScanItem, Side, Unchecked, hookimpl
from merge_system.text.diff import word_set

from .affected_uses import SideCheck
from .changed_lines import compare_lines
from .gone_files import check_gone_files
from .gone_names import check_gone_names
from .last_commit import caused_by, commits_behind
from .misfit import StaleUse
from .open_settings import waiting_settings, with_settled_imports
from .patch_series import check_patch_series
from .reach import User, reach
from .strict_files import check_strict_files
from .trees import Trees
from .unused_imports import check_unused_imports


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    trees = Trees(context)
    yield from waiting_settings(trees)
    yield from check_gone_files(trees)
    yield from check_gone_names(trees)
    yield from check_patch_series(trees)
    waiting = sorted(context.undecided.intersection(trees.changed_by_both))
    yield from (Unchecked(path, "waits for an answer") for path in waiting)
    lines = compare_lines(trees)
    users: list[User] = []
    for side in SIDES:
        check = SideCheck(trees, side, lines[side])
        stale, reached = check.run()
        users += reached
        stale = _not_supplied_by(trees, waiting, with_settled_imports(trees, stale))
        if stale:
            yield from _findings(trees, side, stale)
        for path in check.unread:
            yield Unchecked(path, "the file, or one that it uses, is too large or too deep to parse")
    yield from reach(users)
    yield from check_strict_files(trees)
    yield from check_unused_imports(trees)


def _not_supplied_by(trees: Trees, waiting: Sequence[str], stale: Sequence[StaleUse]) -> list[StaleUse]:
    """What seems to be lacking may be in a `waiting` file, which still holds both sides' text."""
    lacking = frozenset(item.name for item in stale if item.is_gone or item.is_new)
    supplied: set[bytes] = set()
    for path in waiting if lacking else ():
        supplied |= trees.constant(_words_among, trees.context.result.get(path), lacking)
    return [item for item in stale if not ((item.is_gone or item.is_new) and item.name in supplied)]


def _words_among(context: ScanContext, entry: Entry | None, names: frozenset[bytes]) -> frozenset[bytes]:
    return names & word_set(context.blobs.content(entry))


def _findings(trees: Trees, side: Side, stale: Sequence[StaleUse]) -> Iterator[Finding]:
    context, changer = trees.context, other(side)
    commits = commits_behind(context, changer, stale)
    renamed = {}
    for path, file in context.changes.items():
        if file.name(side) not in (path, None):
            renamed[file.name(side)] = path
    # A type that lacks a method has one fault, however many interfaces ask for it.
    distinct = {(item.path, item.line, item.name, item.problem): item for item in reversed(stale)}
    for item in reversed(distinct.values()):
        commit = commits[item]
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
            fix=partial(_repair, trees, side, item) if item.may_follow else None,
            related=(item.home, renamed.get(item.home, item.home)),
        )
        yield caused_by(finding, changer, commit) if commit else finding


def _repair(trees: Trees, side: Side, item: StaleUse) -> Repair | None:
    from .repairs import repair_stale_use  # most merges have no stale use

    return repair_stale_use(trees, side, item)
