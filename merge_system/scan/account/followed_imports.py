"""Imports that were changed only to reach what the other side renamed or moved, and the uses that changed with them."""

import re
from collections.abc import Iterable
from functools import cache

from merge_system.analysis.changes import Change
from merge_system.analysis.symbols.library import Library
from merge_system.analysis.symbols.lookup import Absent, Found, Module, definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.adaptations import Adaptations
from merge_system.scan.account.other_files import OtherFiles
from merge_system.syntax.imports import Import
from merge_system.text.regexes import lazy_regex

_QUALIFIED = lazy_regex(rb"(?<![\w.])(\w+)(?:\.|::)(\w+)")


class FollowedImports:
    """For one file: the sides' imports that lead nowhere in the result, each with the one that stands for it.

    All of it may raise `BeyondLimits`.
    """

    def __init__(self, context: ScanContext, others: OtherFiles, file: ResultFile) -> None:
        self._context, self._file = context, file
        self._index = cache(lambda version: others.index(version).afresh())
        library: Library = context.memo.setdefault(Library, Library(context.blobs))
        self._source = library.source({file.path: file.result}, file.path) if file.result else None
        self._imports: dict[str, list[Import]] = {"result": [], "fork": [], "upstream": []}
        if self._source:
            self._imports["result"] = library.imports(self._source)
            for side in SIDES:
                own = self._source_in(side)
                self._imports[side] = library.imports(own) if own else []
        kept = {item.meaning for item in self._imports["result"]}
        self._gone = dict.fromkeys(item for side in SIDES for item in self._imports[side] if item.meaning not in kept)
        self._follower = cache(self._find_follower)

    def _source_in(self, side: Side) -> Source | None:
        return self._index(side).source(self._file.change.name(side) or "")

    def _find_follower(self, item: Import) -> Import | None:
        """For an import that is gone. This reads other files, so it is asked only where it matters."""
        return self._follower_from("upstream", item) or self._follower_from("fork", item)

    def _follower_from(self, side: Side, item: Import) -> Import | None:
        had = {own.meaning for own in self._imports[side]}
        came = [new for new in self._imports["result"] if new.meaning not in had]
        own, source = self._source_in(side), self._source
        if not (came and own and source) or item not in self._imports[side]:
            return None
        after = self._index("result")
        if not isinstance(after.imported(source, item), Absent):
            return None
        old = self._index(side).imported(own, item)
        if isinstance(old, Absent):
            return None
        followers = [new for new in came if self._is_successor(side, old, after.imported(source, new))]
        # A file may import one module in several forms.
        return max(followers, key=lambda new: (new.local == item.local, _form(new) == _form(item)), default=None)

    def _is_successor(self, side: Side, old: Found, new: Found) -> bool:
        if isinstance(old, Module):
            changes = self._context.changes
            paths = new.files if isinstance(new, Module) else ()
            return any(path in changes and changes[path].name(side) in old.files for path in paths)
        if not definitions_in(old) or not definitions_in(new):
            return False
        was, now = definitions_in(old)[0].name, definitions_in(new)[0].name
        return was == now or Adaptations.of(self._context, other(side)).renamed(was, now)

    def requalifies(self, change: Change, old: bytes, new: bytes) -> bool:
        """Whether the two pieces of code differ only in the module before a name that has moved there."""
        before, after = _QUALIFIED.split(old), _QUALIFIED.split(new)
        # Each match gives a qualifier and a name, between the texts around it.
        if before[::3] != after[::3] or before[2::3] != after[2::3]:
            return False
        uses = zip(before[1::3], after[1::3], before[2::3], strict=True)
        return all(was == now or self._has_moved(change.seen_from, was, now, name) for was, now, name in uses)

    def _has_moved(self, side: Side, was: bytes, now: bytes, name: bytes) -> bool:
        own, source = self._source_in(side), self._source
        old = next((item for item in self._imports[side] if item.local == was), None)
        new = next((item for item in self._imports["result"] if item.local == now), None)
        if not (own and source and old and new):
            return False
        before, after = self._index(side), self._index("result")
        had_it = definitions_in(before.member(before.imported(own, old), name))
        is_gone = isinstance(after.member(after.imported(source, old), name), Absent)
        return bool(had_it and is_gone and definitions_in(after.member(after.imported(source, new), name)))

    def _serves_a_move(self, new: Import) -> bool:
        """Whether the file uses the new import only for names that have moved there from another of its imports."""
        source = self._source
        names = {name for module, name in _QUALIFIED.findall(source.live) if module == new.local} if source else set()
        olds = [(side, item.local) for side in SIDES for item in self._imports[side] if item.local]
        return bool(names) and all(
            any(self._has_moved(side, local, new.local, name) for side, local in olds) for name in names
        )

    def explain_import(self, change: Change) -> bool:
        """Whether all that differs in the statement has followed."""
        is_new = change.status == "new"
        own = [] if is_new else _on(self._imports[change.seen_from], change.lines)
        standing = _on(self._imports["result"], change.lines if is_new else change.standing_lines)
        in_result = {item.meaning for item in self._imports["result"]}
        in_sides = {item.meaning for side in SIDES for item in self._imports[side]}
        gone = [item for item in own if item.meaning not in in_result]
        came = [item for item in standing if item.meaning not in in_sides]
        if not gone and not came:
            return False
        if not all((came and not self._is_used(item)) or self._follower(item) for item in gone):
            return False
        return all(item in map(self._follower, self._gone) or self._serves_a_move(item) for item in came)

    def _is_used(self, item: Import) -> bool:
        source = self._source
        return not item.local or source is None or bool(source.occurrences(item.local))

    def renames(self, old: bytes, new: bytes) -> bool:
        """Whether the two pieces of code differ only in imported names. A string may still have the old one."""
        return self._renamed(old) in (new, self._renamed(new))

    def _renamed(self, code: bytes) -> bytes:
        """With each imported name and quoted module as the file now has it."""
        for old in self._gone:
            is_named = (old.local and old.local in code) or old.module in code
            new = self._follower(old) if is_named else None
            if new is None:
                continue
            for quote in (b'"', b"'"):
                code = code.replace(quote + old.module + quote, quote + new.module + quote)
            if old.local and new.local:
                code = re.sub(rb"(?<![\w.$])%b(?![\w$])" % re.escape(old.local), new.local.replace(b"\\", rb"\\"), code)
        return code


def _form(item: Import) -> tuple[bool, bool]:
    return item.name is None, item.local == item.module


def _on(imports: Iterable[Import], lines: range) -> list[Import]:
    return [item for item in imports if item.first_line < lines.stop and lines.start <= item.last_line]
