"""Telling a version or a date from other numbers in a unit, and which of two is higher."""

import re
from collections.abc import Collection, Iterable

from merge_system.analysis.tokens import IN_STRING, Tokens, is_word
from merge_system.text.diff import hunks
from merge_system.text.regexes import lazy_regex

_VERSION = lazy_regex(rb"\0?(v?)(\d{1,20}(?:[._-]\d{1,20})*)")
_VERSION_NAME = lazy_regex(
    rb"(?i)version(?:_?(?:code|name|number|info|str|string|major|minor|micro|patch|build))?_*\b|copyright|sdk\b|year"
)
_STAGES = (b"dev", b"alpha", b"beta", b"rc")
_VERSION_PART = lazy_regex(rb"\0?(?:v?\d[\w.-]*|[.-]|%b)" % b"|".join(_STAGES))
_ADDRESS = lazy_regex(rb"(?:\d{1,3}\.){3}\d{1,3}")
_DATE = lazy_regex(rb"(?:19|20)\d\d[_-]?[01]\d[_-]?[0-3]\d")
_PARENT_KEYS = (b"down_revision", IN_STRING + b"prevId")
_DJANGO_MIGRATION = lazy_regex(rb"\x000\d{3}_[A-Za-z]\w*")


class VersionNumbers:
    """For one side's unit. In a manifest, any number may be a version."""

    def __init__(self, own: Tokens, *, is_manifest: bool) -> None:
        self._own, self._is_manifest = own, is_manifest

    def order(self, base: Tokens, result: Tokens, missing: Collection[bytes]) -> int:
        """Above 0 if the side only raised versions and the result's are higher, below 0 if they are lower."""
        places = [index for index, token in enumerate(self._own) if token in missing and is_word(token)]
        in_result = _aligned(self._own, result)
        in_base = _aligned(self._own, base)
        for index in places:
            own = self._parse(self._own[index])
            standing = self._parse(in_result.get(index))
            earlier = self._parse(in_base.get(index))
            if own is None or standing is None:
                return 0
            if earlier is not None and earlier > own:
                return 0
            if standing < own:
                return -1
        if not places or len(missing) > len(places):
            return 0
        return 1

    def is_raised_further(self, base: Tokens, result: Tokens, differing: Iterable[bytes]) -> bool:
        """Whether the side set or raised a version, and the result differs only by a higher one.

        A migration's parent is the version of the schema that it starts from, so another parent counts too.
        """
        differing = list(differing)
        if _is_other_parent(self._own, result, differing):
            return True
        if not all(map(_VERSION_PART.fullmatch, differing)):
            return False
        if b"<" in b"".join(self._own):
            return False  # An upper bound is there to keep higher versions out.
        own = self._release(self._own)
        return bool(own) and self._release(base) < own < self._release(result)

    def _release(self, tokens: Tokens) -> tuple[int, ...]:
        """The numbers of the unit's first version, and of what follows it, as in `2.0.0-beta.3`."""
        for index, token in enumerate(tokens):
            if numbers := self._parse(token):
                rest = b" ".join(tokens[index + 1 :]).lower()
                padded = (*numbers, 0, 0, 0)[:4]
                return (*padded, _stage(rest), *map(int, re.findall(rb"\d{1,20}", rest)))
        return ()

    def _parse(self, token: bytes | None) -> tuple[int, ...] | None:
        """A ratio such as 0.2 is no version, unless its name or its file says so."""
        found = _VERSION.fullmatch(token or b"")
        if found is None:
            return None
        prefix, digits = found.groups()
        numbers = tuple(map(int, re.split(rb"[._-]", digits)))
        if self._is_manifest or _VERSION_NAME.search(b" ".join(self._own)):
            return numbers
        if _ADDRESS.fullmatch(digits):
            return None
        if prefix or digits.count(b".") > 1 or _DATE.match(digits):
            return numbers
        return None


def _is_other_parent(own: Tokens, result: Tokens, differing: Collection[bytes]) -> bool:
    """Whether only the name of a migration's parent differs. The graph of migrations tells if the new one is right."""
    if not differing or not all(token.startswith(IN_STRING) for token in differing):
        return False
    if own[:1] == result[:1] and own[0] in _PARENT_KEYS:
        return True
    return len(own) == len(result) and all(map(_DJANGO_MIGRATION.fullmatch, differing))


def _stage(suffix: bytes) -> int:
    """A final release ranks above every stage before it."""
    for rank, name in enumerate(_STAGES):
        if name in suffix:
            return rank
    return len(_STAGES)


def _aligned(tokens: Tokens, others: Tokens) -> dict[int, bytes]:
    """For each token that was replaced one for one, what stands in its place."""
    found: dict[int, bytes] = {}
    for hunk in hunks(tokens, others):
        if hunk.old_end - hunk.old_start == hunk.new_end - hunk.new_start:
            found |= dict(enumerate(others[hunk.new_start : hunk.new_end], hunk.old_start))
    return found
