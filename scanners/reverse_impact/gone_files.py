"""One side names a file by its path, as in a build file, and the merge lacks that file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from merge_system.analysis.symbols.references import Reference, References
from merge_system.git.objects import Tree
from merge_system.git.repo import encode
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import BeyondLimits, FileChange, Finding, ScanContext, ScanItem, Side, Unchecked
from merge_system.syntax.languages import family_of
from merge_system.syntax.path_rules import path_rules_of
from merge_system.syntax.project_files import folder_of, folders_around, joined, name_of, outward, stem_of
from merge_system.text.diff import word_set
from merge_system.text.display import count
from merge_system.text.patterns import matcher

from .last_commit import with_last_commit
from .trees import Trees

_Reader = Callable[[References, str], Iterator[Reference]]

# A build makes `config.h` from `config.h.in`, and `parser.c` from `parser.y`.
_TEMPLATE_ENDINGS = (".in", ".cmake", ".template", ".tpl", ".j2")
_GENERATOR_ENDINGS = (".y", ".l", ".ac", ".am")
_OTHERS_SHOWN = 3


class _Place(NamedTuple):
    path: str
    reference: Reference


class _Suspect(NamedTuple):
    """A changed file whose side's lines may name a file that is gone: by its path, or in an import of an asset."""

    path: str
    by_path: bool
    by_import: bool


def check_gone_files(trees: Trees) -> Iterator[ScanItem]:
    """One veto for each file or folder that is gone."""
    sides = {side: References(getattr(trees.context, side), trees.library) for side in SIDES}
    after = References(trees.result.tree, trees.library, trees.reads)
    for side in SIDES:
        if trees.gone_from(side):
            yield from _GoneFiles(trees, side, sides[side], sides[other(side)], after).check()


def _removed_by_other(context: ScanContext, side: Side) -> frozenset[str]:
    """The side's paths that the other side deleted or renamed."""
    own: Tree = getattr(context, side)
    return frozenset(own).intersection(context.base).difference(getattr(context, other(side)))


def _suspects(context: ScanContext, side: Side, also_gone: frozenset[str], edited: frozenset[str]) -> list[_Suspect]:
    """For any result that lacks no more of the side's files than the other side does, and those `also_gone`.

    The result has the other side's version of a file wherever git's has, unless the file is `edited`.
    This reads every changed file, so an answer that keeps or deletes one must not make it start over.
    """
    gone = _removed_by_other(context, side) | also_gone
    own: Tree = getattr(context, side)
    words_for_gone = _words_for(gone, folders_around(own.keys() - gone))
    assets = [word_set(encode(name_of(path))) for path in gone if not family_of(path)]
    changes = []
    for change in context.changes.values():
        if change.entry(side) is None or (_is_taken_from(change, other(side)) and change.path not in edited):
            continue
        if path_rules_of(change.path) or (assets and family_of(change.path)):
            changes.append(change)
    context.blobs.prefetch(entry for change in changes for entry in (change.fork, change.upstream))
    found = []
    for change in changes:
        own_lines, their_lines = (context.blobs.content(change.entry(one)).split(b"\n") for one in (side, other(side)))
        written = b"\n".join(set(own_lines).difference(their_lines))
        words = word_set(written)
        if words.isdisjoint(words_for_gone):
            continue
        rules = path_rules_of(change.path)
        by_path = bool(rules and re.search(rules.hint, written))
        by_import = bool(family_of(change.path)) and any(name <= words for name in assets)
        if by_path or by_import:
            found.append(_Suspect(change.path, by_path, by_import))
    return found


def _is_taken_from(change: FileChange, side: Side) -> bool:
    return change.merged == change.entry(side) and not change.conflicted


