"""The files that were read for an index, kept for the indexes of other trees."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from merge_system.analysis.symbols.declared_names import may_declare
from merge_system.analysis.symbols.source import Source
from merge_system.git.objects import Blobs, Entry, Tree
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.imports import Import
from merge_system.syntax.languages import family_of, language_of
from merge_system.text.search import WordSearch

File = tuple[str, Entry]


class Library:
    """Parsed files and their words, shared by the indexes of all trees."""

    def __init__(self, blobs: Blobs) -> None:
        self.blobs = blobs
        self._sources: dict[tuple[str, str], Source | None] = {}
        self._searched: set[File] = set()
        self._searches: dict[str, list[Callable[[bytes], list[File]]]] = defaultdict(list)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker in another process reads the files again."""
        return Library, (self.blobs,)

    def add_to_search(self, family: str, files: Iterable[File]) -> None:
        """The trees of a merge share most of their files, and each is searched only once for a name."""
        new = [file for file in files if file not in self._searched]
        if not new:
            return
        self._searched.update(new)
        self.blobs.prefetch(entry for _, entry in new)
        search = WordSearch(((path, entry), self.blobs.content(entry)) for path, entry in new)
        self._searches[family].append(cache(search.holding))

    def holding(self, family: str, name: bytes) -> Iterator[File]:
        """The files of any tree that may have the name."""
        for search in self._searches[family]:
            yield from search(name)

    def source(self, tree: Tree, path: str) -> Source | None:
        """None for a file that is absent, cannot be parsed, or is in a language whose names are not followed."""
        entry = tree.get(path)
        return self.source_of((path, entry)) if entry else None

    def source_of(self, file: File) -> Source | None:
        path, entry = file
        if (path, entry.oid) not in self._sources:
            self._sources[path, entry.oid] = self._read(path, entry)
        return self._sources[path, entry.oid]

    def _read(self, path: str, entry: Entry) -> Source | None:
        language = language_of(path)
        if language is None or family_of(path) is None:
            return None
        content = self.blobs.read(entry)
        if content is None or why_unparsed(language, content):
            return None
        return Source(path, content, language)

    def imports(self, source: Source) -> list[Import]:
        """May raise `BeyondLimits`."""
        return source.imports


class DeclarationSearch:
    """Through all the files that one tree has in a family of languages."""

    def __init__(self, tree: Tree, library: Library) -> None:
        self._tree, self._library = tree, library
        self._families: set[str] = set()

    def files(self, family: str, name: bytes) -> list[File]:
        """Those that may declare the name."""
        tree, library = self._tree, self._library
        if family not in self._families:
            self._families.add(family)
            library.add_to_search(family, [file for file in tree.items() if family_of(file[0]) == family])
        holding = [(path, entry) for path, entry in library.holding(family, name) if tree.get(path) == entry]
        return [(path, entry) for path, entry in holding if may_declare(library.blobs.content(entry), name)]
