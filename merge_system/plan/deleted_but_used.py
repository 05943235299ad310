"""Which of the files that upstream deleted the fork's own lines still refer to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.symbols.library import Library
from merge_system.analysis.symbols.references import Reference, References
from merge_system.git.repo import decode, encode
from merge_system.plan.file_kinds import file_type
from merge_system.plan.survey import FileChange, Survey
from merge_system.syntax.imports import Import
from merge_system.syntax.languages import symbols_of
from merge_system.syntax.project_files import folder_of, joined, name_of, stem_of
from merge_system.text.diff import is_binary, word_set
from merge_system.text.limits import BeyondLimits
from merge_system.text.names import suffix

# These files are imported by their folder's name.
_FOLDER_STEMS = ("__init__", "index", "_index", "mod")
_PATH = re.compile(r"[\w@~.+/-]+")


class _Mention(NamedTuple):
    text: str
    is_import: bool


def fork_references(survey: Survey, deleted: Collection[str]) -> dict[str, str]:
    """For each deleted path that a line of the fork's refers to, the file with that line."""
    if not deleted:
        return {}
    search = _Search(survey, set(deleted))
    edited = [file for file in survey.files.values() if file.fork and file.fork != file.base and file.merged]
    survey.blobs.prefetch(entry for file in edited for entry in (file.base, file.fork))
    found: dict[str, str] = {}
    for file in edited:
        for path in search.referred_to_by(file):
            found.setdefault(path, file.path)
    return found


class _Search:
    """A reference that resolves means its target alone. Any other text counts if it may be the file's path."""

    def __init__(self, survey: Survey, deleted: set[str]) -> None:
        self._survey, self._deleted = survey, deleted
        self._references = References(survey.fork, Library(survey.blobs))
        self._surviving = {name_of(path) for path in survey.merged}
        self._by_word = defaultdict(list)
        for path in deleted:
            for name in _names_for(path):
                self._by_word[max(word_set(encode(name)), key=len, default=b"")].append(path)

    def referred_to_by(self, file: FileChange) -> Iterator[str]:
        user = file.fork_path or file.path
        lines = self._own_lines(file)
        words = _words(b"\n".join(lines.values())) & self._by_word.keys()
        if not words:
            return
        resolved: set[tuple[int, str]] = set()
        unresolved = []
        for reference in self._read(user):
            rows = reference.item.lines if reference.item else [reference.line]
            if lines.keys().isdisjoint(rows):
                continue
            if reference.targets:
                resolved.update((row, reference.text) for row in rows)
                yield from self._deleted_targets(reference)
            elif reference.item:
                unresolved += _as_paths(reference.item, user)
        mentions = [_Mention(text, is_import=True) for text in unresolved]
        for mention in (*mentions, *_path_like_words(user, lines, words, resolved)):
            suspects = (path for word in word_set(encode(mention.text)) & words for path in self._by_word[word])
            yield from (path for path in suspects if self._may_mean(mention, path, user))

    def _own_lines(self, file: FileChange) -> dict[int, bytes]:
        """By number, the fork's lines that the base lacks."""
        content = self._survey.blobs.content(file.fork)
        if is_binary(content):
            return {}
        inherited = set(self._survey.blobs.content(file.base).split(b"\n"))
        return {row: line for row, line in enumerate(content.split(b"\n"), 1) if line not in inherited}

    def _read(self, user: str) -> list[Reference]:
        with suppress(BeyondLimits):
            return [*self._references.imports(user), *self._references.paths(user)]
        return []

    def _deleted_targets(self, reference: Reference) -> Iterator[str]:
        """An import of a package needs one of its files only if it names that file, or if all of them go."""
        name = decode(reference.item.name or b"") if reference.item else ""
        for path in self._deleted.intersection(reference.targets):
            symbols = symbols_of(path)
            is_in_package = reference.item and symbols and symbols.modules.scope in ("folder", "package")
            if not is_in_package or stem_of(path) == name or self._deleted.issuperset(reference.targets):
                yield path

    def _may_mean(self, mention: _Mention, path: str, user: str) -> bool:
        """Whether a word in the file `user` may be `path`, with its ending or without."""
        text = mention.text
        has_ending = name_of(text) == name_of(path)
        if not has_ending and not ("/" in text and name_of(text) == name_of(_imported_as(path))):
            return False
        meant = path if has_ending else _imported_as(path)
        folder = name_of(folder_of(text)).strip("@~.")
        if folder and folder == name_of(folder_of(meant)):
            return True
        if not folder and meant in (joined(folder_of(user), text.lstrip("/")), text):
            return True
        # A search path or an alias may lead anywhere. But the last word of a URL, or a package's name, is no file.
        may_be_elsewhere = has_ending or (mention.is_import and _may_import(user, path, is_qualified=bool(folder)))
        return may_be_elsewhere and name_of(path) not in self._surviving


def _may_import(user: str, path: str, *, is_qualified: bool) -> bool:
    """Whether an import in `user` that names another folder, or none, may still lead to `path`."""
    if file_type(path) == "prose" or suffix(path) in ("patch", "diff"):
        return False
    # In Python, `a.b.c` can only be a file in a folder called `b`.
    return not (is_qualified and suffix(user) in ("py", "pyi"))


def _words(text: bytes) -> set[bytes]:
    """`word_set` takes every byte beyond ASCII for a letter, also that of a quotation mark."""
    if text.isascii():
        return word_set(text)
    return word_set(text) | set(map(encode, re.findall(r"\w+", decode(text))))


def _path_like_words(
    user: str, lines: Mapping[int, bytes], wanted: set[bytes], resolved: Collection[tuple[int, str]]
) -> Iterator[_Mention]:
    """Those of the lines that have a `wanted` word, apart from what is `resolved` on each line."""
    symbols = symbols_of(user)
    are_imports_read = symbols is not None and bool(symbols.modules.import_queries)
    for row, line in lines.items():
        if wanted.isdisjoint(_words(line)):
            continue
        is_import = not are_imports_read and bool(IMPORT.search(line, 0, 300))
        for text in _PATH.findall(decode(line)):
            if (row, text) not in resolved:
                yield _Mention(text.rstrip("."), is_import)
            if is_import and IMPORT.match(line, 0, 300):
                yield _Mention(_dotted_as_path(text), is_import)


def _as_paths(item: Import, user: str) -> list[str]:
    """The paths that an import which leads nowhere may stand for."""
    module = _dotted_as_path(decode(item.module))
    symbols = symbols_of(user)
    if item.name is None or (symbols and symbols.modules.explicit_exports):
        return [module]
    return [module, f"{module}/{decode(item.name)}"]


def _dotted_as_path(module: str) -> str:
    return module if "/" in module else "/" + re.sub(r"\.|::|\\", "/", module)


def _imported_as(path: str) -> str:
    """`a/b.py` and `a/b/__init__.py` are both imported as `a/b`."""
    if stem_of(path) in _FOLDER_STEMS:
        return folder_of(path)
    return joined(folder_of(path), name_of(path).rpartition(".")[0] or name_of(path))


def _names_for(path: str) -> set[str]:
    """A reference to the file has one of these."""
    names = {name_of(_imported_as(path)), stem_of(path), stem_of(path).lstrip("_")}
    symbols = symbols_of(path)
    if symbols and symbols.modules.scope == "folder":
        names.add(name_of(folder_of(path)))
    return names
