"""What the account of one file has learnt of the result's other files, so that a later scan knows if it still holds.

Whatever judges a file must ask `OtherFiles`, and must not look at `context.result` or `context.reworked` itself.
"""

from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.git.objects import Entry, Tree
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.live_text import LiveVersions
from merge_system.scan.account.memo import digest, entries_of
from merge_system.system.memo import kept

if TYPE_CHECKING:
    from merge_system.analysis.symbols.index import Index

Clue = bytes
"""A sign of moved code that a file can hold: one of the letters below, and a line or a word."""
NEW_LINE = b"n"
"""The result has the line, and the sides' changes to the file do not account for it."""
NEW_WORD = b"w"
"""The word is in such a line."""
DROPPED = b"d"
"""A side added the line to a conflicted file, which lacks it."""
REMOVED = b"r"
"""Both sides took the line out of a conflicted file."""

Extent = Literal["entries", "paths", "all"]
"""How much of a tree was looked at: single entries, the list of its paths too, or all of it."""


class Reliance(NamedTuple):
    """`clues` were searched for in the reworked files that have the digests `among`, and `entries` were looked up.

    `tree` is a digest of what more of the result was seen, according to `extent`.
    """

    clues: frozenset[Clue]
    among: frozenset[bytes]
    entries: Mapping[str, Entry | None]
    extent: Extent
    tree: bytes


class OtherFiles:
    """`files` are the reworked ones to and from which code can have moved, each with its digest."""

    def __init__(
        self, context: ScanContext, files: Mapping[ResultFile, bytes], versions: Callable[[ResultFile], LiveVersions]
    ) -> None:
        self._context, self._files, self._versions = context, files, versions
        self._among = frozenset(files.values())
        self._watched = _WatchedTree(context.result)
        self._tree_digest = cache(partial(_tree_digest, context))
        self._clues_of_changed = cache(self._find_clues_of_changed)
        self._indexes: dict[str, Index] = {}
        self._searched: set[Clue] = set()
        self._entries: dict[str, Entry | None] = {}
        self._has_used_index = False

    def holding(self, clue: Clue) -> Sequence[ResultFile]:
        self._searched.add(clue)
        if clue not in self._all_clues:
            return ()
        return [file for file, clues in self._clues if clue in clues]

    def entry(self, path: str) -> Entry | None:
        self._entries[path] = self._context.result.get(path)
        return self._entries[path]

    def index(self, version: Literal["result", "fork", "upstream"]) -> "Index":
        # Slow to import, and few files get this far.
        from merge_system.analysis.symbols.index import Index
        from merge_system.analysis.symbols.library import Library

        context = self._context
        if version == "result":
            self._has_used_index = True
        if version not in self._indexes:
            tree = self._watched if version == "result" else getattr(context, version)
            self._indexes[version] = Index(tree, context.memo.setdefault(Library, Library(context.blobs)))
        return self._indexes[version]

    def take_reliance(self) -> Reliance:
        """All that was asked since the last call."""
        entries = self._entries
        extent: Extent = "entries"
        if self._has_used_index:
            # The index remembers its answers, so this one may rest on what it has read for an earlier file.
            entries, extent = entries | self._watched.entries, self._watched.extent
        reliance = Reliance(frozenset(self._searched), self._among, entries, extent, self._tree_digest(extent))
        self._searched, self._entries, self._has_used_index = set(), {}, False
        return reliance

    def still_holds(self, reliance: Reliance) -> bool:
        """Whether this result would give the same answers."""
        if any(self._context.result.get(path) != entry for path, entry in reliance.entries.items()):
            return False
        if reliance.tree != self._tree_digest(reliance.extent):
            return False
        return not reliance.clues or reliance.clues.isdisjoint(self._clues_of_changed(reliance.among))

    def _find_clues_of_changed(self, among: frozenset[bytes]) -> frozenset[Clue]:
        """Those of the files that have come, gone or changed since then, as they were and as they are."""
        return frozenset().union(*(self._known_clues[name] for name in among ^ self._among))

    @cached_property
    def _known_clues(self) -> Mapping[bytes, frozenset[Clue]]:
        """By a file's digest, for this result and the earlier ones."""
        known: dict[bytes, frozenset[Clue]] = kept(self._context.memo, "clues")
        new = [file for file, name in self._files.items() if name not in known]
        self._context.blobs.prefetch(entry for file in new for entry in entries_of(file))
        for file in new:
            known[self._files[file]] = frozenset(_clues_in(file, self._versions(file)))
        return known

    @cached_property
    def _clues(self) -> list[tuple[ResultFile, frozenset[Clue]]]:
        return [(file, self._known_clues[name]) for file, name in self._files.items()]

    @cached_property
    def _all_clues(self) -> frozenset[Clue]:
        return frozenset().union(*(clues for _, clues in self._clues))


def is_written(file: ResultFile) -> bool:
    """Whether its result is neither side's."""
    return file.result not in (None, file.change.fork, file.change.upstream)


def _clues_in(file: ResultFile, versions: LiveVersions) -> Iterator[Clue]:
    if is_written(file):
        for line in versions.novel:
            yield NEW_LINE + line.text
            yield from (NEW_WORD + token for token in line_tokens(line.text) if is_word(token))
    if not file.change.conflicted:
        return
    base, fork, upstream = versions.base.counts, versions.fork.counts, versions.upstream.counts
    for text in (fork.keys() | upstream.keys()) - base.keys() - versions.result.counts.keys():
        yield DROPPED + text
    for text, number in base.items() - fork.items():
        if max(fork[text], upstream[text]) < number:
            yield REMOVED + text


def _tree_digest(context: ScanContext, extent: Extent) -> bytes:
    if extent == "entries":
        return b""
    if extent == "paths":
        return digest(sorted(context.result.keys() ^ context.upstream.keys()))
    return digest(sorted(context.result.items() ^ context.upstream.items()))


class _WatchedTree(Mapping[str, Entry]):
    """Notes what is read of a tree."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.entries: dict[str, Entry | None] = {}
        self.extent: Extent = "entries"

    def __getitem__(self, path: str) -> Entry:
        self.entries[path] = self._tree.get(path)
        return self._tree[path]

    def __iter__(self) -> Iterator[str]:
        self._note_listing()
        return iter(self._tree)

    def __len__(self) -> int:
        self._note_listing()
        return len(self._tree)

    def items(self) -> ItemsView[str, Entry]:
        self.extent = "all"
        return self._tree.items()

    def _note_listing(self) -> None:
        if self.extent == "entries":
            self.extent = "paths"
