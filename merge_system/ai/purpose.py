"""Which of a draft's edits to a file serve one of its conflicts, or a veto that the draft repairs."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from merge_system.analysis.checks import decides_something, has_assertion
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.decide.decisions import Plan
from merge_system.git.objects import Entry
from merge_system.git.repo import encode
from merge_system.git.versions import file_versions
from merge_system.plugin import Finding
from merge_system.syntax.comments import split_comments
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import Hunk, hunks, split_lines, word_set
from merge_system.text.draft import Draft

# A repair lies this many lines from its veto at most, or has a name that the veto quotes.
_NEAR = 3


class Purpose:
    """Lines are also compared by their text, since a finding may tell of changes in several places."""

    def __init__(self, plan: Plan, path: str, result: Entry | None, repaired: Sequence[Finding]) -> None:
        blobs = plan.survey.blobs
        self._path, self._repaired = path, repaired
        self._is_question = path in plan.questions
        self._is_binary = self._is_question and plan.files[path].nature == "binary"
        self._stray: set[bytes] = set()
        self._stray_numbers: set[int] = set()
        self._repairing: set[bytes] = set()
        if self._is_binary:
            return
        question = plan.questions.get(path)
        merged = blobs.content(plan.tree.get(path))
        draft = (question and question.file.resolution.by_git) or Draft((merged,))
        self._conflicts = {region.marked() for region in draft.regions}
        inputs = file_versions(blobs, plan.files[path].change.versions).inputs() if path in plan.files else (merged,)
        # Comments are left out, or an instruction that was planted in one could supply the words.
        base, *sides = (self._live_lines(text) for text in inputs)
        self._of_inputs = {line for lines in (base, *sides) for line in lines}
        self._brought = _words(self._of_inputs.difference(base))
        self._quoted = word_set(encode(" ".join(code for veto in repaired for code in veto.quoted)))

        before, after = draft.items(), split_lines(blobs.content(result))
        self._live = self._live_lines(blobs.content(result))
        for hunk in hunks(before, after):
            self._sort(hunk, before[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end])

    def explains_text(self, finding: Finding) -> bool:
        if not finding.text or finding.line in self._stray_numbers:
            return False
        return self._stray.isdisjoint(_stripped(finding.text))

    def explains_drop(self, finding: Finding) -> bool:
        """A line that a repair replaces need not be named again, nor the other side of a binary file."""
        if self._is_binary:
            return True
        if self._is_question:
            return False  # Any answer makes the vetoes on git's draft go away, and that is no repair.
        lines = _stripped(finding.text)
        return bool(finding.loss and lines) and lines <= self._repairing

    def _live_lines(self, content: bytes) -> list[bytes]:
        return split_lines(split_comments(self._path, content)[0])

    def _sort(self, hunk: Hunk, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        written = dict(enumerate(self._live[hunk.new_start : hunk.new_end], hunk.new_start + 1))
        replaced = self._live_lines(b"".join(old))
        if not self._conflicts.isdisjoint(old):
            stray = self._stray_in_conflict(replaced, written)
            # The lines beside a conflict are none of its business.
            self._stray |= _stripped(set(old) - self._conflicts) - _stripped(new)
        elif self._is_asked_for(hunk, b"".join((*old, *new))):
            stray = self._stray_in_repair(replaced, written)
            self._repairing |= _stripped(replaced) if new else set()
        elif any(not veto.path for veto in self._repaired):
            # A gate that names no file may ask for an edit anywhere. What that drops must still be named.
            stray = self._stray_in_repair(replaced, written)
        else:
            stray = list(written)
            self._stray |= _stripped(replaced)
        if stray:
            self._stray_numbers.update(stray)
            self._stray |= _stripped(written[number] for number in stray)
            # A side's line that was reworded is reported in its own words.
            self._stray |= _stripped(replaced) - _stripped(written.values())

    def _stray_in_conflict(self, conflict: Sequence[bytes], written: dict[int, bytes]) -> list[int]:
        """Text may only join what the conflict, or a side's change, speaks of. A new name or branch is a choice."""
        known = _words(conflict) | self._brought | self._quoted | KEYWORDS
        own = _stripped(conflict)
        stray = []
        for number, line in written.items():
            if not _stripped([line]) <= own and (not _words([line]) <= known or decides_something(line_tokens(line))):
                stray.append(number)
        return stray

    def _stray_in_repair(self, replaced: Sequence[bytes], written: dict[int, bytes]) -> list[int]:
        """A repair may bring values. A call of something unknown, a new branch or another assertion is a choice."""
        known = word_set(b"".join(self._of_inputs)) | self._quoted | KEYWORDS
        decided_before = any(decides_something(line_tokens(line)) for line in replaced)
        stray = []
        for number, line in written.items():
            tokens = line_tokens(line)
            called = {name for name, sign in pairwise(tokens) if sign == b"(" and is_word(name)}
            if not called <= known or has_assertion(tokens) or (decides_something(tokens) and not decided_before):
                stray.append(number)
        return stray

    def _is_asked_for(self, hunk: Hunk, text: bytes) -> bool:
        for veto in self._repaired:
            is_in_file = veto.path == self._path
            if is_in_file and (veto.line is None or hunk.new_start - _NEAR < veto.line <= hunk.new_end + _NEAR):
                return True
            quoted = word_set(encode(" ".join(veto.quoted) or veto.message)) - KEYWORDS
            if veto.path and not quoted.isdisjoint(word_set(text)):
                return True
        return False


def _words(lines: Iterable[bytes]) -> set[bytes]:
    """A word of a string differs from the same word as code."""
    return {token for line in lines for token in line_tokens(line) if is_word(token)}


def _stripped(lines: Iterable[bytes]) -> set[bytes]:
    """Without spaces or a last comma, and without lines that have no word, which could be anywhere."""
    return {b"".join(line.split()).removesuffix(b",") for line in lines if word_set(line)}
