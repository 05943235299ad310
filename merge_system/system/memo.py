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
    """`stored` has the tables of an earlier command. Each is unpickled only when it is asked for."""

    def __init__(self, stored: Mapping[str, bytes] | None = None) -> None:
        self._stored = dict(stored or {})
        self._tables: dict[str, dict[Any, Any]] = {}
        self._states: dict[str, object] = {}

    def table(self, name: str) -> dict[Any, Any]:
        if name not in self._tables:
            self._tables[name] = pickle.loads(self._stored[name]) if name in self._stored else {}
            self._states[name] = _state(self._tables[name])
        return self._tables[name]

    def pickled(self, dumps: Callable[[object], bytes]) -> Mapping[str, bytes]:
        for name, table in self._tables.items():
            if self._states[name] != _state(table):
                self._stored[name] = dumps(table)
                self._states[name] = _state(table)
        return self._stored


def _state(table: dict[Any, Any]) -> object:
    """Changes when a key is added, even if the oldest one goes."""
    return len(table), next(reversed(table), None)


def kept(memo: Memo, name: str) -> dict[Any, Any]:
    """A table whose keys name all that their values depend on. Both must be plain data, which can be pickled."""
    tables: KeptTables = memo.get(KeptTables) or memo.setdefault(KeptTables, KeptTables())
    return tables.table(name)


def latest(memo: Memo, name: str, key: Hashable, make: Callable[[], Value]) -> Value:
    """For large values, of which only those that were last asked for are kept."""
    table: dict[Hashable, Value] = kept(memo, name)
    value = table.pop(key) if key in table else make()
    table[key] = value
    if len(table) > _LATEST:
        del table[next(iter(table))]
    return value
