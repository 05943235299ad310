"""One side uses a name that no import leads to, such as an Android resource, and the merge no longer declares it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from typing import NamedTuple

from merge_system.git.objects import Entry, Tree
from merge_system.git.repo import decode, encode
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import FileChange, Finding, ScanContext, Side
from merge_system.syntax.comments import split_comments
from merge_system.syntax.name_readers import ANY_NAME
from merge_system.syntax.name_rules import NAME_KINDS, NameKind, Names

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


def check_gone_names(context: ScanContext) -> Iterator[Finding]:
    """A finding for each use. Those of one name share a fault."""
    decided = [change for change in context.changes.values() if change.path not in context.undecided]
    for side in SIDES:
        altered = [change for change in decided if _is_altered(context, change, side)]
        written = [change for change in decided if change.entry(side) and _is_altered(context, change, other(side))]
        for kind in NAME_KINDS:
            yield from _GoneNames(context, side, kind).check(altered, written)


def _is_altered(context: ScanContext, change: FileChange, side: Side) -> bool:
    """Whether the result has another version of the file than `side`, or has it elsewhere."""
    return context.result.get(change.path) != change.entry(side) or change.name(side) not in (change.path, None)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _match(sources: Sequence[Names], path: str) -> re.Match[str] | None:
    for source in sources:
        if found := _compiled(source.paths).fullmatch(path):
            return found
    return None


def _is_read(sources: Sequence[Names], path: str) -> bool:
    """An image declares its name by its path, and is never loaded."""
    return any(source.read and _compiled(source.paths).fullmatch(path) for source in sources)


def _covered(use: _Mention, mentions: Iterable[_Mention]) -> bool:
    return any(mention.covers(use) for mention in mentions)


class _GoneNames:
    """The uses of one kind of name in the lines of `side`."""

    def __init__(self, context: ScanContext, side: Side, kind: NameKind) -> None:
        self._context, self._side, self._kind = context, side, kind

    def check(self, altered: Sequence[FileChange], written: Sequence[FileChange]) -> Iterator[Finding]:
        """Each step runs only if the one before it left something, and only the last ones search whole trees."""
        removed = self._removed(altered, {change.path for change in written})
        if not removed:
            return
        uses = [use for use in self._uses(written, removed.keys()) if self._home(use, removed[use.name])]
        if uses:
            uses = self._undeclared(uses)
        if uses:
            uses = self._new_in_merge(uses)
        if not uses:
            return
        doubts = self._in_tree(self._kind.doubts, self._context.result, uses)
        for use in uses:
            home = self._home(use, removed[use.name])
            yield self._finding(use, home, self._kind.is_certain and not _covered(use, doubts))

    def _removed(self, altered: Sequence[FileChange], written: Set[str]) -> dict[bytes, list[_Mention]]:
        """By name, the side's declarations that their files no longer have."""
        declarations = self._kind.declarations
        declaring = []
        for change in altered:
            found = _match(declarations, change.name(self._side) or "")
            # A name that holds in one file only is safe unless the side has lines of its own there.
            if found and (found.groupdict().get("scope") != change.path or change.path in written):
                declaring.append((change, self._context.result.get(change.path)))
        removed = defaultdict(list)
        self._context.blobs.prefetch(
            entry
            for change, result in declaring
            for entry in (change.entry(self._side), result)
            if _is_read(declarations, change.path)
        )
        for change, result in declaring:
            own = (change.name(self._side) or "", change.entry(self._side))
            if self._kind.hint and self._kind.hint not in self._context.blobs.content(own[1]):
                continue
            kept = {(found.name, found.scope) for found in self._read(declarations, (change.path, result))}
            for mention in self._read(declarations, own):
                if (mention.name, mention.scope) not in kept:
                    removed[mention.name].append(mention)
        return dict(removed)

    def _uses(self, written: Sequence[FileChange], names: Set[bytes]) -> Iterator[_Mention]:
        """Those in the result that the side's version of the file has too."""
        changes = {change.path: change for change in written}
        files = [(path, self._context.result.get(path)) for path in changes]
        for use in self._search(self._kind.uses, files, names):
            change = changes[use.path]
            own = (change.name(self._side) or "", change.entry(self._side))
            if self._search(self._kind.uses, [own], {use.name}):
                yield use

    def _home(self, use: _Mention, removed: Sequence[_Mention]) -> str:
        """The file that declared the name for this use. Empty if none did."""
        homes = [mention.path for mention in removed if mention.covers(use)]
        if not homes or (use.path in homes and not self._kind.within_file):
            return ""
        return homes[0]

    def _undeclared(self, uses: Sequence[_Mention]) -> list[_Mention]:
        """A file with an open question may come to declare whatever either side's version of it does."""
        sources = (*self._kind.declarations, *self._kind.excuses)
        declared = self._in_tree(sources, self._context.result, uses)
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

    def _in_tree(self, sources: Sequence[Names], tree: Tree, uses: Sequence[_Mention]) -> list[_Mention]:
        """The mentions of the names that `uses` have. What holds in one file only is read from their files alone."""
        names, users = {use.name for use in uses}, {use.path for use in uses}
        mentions = []
        for source in sources:
            files = []
            for path, entry in tree.items():
                found = _match([source], path)
                if found and (found.groupdict().get("scope") != path or path in users):
                    files.append((path, entry))
            mentions += self._search([source], files, names)
        return mentions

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
