"""The four versions of a reworked file as lines of live code, for telling a change and searching for it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter

from merge_system.analysis.changes import Change
from merge_system.analysis.verdicts import due
from merge_system.git.objects import Blobs, Entry
from merge_system.plan.sides import Side
from merge_system.plugin import ResultFile
from merge_system.scan.account.lines import Line, shortened, significant_lines
from merge_system.syntax.comments import split_comments


class LiveText:
    """One version of a file. Its `live` text is without comments."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content

    @cached_property
    def _split(self) -> tuple[bytes, Sequence[bytes]]:
        return split_comments(self.path, self.content)

    @cached_property
    def live(self) -> bytes:
        return shortened(self._split[0])

    @property
    def comments(self) -> Sequence[bytes]:
        return self._split[1]

    @cached_property
    def lines(self) -> list[Line]:
        return significant_lines(self.live)

    @cached_property
    def counts(self) -> Counter[bytes]:
        return Counter([line.text for line in self.lines])

    def within(self, numbers: range) -> list[Line]:
        start, stop = (bisect_left(self.lines, end, key=attrgetter("number")) for end in (numbers.start, numbers.stop))
        return self.lines[start:stop]


class LiveVersions:
    """Each version is read on first use."""

    def __init__(self, blobs: Blobs, file: ResultFile) -> None:
        self._blobs, self._file = blobs, file

    @cached_property
    def base(self) -> LiveText:
        return self._read(self._file.change.base)

    @cached_property
    def fork(self) -> LiveText:
        return self._read(self._file.change.fork)

    @cached_property
    def upstream(self) -> LiveText:
        return self._read(self._file.change.upstream)

    @cached_property
    def result(self) -> LiveText:
        return self._read(self._file.result)

    def _read(self, entry: Entry | None) -> LiveText:
        return LiveText(self._file.path, self._blobs.content(entry))

    def of(self, side: Side | None) -> LiveText:
        """Text that both sides have is told by the fork's lines."""
        return self.upstream if side == "upstream" else self.fork

    def source_of(self, change: Change) -> LiveText:
        if change.status == "new" or change.detail == "revived":
            return self.result
        return self.base if change.kind == "deletion" else self.of(change.seen_from)

    def lines_of(self, change: Change) -> Sequence[Line]:
        """The lines that tell a change: its own, without those that the side inherited or the result has."""
        source = self.source_of(change)
        lines = source.within(change.lines)
        if source in (self.base, self.result):
            return lines
        absent = [line for line in lines if self.result.counts[line.text] < source.counts[line.text]]
        written = [line for line in absent if source.counts[line.text] > self.base.counts[line.text]]
        return written or absent or lines[:1]

    @cached_property
    def novel(self) -> list[Line]:
        """The result's lines that the sides' changes to this file do not account for."""
        counts = (self.base.counts, self.fork.counts, self.upstream.counts)
        surplus = set()
        for text, number in self.result.counts.items() - self.fork.counts.items() - self.upstream.counts.items():
            if number > due(*(own[text] for own in counts))[1]:
                surplus.add(text)
        return [line for line in self.result.lines if line.text in surplus] if surplus else []
