"""One side uses a name that no import leads to, such as an Android resource, and the merge no longer declares it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import cache, partial
from typing import NamedTuple

from merge_system.git.objects import Entry, Tree
from merge_system.git.repo import decode, encode
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import FileChange, Finding, ScanContext, Side
from merge_system.syntax.comments import split_comments
from merge_system.syntax.name_readers import ANY_NAME
from merge_system.syntax.name_rules import NAME_KINDS, Names
from merge_system.syntax.reads import Search
from merge_system.system.memo import kept

from .trees import Trees

_SEPARATORS = re.sub(rb"[^A-Za-z0-9]", b" ", bytes(range(256)))

_File = tuple[str, Entry | None]


class _Mention(NamedTuple):
    """A declaration or a use. `name` is normalized, and `scope` is a file, or a folder with its closing slash."""

    name: bytes
    spelling: bytes
    path: str
    line: int
    scope: str

    def covers(self, use: "_Mention") -> bool:
        if self.name not in (use.name, ANY_NAME):
            return False
        if self.scope and not self.scope.endswith("/"):
            return use.path == self.scope
        return use.path.startswith(self.scope)


_Step = Callable[[_File, _File], Iterable[_Mention]]
"""It is given the side's version of a file, and the result's."""


class _InFiles(Search, frozen=True):
    """Through those whose paths match, and whose names hold beyond the file itself."""

    paths: str

    def may_find(self, path: str, content: Callable[[], bytes]) -> bool:
        found = _compiled(self.paths).fullmatch(path)
        return found is not None and not _is_own_scope(found, path)


def check_gone_names(trees: Trees) -> Iterator[Finding]:
    """A finding for each use. Those of one name share a fault."""
    for side in SIDES:
        for number in range(len(NAME_KINDS)):
            yield from _GoneNames(trees, side, number).check()


def _files_matching(context: ScanContext, side: Side, patterns: Sequence[str]) -> dict[str, bool]:
    """The changed files whose paths on that side match. Each with whether its names hold in the file alone."""
    found = {}
    for pattern in reversed(patterns):
        expression = _compiled(pattern)
        for path, change in context.changes.items():
            if matched := expression.fullmatch(change.name(side) or ""):
                found[path] = _is_own_scope(matched, path)
    return {path: found[path] for path in context.changes if path in found}


def _is_own_scope(found: re.Match[str], path: str) -> bool:
    return found.groupdict().get("scope") == path


def _is_altered(context: ScanContext, change: FileChange, side: Side) -> bool:
    """Whether the result has another version of the file than `side`, or has it elsewhere."""
    return context.result.get(change.path) != change.entry(side) or change.name(side) not in (change.path, None)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _is_read(sources: Sequence[Names], path: str) -> bool:
    """An image declares its name by its path, and is never loaded."""
    return any(source.read and _compiled(source.paths).fullmatch(path) for source in sources)


def _words(text: bytes) -> list[bytes]:
    """The runs of ASCII letters and digits, after an empty one that stands for a name such as `$_`."""
    return [b"", *text.translate(_SEPARATORS).split()]


def _covered(use: _Mention, mentions: Iterable[_Mention]) -> bool:
    return any(mention.covers(use) for mention in mentions)


class _GoneNames:
    """The uses of one kind of name in the lines of `side`. `number` is the kind's place in `NAME_KINDS`."""

    def __init__(self, trees: Trees, side: Side, number: int) -> None:
        self._trees, self._context, self._side = trees, trees.context, side
        self._number, self._kind = number, NAME_KINDS[number]

    def check(self) -> list[Finding]:
        """Each step runs only if the one before it left something, and only the last ones search whole trees."""
        removed = self._removed()
        if not removed:
            return []
        homes = {use: self._home(use, removed[use.name]) for use in self._uses(frozenset(removed))}
        at_risk = tuple((use, home) for use, home in homes.items() if home)
        if not at_risk:
            return []
        key = ("gone names", self._side, self._number, at_risk)
        return self._trees.outcomes.of(key, partial(self._judge, dict(at_risk)))

    def _judge(self, homes: dict[_Mention, str]) -> list[Finding]:
        uses = self._undeclared(list(homes))
        if uses:
            uses = self._new_in_merge(uses)
        if not uses:
            return []
        doubts = self._in_result(self._kind.doubts, uses)
        return [self._finding(use, homes[use], self._kind.is_certain and not _covered(use, doubts)) for use in uses]

    def _decided_files(self, sources: Sequence[Names]) -> Iterator[tuple[FileChange, bool]]:
        """As `_files_matching`, for these sources."""
        patterns = tuple(source.paths for source in sources)
        for path, is_own_scope in self._trees.constant(_files_matching, self._side, patterns).items():
            if path not in self._context.undecided:
                yield self._context.changes[path], is_own_scope

    def _has_own_lines(self, change: FileChange) -> bool:
        return change.entry(self._side) is not None and _is_altered(self._context, change, other(self._side))

    def _once_each(
        self, step: Hashable, sources: Sequence[Names], changes: Sequence[FileChange], work: _Step
    ) -> Iterator[_Mention]:
        """For a step that reads only the side's and the result's version of each file."""
        known: dict[object, list[_Mention]] = kept(self._context.memo, "mentions of names")
        result = self._context.result
        job = (self._side, self._number, step)
        keys = [(job, change.path, result.get(change.path)) for change in changes]
        new = {key: change for key, change in zip(keys, changes, strict=True) if key not in known}
        read = [change for change in new.values() if _is_read(sources, change.path)]
        self._context.blobs.prefetch(
            entry for change in read for entry in (change.entry(self._side), result.get(change.path))
        )
        for key, change in new.items():
            known[key] = list(work((change.name(self._side) or "", change.entry(self._side)), key[1:]))
        for key in keys:
            yield from known[key]

    def _removed(self) -> dict[bytes, list[_Mention]]:
        """By name, the side's declarations that their files no longer have."""
        declaring = []
        for change, is_own_scope in self._decided_files(self._kind.declarations):
            # A name that holds in one file only is safe unless the side has lines of its own there.
            if _is_altered(self._context, change, self._side) and (not is_own_scope or self._has_own_lines(change)):
                declaring.append(change)
        removed = defaultdict(list)
        for mention in self._once_each("removed", self._kind.declarations, declaring, self._removed_from):
            removed[mention.name].append(mention)
        return dict(removed)

    def _removed_from(self, own: _File, result: _File) -> Iterator[_Mention]:
        if self._kind.hint and self._kind.hint not in self._context.blobs.content(own[1]):
            return
        remaining = {(found.name, found.scope) for found in self._read(self._kind.declarations, result)}
        for mention in self._read(self._kind.declarations, own):
            if (mention.name, mention.scope) not in remaining:
                yield mention

    def _uses(self, names: frozenset[bytes]) -> Iterator[_Mention]:
        written = [change for change, _ in self._decided_files(self._kind.uses) if self._has_own_lines(change)]
        last_words = {_words(name)[-1] for name in names}
        return self._once_each(names, self._kind.uses, written, partial(self._uses_in, names, last_words))

    def _uses_in(self, names: Set[bytes], last_words: Set[bytes], own: _File, result: _File) -> Iterator[_Mention]:
        """Those in the result that the side's version of the file has too."""
        # A look at the words is several times quicker than the patterns.
        words = _words(self._context.blobs.content(result[1]))
        if not self._kind.joins_words and last_words.isdisjoint(words):
            return
        uses = list(self._read(self._kind.uses, result, names))
        had = {use.name for use in self._read(self._kind.uses, own, names)} if uses else set()
        yield from (use for use in uses if use.name in had)

    def _home(self, use: _Mention, removed: Sequence[_Mention]) -> str:
        """The file that declared the name for this use. Empty if none did."""
        homes = [mention.path for mention in removed if mention.covers(use)]
        if not homes or (use.path in homes and not self._kind.within_file):
            return ""
        return homes[0]

    def _undeclared(self, uses: Sequence[_Mention]) -> list[_Mention]:
        """A file with an open question may come to declare whatever either side's version of it does."""
        sources = (*self._kind.declarations, *self._kind.excuses)
        declared = self._in_result(sources, uses)
        waiting = [self._context.changes[path] for path in self._context.undecided]
        versions = [(change.path, change.entry(side)) for change in waiting for side in SIDES]
        declared += self._search(sources, versions, {use.name for use in uses})
        return [use for use in uses if not _covered(use, declared)]

    def _new_in_merge(self, uses: Sequence[_Mention]) -> list[_Mention]:
        """A name that the other side itself uses without declaring it comes from elsewhere, as from a package."""
        theirs: Tree = getattr(self._context, other(self._side))
        declared = self._in_tree(self._kind.declarations, theirs, uses)
        excused = self._in_tree(self._kind.excuses, theirs, uses)
        bare = [use for use in self._in_tree(self._kind.uses, theirs, uses) if not _covered(use, declared + excused)]
        own = self._in_tree(self._kind.declarations, getattr(self._context, self._side), uses)
        # Only a use that the side's declaration would serve tells anything about that declaration.
        supplied = [mention for mention in own if any(map(mention.covers, bare))]
        return [use for use in uses if not _covered(use, supplied)]

    def _finding(self, use: _Mention, home: str, is_certain: bool) -> Finding:
        changer = other(self._side)
        theirs: Tree = getattr(self._context, changer)
        is_theirs = not self._search(self._kind.declarations, [(home, theirs.get(home))], {use.name})
        who = SIDE_NAMES[changer] if is_theirs else "the merge"
        name = f"the {self._kind.noun} `{decode(use.spelling)}`"
        brief = f"{SIDE_NAMES[self._side]}'s line uses {name}, which is gone"
        if not is_certain:
            brief += " unless another package supplies it"
        change = f"{who} removed {name} from {home}"
        return Finding(
            use.path,
            f"{brief}; {change}",
            "veto" if is_certain else "warning",
            use.line,
            key=f"{self._kind.noun} {decode(use.name)} is gone",
            cause=change,
            brief=brief,
            detail=change,
            related=(home,),
            fault=f"{self._kind.noun} {decode(use.name)} is gone from {home}",
        )

    def _in_result(self, sources: Sequence[Names], uses: Sequence[_Mention]) -> list[_Mention]:
        for source in sources:
            self._trees.reads.search(_InFiles(source.paths))
        for use in uses:
            self._trees.reads.file(use.path)
        return self._in_tree(sources, self._context.result, uses)

    def _in_tree(self, sources: Sequence[Names], tree: Tree, uses: Sequence[_Mention]) -> list[_Mention]:
        """The mentions of the names that `uses` have. What holds in one file only is read from their files alone."""
        names, users = {use.name for use in uses}, {use.path for use in uses}
        mentions = []
        for source in sources:
            files = []
            for found in filter(None, map(_compiled(source.paths).fullmatch, tree)):
                path = found.string
                if path in users or not _is_own_scope(found, path):
                    files.append((path, tree[path]))
            mentions += self._search_once(source, files, frozenset(names))
        return mentions

    def _search_once(self, source: Names, files: Sequence[_File], names: frozenset[bytes]) -> list[_Mention]:
        """This may read most of a tree, and an answer seldom changes what it is asked."""
        kind = self._kind
        position = [*kind.declarations, *kind.uses, *kind.excuses, *kind.doubts].index(source)
        digest = hashlib.sha256(encode("\0".join(f"{entry and entry.oid} {path}" for path, entry in files))).digest()
        known: dict[object, list[_Mention]] = kept(self._context.memo, "mentions of names in trees")
        key = (self._number, position, names, digest)
        if key not in known:
            known[key] = self._search([source], files, names)
        return known[key]

    def _search(self, sources: Sequence[Names], files: Sequence[_File], names: Set[bytes]) -> list[_Mention]:
        self._context.blobs.prefetch(entry for path, entry in files if _is_read(sources, path))
        return [mention for file in files for mention in self._read(sources, file, names)]

    def _read(self, sources: Sequence[Names], file: _File, wanted: Set[bytes] | None = None) -> Iterator[_Mention]:
        """With `wanted`, only those names, each with its line. Otherwise all names, without lines."""
        path, entry = file
        if entry is None:
            return
        for source in sources:
            found = _compiled(source.paths).fullmatch(path)
            if not found:
                continue
            scope = found.groupdict().get("scope", "")
            if source.read is None:
                spelling = encode(f"{found['type']}/{found['name']}")
                if self._is_wanted(spelling, wanted):
                    yield _Mention(self._kind.normalize(spelling), spelling, path, 0, scope)
                continue
            content = self._context.blobs.content(entry)
            # Taking comments out costs more than a search, and most files have none of the names.
            if wanted and not any(self._is_wanted(spelling, wanted) for spelling, _ in source.read(content)):
                continue
            live = split_comments(path, content)[0]
            for spelling, offset in source.read(live):
                if self._is_wanted(spelling, wanted):
                    line = live.count(b"\n", 0, offset) + 1 if wanted else 0
                    yield _Mention(self._kind.normalize(spelling), spelling, path, line, scope)

    def _is_wanted(self, spelling: bytes, wanted: Set[bytes] | None) -> bool:
        return wanted is None or spelling == ANY_NAME or self._kind.normalize(spelling) in wanted
