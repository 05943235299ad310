"""What the checks of one scan share: an index of each tree, and the work of earlier scans."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import TypeVar, TypeVarTuple

from msgspec.structs import replace

from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.library import DeclarationSearch, File, Library
from merge_system.git.objects import Tree, edited
from merge_system.plan.sides import SIDES
from merge_system.plugin import ScanContext, Side
from merge_system.syntax.languages import family_of
from merge_system.syntax.reads import Reads
from merge_system.system.memo import kept

from .outcomes import Outcomes

Value = TypeVar("Value")
Arguments = TypeVarTuple("Arguments")


class Trees:
    """`result` indexes the result, and records what is read of it for `outcomes`.

    `open_settings` are the undecided files that are no source code, of which any may be what a tsconfig extends.
    `result` has the fork's version of each, so that no conflict markers are read.
    """

    def __init__(self, context: ScanContext, reads: Reads | None = None) -> None:
        self.context = context
        # The next scan of this merge, of an answer or a patch, reads mostly the same files.
        self.library: Library = context.memo.setdefault(Library, Library(context.blobs))
        self.reads = reads or Reads()
        self.open_settings = sorted(
            path for path in context.undecided if not family_of(path) and path in context.result
        )
        self.result = Index(self.with_settings_of("fork"), self.library, self.reads, self._declaring_in_result)
        self._sides: dict[Side, Index] = {}
        self._searches: dict[Side, DeclarationSearch] = {}
        for side in SIDES:
            tree = getattr(context, side)
            self._sides[side] = Index(tree, self.library, declaring=partial(self._declaring_on, side))
            self._searches[side] = DeclarationSearch(tree, self.library)
        self.gone_from = cache(self._find_gone)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker in another process parses for itself. It must record in the same `reads` that it hands back."""
        return Trees, (replace(self.context, shared={}, memo={}), self.reads)

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.context, self.reads)

    def of_side(self, side: Side) -> Index:
        return self._sides[side]

    def with_settings_of(self, side: Side) -> Tree:
        versions = {path: self.context.changes[path].entry(side) for path in self.open_settings}
        return edited(self.context.result, {path: entry for path, entry in versions.items() if entry})

    def own_path(self, side: Side, path: str) -> str:
        """Where the side has this file of the result."""
        change = self.context.changes.get(path)
        return (change.name(side) if change else None) or path

    def prefetch(self, paths: Sequence[str]) -> None:
        """Loads these files of the result, and the sides' versions of them."""
        changes = self.context.changes
        entries = [self.context.result.get(path) for path in paths]
        for path in filter(changes.__contains__, paths):
            entries += (changes[path].fork, changes[path].upstream)
        self.context.blobs.prefetch(entries)

    def _find_gone(self, side: Side) -> frozenset[str]:
        """The side's paths that the result lacks."""
        return frozenset(self.of_side(side).tree).difference(self.context.result)

    def _declaring_on(self, side: Side, family: str, name: bytes) -> list[File]:
        known: dict[object, list[File]] = kept(self.context.memo, "declaring files")
        if (side, family, name) not in known:
            known[side, family, name] = self._searches[side].files(family, name)
        return known[side, family, name]

    def _declaring_in_result(self, family: str, name: bytes) -> list[File]:
        """Nearly all its files are a side's, and a later scan need not read those again."""
        on_sides = [file for side in SIDES for file in self._declaring_on(side, family, name)]
        return on_sides + self._search_of_merged_files.files(family, name)

    @cached_property
    def _search_of_merged_files(self) -> DeclarationSearch:
        context = self.context
        merged = dict(context.result.items() - context.fork.items() - context.upstream.items())
        return DeclarationSearch(merged, self.library)

    @property
    def families(self) -> dict[str, str]:
        """By each changed source file, its family of languages."""
        return self.constant(_families)

    @cached_property
    def changed_by_both(self) -> list[str]:
        """The paths of such source files."""
        return self.constant(_changed_by_both)

    def constant(self, work: Callable[[ScanContext, *Arguments], Value], *arguments: *Arguments) -> Value:
        """`work(context, *arguments)`, done once for the merge. It must not look at the result or what is undecided."""
        known: dict[object, Value] = kept(self.context.memo, "impact constants")
        key = (work.__module__, work.__qualname__, arguments)
        if key not in known:
            known[key] = work(self.context, *arguments)
        return known[key]


def _families(context: ScanContext) -> dict[str, str]:
    return {path: family for path in context.changes if (family := family_of(path))}


def _changed_by_both(context: ScanContext) -> list[str]:
    return [path for path, change in context.changes.items() if change.category == "C" and family_of(path)]
