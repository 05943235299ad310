"""Narrowing one side's lines down to those that a changed interface concerns."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from fnmatch import fnmatchcase
from functools import partial

from merge_system.analysis.symbols.library import File, Library
from merge_system.git.objects import Tree
from merge_system.plugin import Entry, ScanContext, Side
from merge_system.syntax.languages import family_of, symbols_of
from merge_system.syntax.project_files import folder_of, name_of
from merge_system.system.memo import kept
from merge_system.system.parallel import spread
from merge_system.text.diff import word_set

from .changed_lines import Lines
from .changed_names import Versions, changed_words, file_word
from .misfit import Checked, StaleUse
from .reach import User
from .trees import Trees

_VERSION = re.compile(rb"\d\.\d")
_MAX_HOMES = 20


class SideCheck:
    """The lines that `side` wrote, against the interfaces that the merge takes from the other side.

    `lines` is by family of languages, then by path. After `run`, `unread` has the files that could not be checked.
    """

    def __init__(self, trees: Trees, side: Side, lines: Mapping[str, Mapping[str, Lines]]) -> None:
        self._trees, self._context, self._side = trees, trees.context, side
        self._lines = lines
        self._homes: dict[tuple[str | None, bytes], list[str]] = defaultdict(list)
        self.unread: dict[str, None] = {}

    def run(self) -> tuple[list[StaleUse], list[User]]:
        changed: dict[str | None, set[bytes]] = defaultdict(set)
        for path, words in self._confirmed(dict(self._suspects())).items():
            for word in words:
                changed[family_of(path)].add(word)
                self._homes[family_of(path), word].append(path)
        for family, words in (*self._words_of_changed_modules(), *self._dropped_settings()):
            changed[family] |= words
        stale: list[StaleUse] = []
        users = []
        for path, checked in self._check_files(dict(self._users(changed))).items():
            if checked is None:
                self.unread[path] = None
                continue
            stale += checked.stale
            if names := [(home, name) for home, name in checked.reached if (family_of(path), name) in self._homes]:
                users.append(User(path, names, checked.imported_files))
        return stale, users

    def _suspects(self) -> Iterator[tuple[str, tuple[Versions, Set[bytes]]]]:
        """By file, the names whose declarations may have changed, and that the side's lines have."""
        for files in self._lines.values():
            redeclaring = {path: lines for path, lines in files.items() if lines.redeclared}
            if not redeclaring:
                continue
            used = set(b" ".join([lines.used for lines in files.values()]).split())
            for path, lines in redeclaring.items():
                names = set(lines.redeclared.split())
                symbols = symbols_of(path)
                # A default export goes by the name of its file.
                if not (symbols and symbols.modules.explicit_exports and file_word(path) in used):
                    names &= used
                if names:
                    own = _file(self._trees.of_side(self._side).tree, self._trees.own_path(self._side, path))
                    yield path, (Versions(own, _file(self._trees.result.tree, path), lines.has_left_package), names)

    def _confirmed(self, suspects: Mapping[str, tuple[Versions, Set[bytes]]]) -> dict[str, set[bytes]]:
        """By file, the words for what did change. That depends on the file alone, so it is kept."""
        known: dict[tuple[Versions, bytes], list[bytes]] = kept(self._context.memo, "changed names")
        new = {}
        for path, (versions, names) in suspects.items():
            if unknown := [name for name in names if (versions, name) not in known]:
                new[path] = (versions, unknown)
        self._trees.prefetch(list(new))
        work = partial(_changed_words, self._trees.library)
        outcomes = spread(work, list(new.values()), size=self._size_of_suspect)
        for (path, (versions, _)), outcome in zip(new.items(), outcomes, strict=True):
            if outcome is None:
                self.unread[path] = None
            else:
                known.update(((versions, name), words) for name, words in outcome.items())
        confirmed = {}
        for path, (versions, names) in suspects.items():
            if path not in self.unread:
                confirmed[path] = {word for name in names for word in known[versions, name]}
        return confirmed

    def _size_of_suspect(self, suspect: tuple[Versions, list[bytes]]) -> int:
        own = suspect[0].own
        return len(self._context.blobs.content(own[1])) if own else 0

    def _words_of_changed_modules(self) -> Iterator[tuple[str | None, set[bytes]]]:
        """By family, the name and the folder of each file that is gone. Any import of it has one of them.

        A file that lost an `export *` counts too, since its own lines never had the names that it passed on.
        """
        paths = set(self._trees.gone_from(self._side))
        for files in self._lines.values():
            paths.update(path for path, lines in files.items() if lines.drops_wildcard)
        for path in paths:
            folder = name_of(folder_of(path))
            yield family_of(path), {file_word(path), *word_set(folder.encode(errors="replace"))}

    def _dropped_settings(self) -> Iterator[tuple[str | None, set[bytes]]]:
        """By family, the words of lines that are gone from files such as `go.mod`, and may have named a module."""
        for family, files in self._lines.items():
            symbols = symbols_of(next(iter(files)))
            patterns = tuple(symbols.modules.settings_files) if symbols else ()
            for path in self._trees.constant(_changes_named, patterns):
                entries = (self._context.changes[path].entry(self._side), self._trees.result.tree.get(path))
                yield family, self._trees.constant(_dropped_words, *entries)

    def _users(self, changed: Mapping[str | None, set[bytes]]) -> Iterator[tuple[str, dict[bytes, list[str]]]]:
        """By file, the names on its lines that may mean something else now, each with the files in which it changed."""
        for family, files in self._lines.items():
            words = changed.get(family)
            for path, lines in files.items():
                names = lines.rebound.split()
                if words:
                    names += words.intersection(lines.used.split())
                if names and path in self._context.result:
                    yield path, {name: self._homes.get((family, name), [])[:_MAX_HOMES] for name in sorted(names)}

    def _check_files(self, users: Mapping[str, Mapping[bytes, list[str]]]) -> dict[str, Checked | None]:
        keys = {}
        for path, names in users.items():
            # A digest is smaller to keep than all the names and their files.
            keys[path] = ("uses", self._side, path, hashlib.sha256(repr(names).encode()).digest())

        check = partial(_check_file, self._trees, self._side, users)
        return self._trees.outcomes.of_each(keys, check, self._trees.prefetch)


def _check_file(trees: Trees, side: Side, users: Mapping[str, Mapping[bytes, list[str]]], path: str) -> Checked | None:
    from .file_check import check_file  # a later scan often has nothing to check

    return check_file(trees, side, path, users[path])


def _file(tree: Tree, path: str) -> File | None:
    return (path, tree[path]) if path in tree else None


def _changed_words(library: Library, work: tuple[Versions, list[bytes]]) -> dict[bytes, list[bytes]] | None:
    return changed_words(library, *work)


def _changes_named(context: ScanContext, patterns: Sequence[str]) -> list[str]:
    by_name = defaultdict(list)
    for path in context.changes if patterns else ():
        by_name[name_of(path)].append(path)
    return [
        path for name, paths in by_name.items() if any(fnmatchcase(name, each) for each in patterns) for path in paths
    ]


def _dropped_words(context: ScanContext, own: Entry | None, result: Entry | None) -> set[bytes]:
    before, after = (set(context.blobs.content(entry).split(b"\n")) for entry in (own, result))
    # A dependency's line has a version, and names nothing in this repository.
    return word_set(b" ".join(line for line in before - after if not _VERSION.search(line)))
