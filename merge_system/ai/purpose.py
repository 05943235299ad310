"""Which of a draft's edits to a file serve one of its conflicts, or a veto that the draft repairs."""

from collections.abc import Iterable, Sequence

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
    """Lines are compared by their text, since a finding may tell of changes in several places."""

    def __init__(self, plan: Plan, path: str, result: Entry | None, repaired: Sequence[Finding]) -> None:
        blobs = plan.survey.blobs
        self._path, self._repaired = path, repaired
        self._is_binary = path in plan.questions and plan.files[path].nature == "binary"
        self._stray: set[bytes] = set()
        self._repairing: set[bytes] = set()
        if self._is_binary:
            return
        question = plan.questions.get(path)
        merged = blobs.content(plan.tree.get(path))
        draft = (question and question.file.resolution.by_git) or Draft((merged,))
        conflicts = {region.marked() for region in draft.regions}
        inputs = file_versions(blobs, plan.files[path].change.versions).inputs() if path in plan.files else (merged,)
        # Comments are left out, or an instruction that was planted in one could supply the words.
        known = word_set(b"\n".join(split_comments(path, text)[0] for text in inputs)) | KEYWORDS

        before, after = draft.items(), split_lines(blobs.content(result))
        for hunk in hunks(before, after):
            old, new = before[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end]
            if self._repairs(hunk, b"".join((*old, *new))):
                self._repairing |= _stripped(split_lines(b"".join((*old, *new))))
            elif conflicts.isdisjoint(old):
                self._stray |= _stripped((*old, *new))
            elif foreign := [line for line in new if not word_set(split_comments(path, line)[0]) <= known]:
                # A side's line that was reworded is reported in its own words.
                self._stray |= _stripped(foreign) | (_stripped(split_lines(b"".join(old))) - _stripped(new))

    def explains_text(self, finding: Finding) -> bool:
        """In a conflict, text may only join what the file already speaks of. A new name or value is a choice."""
        return bool(finding.text) and self._stray.isdisjoint(_stripped(finding.text))

    def explains_drop(self, finding: Finding) -> bool:
        """A line that a repair replaces need not be named again, nor the other side of a binary file."""
        if self._is_binary:
            return True
        return bool(finding.text) and _stripped(finding.text) <= self._repairing

    def _repairs(self, hunk: Hunk, text: bytes) -> bool:
        for veto in self._repaired:
            if not veto.path:
                return True  # A gate that names no file may ask for anything.
            is_in_file = veto.path == self._path
            if is_in_file and (veto.line is None or hunk.new_start - _NEAR < veto.line <= hunk.new_end + _NEAR):
                return True
            quoted = word_set(encode(" ".join(veto.quoted) or veto.message)) - KEYWORDS
            if not quoted.isdisjoint(word_set(text)):
                return True
        return False


def _stripped(lines: Iterable[bytes]) -> set[bytes]:
    """Without spaces, and without lines that have no word, which could be anywhere."""
    return {b"".join(line.split()) for line in lines if word_set(line)}
