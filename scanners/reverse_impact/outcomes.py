"""The outcomes of checks that read several files, kept for later results in which those files are the same.

The sides of a merge never change, so a key names only the check and its arguments. What the check reads of the result
is recorded while it runs. That includes whether a file is undecided.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypeVar

from merge_system.git.objects import Entry, Tree, difference
from merge_system.plugin import ScanContext
from merge_system.syntax.reads import Reads, Record, Search, marks_of_new_or_gone
from merge_system.system.memo import kept
from merge_system.system.parallel import spread

Item = TypeVar("Item")
Value = TypeVar("Value")
_Table = dict[Hashable, tuple[Any, Record]]

# A review goes back and forth between two results, and a repair is tried on a third.
_KEPT_RESULTS = 3


class _State(NamedTuple):
    """One result. `edits` lead to it from git's own."""

    edits: frozenset[tuple[str, Entry | None]]
    undecided: frozenset[str]


class Outcomes:
    """Those of one scan. A check must tell `reads` of all that it reads of the result, and give plain data."""

    def __init__(self, context: ScanContext, reads: Reads) -> None:
        self._reads = reads
        by_git = _gits_result(context)
        state = _State(frozenset(difference(by_git, context.result).items()), context.undecided)
        tables: dict[_State, _Table] = kept(context.memo, "impact outcomes")
        self._table = tables.pop(state, {})
        self._earlier = [(tables[earlier], _Changes(context, by_git, earlier, state)) for earlier in reversed(tables)]
        tables[state] = self._table
        while len(tables) > _KEPT_RESULTS:
            del tables[next(iter(tables))]

    def of(self, key: Hashable, check: Callable[[], Value]) -> Value:
        if not self._is_known(key):
            self._table[key] = self._reads.recorded(check)
        value: Value = self._table[key][0]
        return value

    def of_each(
        self, keys: Mapping[Item, Hashable], check: Callable[[Item], Value], prepare: Callable[[Sequence[Item]], None]
    ) -> dict[Item, Value]:
        """`prepare` is given the items that need a check."""
        new = [item for item, key in keys.items() if not self._is_known(key)]
        prepare(new)
        outcomes = spread(partial(_recorded, self._reads, check), new)
        for item, outcome in zip(new, outcomes, strict=True):
            self._table[keys[item]] = outcome
        return {item: self._table[key][0] for item, key in keys.items()}

    def _is_known(self, key: Hashable) -> bool:
        """Takes over the outcome for an earlier result, if that still holds."""
        if key in self._table:
            return True
        for table, changes in self._earlier:
            if key in table and not changes.may_affect(table[key][1]):
                self._table[key] = table[key]
                return True
        return False


def _recorded(reads: Reads, check: Callable[[Item], Value], item: Item) -> tuple[Value, Record]:
    return reads.recorded(partial(check, item))


def _gits_result(context: ScanContext) -> Tree:
    tree = dict(context.fork)
    for change in context.changes.values():
        tree.pop(change.fork_path or "", None)
    for path, change in context.changes.items():
        if change.merged:
            tree[path] = change.merged
    return tree


class _Changes:
    """How the result that is being scanned differs from an earlier one."""

    def __init__(self, context: ScanContext, by_git: Tree, earlier: _State, now: _State) -> None:
        self._context, self._by_git = context, by_git
        self._earlier, self._now = earlier, now
        self._finds_more = cache(self._may_find_more)

    def may_affect(self, record: Record) -> bool:
        return not self._marks.isdisjoint(record.marks) or any(map(self._finds_more, record.searches))

    @cached_property
    def _paths(self) -> set[str]:
        edited = {path for path, _ in self._earlier.edits ^ self._now.edits}
        return edited | (self._earlier.undecided ^ self._now.undecided)

    @cached_property
    def _marks(self) -> set[str]:
        marks = set(self._paths)
        edits = dict(self._earlier.edits)
        for path in self._paths:
            was_there = edits.get(path, self._by_git.get(path)) is not None
            if was_there != (path in self._context.result):
                marks |= marks_of_new_or_gone(path)
        return marks

    def _may_find_more(self, search: Search) -> bool:
        blobs, result = self._context.blobs, self._context.result
        return any(search.may_find(path, partial(blobs.content, result.get(path))) for path in self._paths)
