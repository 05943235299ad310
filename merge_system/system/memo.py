"""Work that a later scan of the same merge can use again, also in a later command of an open run."""

import pickle
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

Value = TypeVar("Value")
Memo = dict[object, Any]
"""One for each merge. What is put there directly lasts as long as the process."""

# A review takes a few scans, and so does a trial of its repairs.
_LATEST = 8


class KeptTables:
    """`stored` has the tables of earlier commands, each in pieces. A table is unpickled only when it is asked for."""

    def __init__(self, stored: Mapping[str, list[bytes]] | None = None) -> None:
        self._stored = dict(stored or {})
        self._tables: dict[str, dict[Any, Any]] = {}
        self._as_stored: dict[str, dict[Any, Any]] = {}

    def table(self, name: str) -> dict[Any, Any]:
        if name not in self._tables:
            table = {}
            for piece in self._stored.get(name, ()):
                table.update(pickle.loads(piece))
            self._tables[name], self._as_stored[name] = table, dict(table)
        return self._tables[name]

    def pickled(self, dumps: Callable[[object], bytes]) -> Mapping[str, list[bytes]]:
        """What was put in a table becomes a further piece of it. One from which a key has gone is pickled anew."""
        shrunk = {name for name, table in self._tables.items() if not self._as_stored[name].keys() <= table.keys()}
        for name, new in self.take_new().items():
            if name in shrunk:
                self._stored[name] = [dumps(self._tables[name])]
            elif new:
                self._stored[name] = [*self._stored.get(name, ()), dumps(new)]
        return self._stored

    def take_new(self) -> dict[str, dict[Any, Any]]:
        """By table, what was put in it since it was read, or since the last call."""
        new = {}
        for name, table in self._tables.items():
            before = self._as_stored[name]
            new[name] = {key: value for key, value in table.items() if key not in before or before[key] is not value}
            self._as_stored[name] = dict(table)
        return new


def kept_tables(memo: Memo) -> KeptTables:
    tables: KeptTables = memo.get(KeptTables) or memo.setdefault(KeptTables, KeptTables())
    return tables


def kept(memo: Memo, name: str) -> dict[Any, Any]:
    """A table whose keys name all that their values depend on. Both must be plain data, which can be pickled."""
    return kept_tables(memo).table(name)


def latest(memo: Memo, name: str, key: Hashable, make: Callable[[], Value]) -> Value:
    """For large values, of which only those that were last asked for are kept."""
    table: dict[Hashable, Value] = kept(memo, name)
    value = table.pop(key) if key in table else make()
    table[key] = value
    if len(table) > _LATEST:
        del table[next(iter(table))]
    return value
