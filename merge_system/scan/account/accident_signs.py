"""Signs that a loss is an accident and no choice. They order the findings, and decide nothing."""

from collections.abc import Sequence
from functools import cached_property

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word
from merge_system.plugin import ResultFile
from merge_system.scan.account.lines import plain_lines
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set
from merge_system.text.draft import merge_lines

_SMALL = 4


class Signs:
    def __init__(self, file: ResultFile, versions: LiveVersions) -> None:
        self._file, self._versions = file, versions

    def of(self, changes: Sequence[Change]) -> tuple[str, ...]:
        versions = self._versions
        holds = {
            "outside a conflict": not all(map(self._is_in_conflict, changes)),
            "name still used": any(map(self._is_still_used, changes)),
            "sensitive": self._file.is_sensitive,
            "uncontested": any(change.status == "lost" for change in changes),
            "damaged": any(change.status == "damaged" for change in changes),
            "small": sum(len(versions.lines_of(change)) for change in changes) <= _SMALL,
            "file taken whole": self._file.result in self._file.change.versions,
        }
        return tuple(sign for sign, is_so in holds.items() if is_so)

    def was_in_question(self, change: Change) -> bool:
        """An answer accepts what its question listed, and not what a move elsewhere in the file brought back."""
        if change.detail != "moved" or not self._file.change.conflicted:
            return True
        return self._is_in_conflict(change)

    def is_gone(self, change: Change) -> bool:
        """Whether it has a word that is nowhere in the result's file."""
        words = word_set(b" ".join(change.words or change.tokens))
        return change.kind != "deletion" and not words <= self._result_words

    def _is_in_conflict(self, change: Change) -> bool:
        if not self._file.change.conflicted:
            return False
        return any(line.text in self._contested for line in self._versions.lines_of(change))

    @cached_property
    def _contested(self) -> set[bytes]:
        versions = self._versions
        regions = merge_lines(versions.base.content, versions.fork.content, versions.upstream.content).regions
        return plain_lines(region.base + region.fork + region.upstream for region in regions)

    def _is_still_used(self, change: Change) -> bool:
        """Whether the result uses a name that only the lost unit brought."""
        if change.status != "lost" or change.kind != "insertion" or change.side is None:
            return False
        names = word_set(change.name)
        if change.is_import:
            names = {token for token in change.words or change.tokens if is_word(token)} - KEYWORDS
        return bool((names & self._result_words) - self._words_of_others[change.side])

    @cached_property
    def _result_words(self) -> set[bytes]:
        return word_set(self._versions.result.live)

    @cached_property
    def _words_of_others(self) -> dict[str, set[bytes]]:
        return {"fork": word_set(self._versions.upstream.live), "upstream": word_set(self._versions.fork.live)}