class _GoneFiles:
    """The references in the lines of `side`. `own` is its tree, and `theirs` the other side's."""

    def __init__(self, trees: Trees, side: Side, own: References, theirs: References, after: References) -> None:
        self._trees, self._context, self._side = trees, trees.context, side
        self._own, self._theirs, self._after = own, theirs, after

    def check(self) -> Iterator[ScanItem]:
        also_gone = self._trees.gone_from(self._side) - self._trees.constant(_removed_by_other, self._side)
        places = defaultdict(list)
        for suspect in self._trees.constant(_suspects, self._side, also_gone, self._edited()):
            if not self._has_own_lines(self._context.changes[suspect.path]):
                continue
            broken = self._trees.outcomes.of(("gone files", self._side, suspect), partial(self._check_file, suspect))
            if isinstance(broken, Unchecked):
                yield broken
                continue
            for target, reference in broken:
                places[target].append(_Place(suspect.path, reference))
        findings = {target: self._finding(target, found) for target, found in places.items()}
        yield from with_last_commit(self._context, other(self._side), findings)

    def _edited(self) -> frozenset[str]:
        """The files that git takes whole from the other side, and that the result has otherwise."""
        edited = set()
        for path, change in self._context.changes.items():
            if self._after.tree.get(path) not in (change.merged, None) and _is_taken_from(change, other(self._side)):
                edited.add(path)
        return frozenset(edited)

    def _has_own_lines(self, change: FileChange) -> bool:
        entry = self._after.tree.get(change.path)
        return entry not in (None, change.entry(other(self._side))) and change.path not in self._context.undecided

    def _check_file(self, suspect: _Suspect) -> list[tuple[str, Reference]] | Unchecked:
        """Each target that the file has lost, with the reference to it."""
        change = self._context.changes[suspect.path]
        broken: list[tuple[str, Reference]] = []
        try:
            if suspect.by_path:
                broken += self._broken(change, References.paths)
            if suspect.by_import:
                broken += self._broken(change, _imported_assets)
        except BeyondLimits as error:
            return Unchecked(change.path, str(error))
        return [(target, reference) for target, reference in broken if not self._is_generated(target)]

    def _broken(self, change: FileChange, reader: _Reader) -> Iterator[tuple[str, Reference]]:
        had = {found.text: found.targets for found in reader(self._own, change.name(self._side) or "")}
        lost = {text: targets[0] for text, targets in had.items() if targets and self._are_gone(targets)}
        if not lost:
            return
        theirs = reader(self._theirs, change.name(other(self._side)) or "")
        was_broken = {found.text for found in theirs if not found.targets}
        for found in reader(self._after, change.path):
            if found.text in lost and not found.targets and found.text not in was_broken:
                yield lost[found.text], found

    def _are_gone(self, targets: Sequence[str]) -> bool:
        if any(map(self._after.has, targets)):
            return False
        for path in targets:
            self._trees.reads.file(path)
        return self._context.undecided.isdisjoint(targets)

    def _is_generated(self, path: str) -> bool:
        """Whether the result has a template for it, or ignores it, as when a project stops committing an output."""
        stem = joined(folder_of(path), stem_of(path))
        sources = [path + ending for ending in _TEMPLATE_ENDINGS] + [stem + ending for ending in _GENERATOR_ENDINGS]
        files = self._trees.result.files
        if files.first_present(sources):
            return True
        for folder in outward(path):
            patterns = files.read(joined(folder, ".gitignore"))
            below = path.removeprefix(folder).lstrip("/")
            with suppress(ValueError):
                if matcher(tuple(patterns.splitlines()))(below if path in self._own.tree else f"{below}/"):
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


def _words_for(gone: Set[str], remaining_folders: Set[str]) -> set[bytes]:
    """Words of which any reference to one of these files, or to a folder that went with them, has one."""
    names = set()
    for path in gone:
        # A stylesheet imports `_a.scss` as `a`, and `a/_index.scss` too.
        names |= {stem_of(path), stem_of(path).lstrip("_"), name_of(folder_of(path))}
        names.update(name_of(folder) for folder in outward(path) if folder not in remaining_folders)
    return {max(word_set(encode(name)), key=len, default=b"") for name in names}
