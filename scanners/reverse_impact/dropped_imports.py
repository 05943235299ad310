"""Part of the quick first pass: the names that a file passed on to its importers, and may no longer."""

import re
from collections.abc import Iterator

from merge_system.text.diff import word_set

# No use of a name from outside the repository can be judged, and those of `typing` are in nearly every file.
_PYTHON = re.compile(
    rb"from (?!typing |collections\b)(?P<module>[\w.]++) ++import(?P<names> *+\((?:#.*+|[^)])*+|(?:\\\r?\n|.)*+)"
)
_EXPORT_LIST = re.compile(
    rb"export(?:s *+=| type)? *+\{(?P<names>(?://.*+|/\*.{0,200}?\*/|[^}])*+)(?:\}(?P<module> *+from .*))?"
)
_RUST = rb"use (?P<module>(?:\w++::)*+)(?P<names>(?://.*+|[^;])*+)"
_PUBLIC_USE = re.compile(rb"pub(?:\([\w :]++\))? " + _RUST)
_ANY_USE = re.compile(_RUST)
_CHILD_FILE = re.compile(rb"mod \w++;")
_COMMENT = re.compile(rb"(?:#|//).*")
_BEFORE_BYTES = 40


def dropped_imports(old: bytes, result: bytes) -> set[bytes]:
    """Those that the result lacks, or takes from another module."""
    # In Rust, a module's children see its private imports too.
    rust = _ANY_USE if _CHILD_FILE.search(old) else _PUBLIC_USE
    dropped: set[bytes] = set()
    for pattern in (_PYTHON, _EXPORT_LIST, rust):
        if had := set(_items(pattern, old)):
            dropped |= word_set(b" ".join(item for _, item in had.difference(_items(pattern, result))))
    return dropped


def _items(pattern: re.Pattern[bytes], content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each with its module. A statement in a comment, or under another condition, is another statement."""
    for found in pattern.finditer(content):
        before = content[max(0, found.start() - _BEFORE_BYTES) : found.start()].rpartition(b"\n")[2]
        for item in _COMMENT.sub(b"", found["names"]).split(b","):
            yield before + (found["module"] or b""), item.strip(b" \t\r\n\\({}")
