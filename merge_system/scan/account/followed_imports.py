"""Imports that were changed only to reach what the other side renamed or moved, and the uses that changed with them."""

import re
from collections.abc import Iterable

from merge_system.analysis.changes import Change
from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.library import Library
from merge_system.analysis.symbols.lookup import Absent, Found, Module, definitions_in
from merge_system.analysis.symbols.source import Source
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.adaptations import Adaptations
from merge_system.syntax.imports import Import

_QUALIFIED = re.compile(rb"(?<![\w.])(\w+)(?:\.|::)(\w+)")


class FollowedImports:
    """For one file: the sides' imports that lead nowhere in the result, each with the one that stands for it.

    All of it may raise `BeyondLimits`.
    """

    def __init__(self, context: ScanContext, file: ResultFile) -> None:
        self._context, self._file = context, file
        self._imports: dict[str, list[Import]] = {"result": [], "fork": [], "upstream": []}
        self._followers: dict[Import, Import] = {}
        self._pair_imports()

    def _index(self, version: str) -> Index:
        context, key = self._context, (Index, version)
        if key not in context.shared:
            library = context.memo.setdefault(Library, Library(context.blobs))
            context.shared[key] = Index(getattr(context, version), library)
        index: Index = context.shared[key]
        return index

    def _pair_imports(self) -> None:
        after = self._index("result")
        source = after.source(self._file.path)
        if source is None:
            return
        self._imports["result"] = after.imports(source)
        kept = {item.meaning for item in self._imports["result"]}
        for side in SIDES:
            before = self._index(side)
            own = before.source(self._file.change.name(side) or "")
            if own is None:
                continue
            self._imports[side] = before.imports(own)
            for item in self._imports[side]:
                if item.meaning not in kept and isinstance(after.imported(source, item), Absent):
                    self._find_follower(side, source, item, before.imported(own, item))

    def _find_follower(self, side: Side, source: Source, item: Import, old: Found) -> None:
        if isinstance(old, Absent):
            return
        had = {own.meaning for own in self._imports[side]}
        followers = []
        for new in self._imports["result"]:
            if new.meaning not in had and self._is_successor(side, old, self._index("result").imported(source, new)):
                followers.append(new)
        if followers:
            # A file may import one module in several forms.
            self._followers[item] = max(followers, key=lambda new: (new.local == item.local, _form(new) == _form(item)))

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
        before, after = self._index(side), self._index("result")
        own, source = before.source(self._file.change.name(side) or ""), after.source(self._file.path)
        old = next((item for item in self._imports[side] if item.local == was), None)
        new = next((item for item in self._imports["result"] if item.local == now), None)
        if not (own and source and old and new):
            return False
        had_it = definitions_in(before.member(before.imported(own, old), name))
        is_gone = isinstance(after.member(after.imported(source, old), name), Absent)
        return bool(had_it and is_gone and definitions_in(after.member(after.imported(source, new), name)))

    def _serves_a_move(self, new: Import) -> bool:
        """Whether the file uses the new import only for names that have moved there from another of its imports."""
        source = self._index("result").source(self._file.path)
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
        if not all(item in self._followers or (came and not self._is_used(item)) for item in gone):
            return False
        return all(item in self._followers.values() or self._serves_a_move(item) for item in came)

    def _is_used(self, item: Import) -> bool:
        source = self._index("result").source(self._file.path)
        return not item.local or source is None or bool(source.occurrences(item.local))

    def renames(self, old: bytes, new: bytes) -> bool:
        """Whether the two pieces of code differ only in imported names. A string may still have the old one."""
        return self._renamed(old) in (new, self._renamed(new))

    def _renamed(self, code: bytes) -> bytes:
        """With each imported name and quoted module as the file now has it."""
        for old, new in self._followers.items():
            for quote in (b'"', b"'"):
                code = code.replace(quote + old.module + quote, quote + new.module + quote)
            if old.local and new.local:
                code = re.sub(rb"(?<![\w.$])%b(?![\w$])" % re.escape(old.local), new.local.replace(b"\\", rb"\\"), code)
        return code


def _form(item: Import) -> tuple[bool, bool]:
    return item.name is None, item.local == item.module


def _on(imports: Iterable[Import], lines: range) -> list[Import]:
    return [item for item in imports if item.first_line < lines.stop and lines.start <= item.last_line]
