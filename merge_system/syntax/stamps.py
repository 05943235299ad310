"""Values that a tool writes as it saves a file, such as dates and execution counts. They are never a conflict."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

from merge_system.syntax.language import Language, Stamp
from merge_system.text.spans import Splice, spliced

Versions = tuple[bytes, bytes, bytes]
"""The base's, the fork's and upstream's."""


def upstreams(_base: bytes, _fork: bytes, upstream: bytes) -> bytes:
    return upstream


def higher(_base: bytes, fork: bytes, upstream: bytes) -> bytes:
    """Of two dates or numbers, however their digits are grouped."""
    return max(upstream, fork, key=lambda value: int(re.sub(rb"\D", b"", value)[:14] or b"0"))


def with_agreed_stamps(language: Language, versions: Versions) -> Versions:
    """The three versions, with each stamp at the value that their merge should have."""
    if language.stamps is None:
        return versions
    base, fork, upstream = (_by_key(language, content) for content in versions)
    agreed = {}
    for key in fork.keys() | upstream.keys():
        stamps = base.get(key), fork.get(key), upstream.get(key)
        values = [
            content[stamp.start : stamp.end] if stamp else b"" for content, stamp in zip(versions, stamps, strict=True)
        ]
        if (value := _agreed_value(stamps, values)) is not None:
            agreed[key] = value
    return (
        _written(versions[0], base, agreed),
        _written(versions[1], fork, agreed),
        _written(versions[2], upstream, agreed),
    )


def _agreed_value(stamps: tuple[Stamp | None, Stamp | None, Stamp | None], values: list[bytes]) -> bytes | None:
    base, fork, upstream = stamps
    old, ours, theirs = values
    if fork is None or upstream is None:
        # One side removed the item. A new stamp on the same subject is no edit that stands in the way.
        kept = fork or upstream
        is_unedited = base is not None and kept is not None and base.subject == kept.subject
        if not is_unedited:
            return None
        return ours if fork else theirs
    if fork.subject != upstream.subject:
        if base and base.subject == fork.subject:
            return theirs
        return ours if base and base.subject == upstream.subject else None
    if ours in (old, theirs):
        return theirs
    if theirs == old:
        return ours
    return upstream.join(old, ours, theirs)


def mixes_subjects(language: Language, result: bytes, parents: Sequence[bytes]) -> bool:
    """Whether the result has something under a stamp that neither side has, such as outputs of two runs."""
    subjects = {stamp.subject for stamp in _stamps(language, result) if stamp.subject}
    for content in parents:
        if subjects:
            subjects -= {stamp.subject for stamp in _stamps(language, content)}
    return bool(subjects)


def without_stamps(language: Language, content: bytes) -> bytes:
    """With every line at its old number. A stamp that has an effect stays."""
    if language.stamps is None:
        return content
    stamps = [stamp for stamp in _stamps(language, content) if not stamp.has_effect]
    blanks: dict[Hashable, bytes] = {}
    for index, stamp in enumerate(stamps):
        value = content[stamp.start : stamp.end]
        is_whole_lines = not value or value.endswith(b"\n")
        blanks[index] = b"\n" * value.count(b"\n") if is_whole_lines else b"0"
    return _written(content, dict(enumerate(stamps)), blanks)


@lru_cache(maxsize=8)
def _stamps(language: Language, content: bytes) -> Sequence[Stamp]:
    return list(language.stamps(content)) if language.stamps else []


def _by_key(language: Language, content: bytes) -> dict[Hashable, Stamp]:
    """Without those whose key is there twice."""
    stamps = _stamps(language, content)
    counts = Counter(stamp.key for stamp in stamps)
    return {stamp.key: stamp for stamp in stamps if counts[stamp.key] == 1}


def _written(content: bytes, stamps: Mapping[Hashable, Stamp], values: Mapping[Hashable, bytes]) -> bytes:
    return spliced(
        content, (Splice(stamp.start, stamp.end, values[key]) for key, stamp in stamps.items() if key in values)
    )
