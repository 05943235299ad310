"""One side names a file by its path, as in a build file, and the merge lacks that file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from merge_system.analysis.symbols.library import Library
from merge_system.analysis.symbols.references import Reference, References
from merge_system.git.objects import Tree
from merge_system.git.repo import decode, encode
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import BeyondLimits, FileChange, Finding, ScanContext, ScanItem, Side, Unchecked
from merge_system.syntax.languages import family_of
from merge_system.syntax.path_rules import path_rules_of
from merge_system.syntax.project_files import folder_of, joined, name_of, outward, stem_of
from merge_system.text.diff import word_set
from merge_system.text.display import count
from merge_system.text.patterns import matcher

from .last_commit import with_last_commit

# A build makes `config.h` from `config.h.in`, and `parser.c` from `parser.y`.
_TEMPLATE_ENDINGS = (".in", ".cmake", ".template", ".tpl", ".j2")
_GENERATOR_ENDINGS = (".y", ".l", ".ac", ".am")
_OTHERS_SHOWN = 3


class _Place(NamedTuple):
    path: str
    reference: Reference


def check_gone_files(context: ScanContext, result: Tree, library: Library) -> Iterator[ScanItem]:
    """One veto for each file or folder that is gone."""
    trees = {side: References(getattr(context, side), library) for side in SIDES}
    after = References(result, library)
    for side in SIDES:
        yield from _GoneFiles(context, side, trees[side], trees[other(side)], after).check()


class _GoneFiles:
    """The references in the lines of `side`. `own` is its tree, and `theirs` the other side's."""

    def __init__(
        self, context: ScanContext, side: Side, own: References, theirs: References, after: References
    ) -> None:
        self._context, self._side = context, side
        self._own, self._theirs, self._after = own, theirs, after
        self._gone = own.tree.keys() - after.tree.keys()
        self._words = _words_for(self._gone, after)
        self._assets = [word_set(encode(name_of(path))) for path in self._gone if not family_of(path)]

    def check(self) -> Iterator[ScanItem]:
        if not self._gone:
            return
        changes = [change for change in self._context.changes.values() if self._has_own_lines(change)]
        self._context.blobs.prefetch(entry for change in changes for entry in (change.fork, change.upstream))
        places = defaultdict(list)
        for change in changes:
            try:
                for target, reference in self._broken(change):
                    places[target].append(_Place(change.path, reference))
            except BeyondLimits as error:
                yield Unchecked(change.path, str(error))
        targets = [target for target in places if not self._is_generated(target)]
        findings = {target: self._finding(target, places[target]) for target in targets}
        yield from with_last_commit(self._context, other(self._side), findings)

    def _has_own_lines(self, change: FileChange) -> bool:
        entry = self._after.tree.get(change.path)
        if entry in (None, change.entry(other(self._side))) or change.path in self._context.undecided:
            return False
        return change.entry(self._side) is not None and bool(family_of(change.path) or path_rules_of(change.path))

    def _broken(self, change: FileChange) -> Iterator[tuple[str, Reference]]:
        """Each target that the file has lost, with the reference to it."""
        read = self._context.blobs.content
        own_lines, their_lines = (read(change.entry(side)).split(b"\n") for side in (self._side, other(self._side)))
        written = b"\n".join(set(own_lines).difference(their_lines))
        words = word_set(written)
        if words.isdisjoint(self._words):
            return
        rules = path_rules_of(change.path)
        readers: list[Callable[[References, str], Iterator[Reference]]] = []
        if rules and re.search(rules.hint, written):
            readers.append(References.paths)
        if family_of(change.path) and any(name <= words for name in self._assets):
            readers.append(_imported_assets)
        for reader in readers:
            had = {found.text: found.targets for found in reader(self._own, change.name(self._side) or "")}
            lost = {text: targets[0] for text, targets in had.items() if targets and self._are_gone(targets)}
            if not lost:
                continue
            theirs = reader(self._theirs, change.name(other(self._side)) or "")
            was_broken = {found.text for found in theirs if not found.targets}
            for found in reader(self._after, change.path):
                if found.text in lost and not found.targets and found.text not in was_broken:
                    yield lost[found.text], found

    def _are_gone(self, targets: Sequence[str]) -> bool:
        return not any(self._after.has(path) or path in self._context.undecided for path in targets)

    def _is_generated(self, path: str) -> bool:
        """Whether the result has a template for it, or ignores it, as when a project stops committing an output."""
        stem = joined(folder_of(path), stem_of(path))
        sources = [path + ending for ending in _TEMPLATE_ENDINGS] + [stem + ending for ending in _GENERATOR_ENDINGS]
        if any(source in self._after.tree for source in sources):
            return True
        for folder in outward(path):
            patterns = decode(self._context.blobs.content(self._after.tree.get(joined(folder, ".gitignore"))))
            below = path.removeprefix(folder).lstrip("/")
            with suppress(ValueError):
                if matcher(tuple(patterns.splitlines()))(below if path in self._gone else f"{below}/"):
                    return True
        return False

    def _finding(self, target: str, places: Sequence[_Place]) -> Finding:
        first = places[0]
        others = list(dict.fromkeys(place.path for place in places if place.path != first.path))
        brief = f"{SIDE_NAMES[self._side]}'s line names `{first.reference.text}`, which is gone"
        if others:
            shown = ", ".join(others[:_OTHERS_SHOWN])
            brief += f", as in {count(len(others), 'more file')} ({shown})"
        change = self._what_happened(target)
        return Finding(
            first.path,
            f"{brief}; {change}",
            line=first.reference.line,
            key=f"{target} is gone",
            cause=change,
            brief=brief,
            detail=change,
            related=(target, *others, *self._new_names(target)),
        )

    def _new_names(self, target: str) -> list[str]:
        changes = self._context.changes.items()
        return [path for path, change in changes if change.name(self._side) == target and path in self._after.tree]

    def _what_happened(self, target: str) -> str:
        is_theirs = not self._theirs.has(target) and any(
            f"{path}/".startswith(f"{target}/") for path in self._context.base
        )
        who = SIDE_NAMES[other(self._side)] if is_theirs else "the merge"
        if new_names := self._new_names(target):
            return f"{who} renamed {target} to {new_names[0]}"
        return f"{who} removed {target}"


def _imported_assets(references: References, path: str) -> Iterator[Reference]:
    """Imports of files such as stylesheets and images. Those of source files are judged with their names."""
    for found in references.imports(path):
        if found.item and not found.item.optional and not any(map(family_of, found.targets)):
            yield found


def _words_for(gone: set[str], after: References) -> set[bytes]:
    """Words of which any reference to one of these files, or to a folder that went with them, has one."""
    names = set()
    for path in gone:
        # A stylesheet imports `_a.scss` as `a`, and `a/_index.scss` too.
        names |= {stem_of(path), stem_of(path).lstrip("_"), name_of(folder_of(path))}
        names.update(name_of(folder) for folder in outward(path) if not after.has(folder))
    return {max(word_set(encode(name)), key=len, default=b"") for name in names}
