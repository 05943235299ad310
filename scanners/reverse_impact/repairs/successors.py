"""What became of a definition or a file that the merge no longer has where one side left it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.source import Source
from merge_system.git.repo import encode
from merge_system.plan.sides import other
from merge_system.plugin import ScanContext, Side
from merge_system.scan.account.calls import is_name
from merge_system.scan.account.side_edits import SideEdits
from merge_system.syntax.project_files import folder_of, stem_of
from merge_system.text.diff import word_set

from .evidence import changed_uses, code_of, does_something, keeps_literals, likeness, replacement_in

_ALIKE = 0.8
_RELATED = 0.5
_NAME_PART = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Successor(NamedTuple):
    definition: Definition
    is_certain: bool


class Successors:
    """`before` is the tree of `side`, whose uses are stale, and `after` is the result."""

    def __init__(self, context: ScanContext, side: Side, before: Index, after: Index) -> None:
        self.context, self._side = context, side
        self._before, self._after = before, after
        self.edits = SideEdits(context, other(side))
        self.renamed = cache(self._find_renamed)
        self.spellings = cache(self._find_spellings)

    @cached_property
    def _new_paths(self) -> dict[str | None, str]:
        return {change.name(self._side): path for path, change in self.context.changes.items()}

    def new_path(self, path: str) -> str | None:
        """Where the result has the side's file."""
        path = self._new_paths.get(path, path)
        return path if path in self._after.tree else None

    def new_file(self, files: Sequence[str]) -> str | None:
        """For a module's files, one of those that the result has of them, if they are all in one folder."""
        paths = list(filter(None, map(self.new_path, files)))
        is_together = len(set(map(folder_of, paths))) == 1
        return paths[0] if is_together and 2 * len(paths) >= len(files) else None

    def _find_spellings(self, path: str) -> list[bytes]:
        """The quoted names, apart from relative ones, by which the other side's new lines may mean this file."""
        stem = encode(stem_of(path))
        name = re.compile(rb"[\"']([^\"'.\s][^\"'\s]*/%b(?:\.\w+)?)[\"']" % re.escape(stem))
        found: Counter[bytes] = Counter()
        for change in self.edits.in_new_lines.holding(max(word_set(stem), key=len, default=b"")):
            found.update(name.findall(self.edits.texts(change)[1]))
        return [text for text, _ in found.most_common()]

    def of(self, old: Definition, user: Source) -> Successor | None:
        return self.moved(old, user) or self.renamed(old)

    def moved(self, old: Definition, user: Source) -> Successor | None:
        """The same name at the top level of another file."""
        if old.owner:
            return None
        home = self._after.source(self.new_path(old.source.path) or "")
        for found in home.definitions(old.name) if home else ():
            if not found.owner:
                return Successor(found, is_certain=True)
        namesakes = [found for found in self._after.everywhere(user, old.name) if not found.owner]
        had = {self.new_path(found.source.path) for found in self._before.everywhere(user, old.name) if not found.owner}
        new = [found for found in namesakes if found.source.path not in had and likeness(old, found) >= _RELATED]
        if len({found.source.path for found in new}) != 1:
            return None
        if old.function or old.is_class:
            return Successor(new[0], likeness(old, new[0]) >= _ALIKE)
        # A variable with another value may be another module's own, such as its `LIMIT`.
        return Successor(new[0], code_of(old) == code_of(new[0]))

    def _find_renamed(self, old: Definition) -> Successor | None:
        """Another name in the same file and class."""
        home = self._after.source(self.new_path(old.source.path) or "")
        candidates = _new_definitions(old, home) if home else {}
        if not candidates:
            return None
        uses = changed_uses(self.edits.of_name(old.name), old.name, old)
        twins = [new for new in candidates.values() if _is_twin(old, new)]
        followed = [new for name, new in candidates.items() if uses.exact[name]]
        if len(followed) == 1:
            new = followed[0]
            is_alike = does_something(old) and likeness(old, new) >= _RELATED and keeps_literals(old, new)
            is_same = new in twins or is_alike
            return Successor(new, is_same and uses.only_follow(new.name) and _takes_same(old, new))
        if followed or uses.exact:
            return None  # The side's own uses went several ways, or to something else.
        if len(twins) == 1 and does_something(old):
            return Successor(twins[0], is_certain=True)
        if len(twins) == 1 and _is_named_alike(old, twins[0]):
            # Many fields have one type, so only a value tells a variable from the next.
            return Successor(twins[0], old.declared.part("value") is not None and not uses.loose)
        alike = [new for new in candidates.values() if _takes_same(old, new) and likeness(old, new) >= _ALIKE]
        if len(alike) == 1 and old.function:
            return Successor(alike[0], is_certain=False)
        return None


def _new_definitions(old: Definition, home: Source) -> dict[bytes, Definition]:
    """By name, those of its kind that `home` has in its class, and that its own file lacked."""
    new_lines = set(home.lines).difference(old.source.lines)
    found = {}
    for name in sorted(filter(is_name, word_set(b"\n".join(new_lines)))):
        alike = [new for new in home.definitions(name) if _kind(new) == _kind(old)]
        if alike and all(had.owner != old.owner for had in old.source.definitions(name)):
            found[name] = max(alike, key=lambda new: likeness(old, new))
    return found


def _kind(definition: Definition) -> object:
    return definition.owner, definition.is_class, definition.function is None


def _is_twin(old: Definition, new: Definition) -> bool:
    return replacement_in(code_of(old), code_of(new), old.name) == new.name and old.flags == new.flags


def _takes_same(old: Definition, new: Definition) -> bool:
    return (old.parameters, old.is_async) == (new.parameters, new.is_async)


def _is_named_alike(old: Definition, new: Definition) -> bool:
    """One name has all the words of the other, as `DEFAULT_TIMEOUT` has of `timeout`."""
    one, another = ({part.lower() for part in _NAME_PART.findall(found.name)} for found in (old, new))
    return one <= another or another <= one
