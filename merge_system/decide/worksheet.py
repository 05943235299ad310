"""A file as a person works on it: one text, with places in which a side can be chosen or new text typed."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from merge_system.decide.conflict_answers import BY_HAND, picked, text_of, words_of
from merge_system.decide.decisions import Decisions, Plan, WouldReplaceEdits, answer, is_hand_edited
from merge_system.git.objects import Blobs, Entry
from merge_system.text.diff import is_binary, split_lines
from merge_system.text.draft import Draft
from merge_system.text.editing import editable, shown_lines, text_lines
from merge_system.text.hunk_draft import hunk_draft
from merge_system.text.locate import Span, has_run, locate
from merge_system.text.splice import join_texts, lacks_line_end, newline_of, splice_file

# What a worksheet starts from is one of these two, or the name of an answer for the whole file.
CONFLICTS = "conflicts"
MERGED = "merged"
# In a hunk, the pick that leaves it as it was at the start.
UNCHANGED = "proposal"

_HUNK_PICK = re.compile(r", hunk (\d+) ([\w-]+)")


class Worksheet(NamedTuple):
    """The places are the regions of `draft`: the question's conflicts, or else the hunks of what `show` gives.

    `content` is the file as the person first sees it, and `picks` what its answer has chosen in each place.
    """

    path: str
    show: str
    draft: Draft
    content: bytes
    picks: Sequence[str]

    def spans(self, text: str, picks: Sequence[str]) -> list[Span]:
        """The places in `text`, where `picks` were made."""
        lines = text_lines(text)
        expected = []
        for region, pick in zip(self.draft.regions, picks, strict=True):
            own = text_of(region, pick)
            if own is None:
                own = region.marked() if editable(region.marked()) in text else b""
            expected.append(shown_lines(own))
        found = locate(self.draft, expected, lines)
        return [Span(start, end, pick) for (start, end), pick in zip(found, picks, strict=True)]

    def words(self, text: str, spans: Sequence[Span]) -> list[str]:
        """For each place its pick, or BY_HAND where the picked lines no longer stand."""
        lines = text_lines(text)
        words = []
        for region, span in zip(self.draft.regions, spans, strict=True):
            own = text_of(region, span.pick)
            stands = own is not None and has_run(lines[span.start : span.end], shown_lines(own))
            words.append(span.pick if stands else BY_HAND)
        return words

    def filled(self, words: Sequence[str]) -> bytes:
        """The file with these picks, and with nothing typed."""
        remaining, newline = iter(words), newline_of(self.draft)
        texts = []
        for chunk in self.draft.chunks:
            texts.append(chunk if isinstance(chunk, bytes) else text_of(chunk, next(remaining), newline) or b"")
        return join_texts(texts)

    def written(self, text: str, words: Sequence[str]) -> bytes:
        """The bytes for `text`. A line that was there, or that comes from a side, has the bytes that it had."""
        sides = [side for region in self.draft.regions for side in (region.base, region.upstream, region.fork)]
        start = self._with_picks(words)
        # A marker line has a line end even where neither side ends with one.
        if self._ends_in_markers() and words[-1] == BY_HAND and lacks_line_end(start):
            text = text.removesuffix("\n")
        return splice_file(start, text, sides)

    def _ends_in_markers(self) -> bool:
        regions = self.draft.regions
        return bool(regions) and self.content.endswith(regions[-1].marked())

    def _with_picks(self, words: Sequence[str]) -> bytes:
        """`content`, with each new pick in its place. Both sides stand in for a conflict that was typed over."""
        bom = BOM_UTF8 if self.show != CONFLICTS and self.content.startswith(BOM_UTF8) else b""
        newline = newline_of(self.draft)
        lines = split_lines(self.content.removeprefix(bom))
        spans = self.spans(editable(self.content), self.picks)
        for region, span, word in reversed(list(zip(self.draft.regions, spans, words, strict=True))):
            is_open = b"".join(lines[span.start : span.end]) == region.marked()
            own = text_of(region, "both" if is_open and word == BY_HAND else word, newline)
            if own is not None and word != span.pick:
                lines[span.start : span.end] = [own]
        return bom + join_texts(lines)


def hunk_choice(show: str, words: Sequence[str]) -> str:
    """An answer such as `merged, hunk 3 fork`."""
    parts = [show]
    for number, word in enumerate(words, 1):
        if word != UNCHANGED:
            parts.append(f"hunk {number} {word}")
    return ", ".join(parts)


def usual_show(plan: Plan, decisions: Decisions, blobs: Blobs, path: str) -> str:
    """What the file's answer was made from. For an open question, its recommendation or else its conflicts."""
    question, given = plan.questions.get(path), decisions.answers.get(path)
    draft = question.draft if question else None
    if given and _HUNK_PICK.search(given.choice):
        return given.choice.partition(",")[0]
    if given and given.choice in plan.options(path):
        is_pick = given.choice != "proposal" and draft and gives_picks(plan, blobs, path, draft, given.choice)
        return CONFLICTS if is_pick else given.choice
    if question is None or path in plan.standing.answers:
        return MERGED
    if question.recommended and not given and path not in decisions.edits:
        return question.recommended
    return CONFLICTS if draft else MERGED


def gives_picks(plan: Plan, blobs: Blobs, path: str, draft: Draft, choice: str) -> bool:
    """False where the answer is more than a pick in each conflict, as a model's proposal or a file's move is."""
    edits = plan.edits_for(path, choice)
    return edits is not None and blobs.read(edits.get(path)) == picked(draft, choice)


def worksheet(plan: Plan, decisions: Decisions, blobs: Blobs, path: str, show: str) -> Worksheet | None:
    """None where the file would be gone, or is not text."""
    question = plan.questions.get(path)
    if show == CONFLICTS and question and question.draft:
        return _of_conflicts(plan, decisions, blobs, path, question.draft)
    options = plan.options(path)
    if show not in options:
        show = MERGED
    start = _text(blobs, options[show].get(path) if show in options else plan.entry(Decisions(), path))
    content = _text(blobs, entry_for(plan, decisions, blobs, path, show))
    if content is None:
        return None
    inputs = _inputs(plan, blobs, path)
    draft = hunk_draft(inputs, start) if inputs and start is not None else Draft((content,))
    given = decisions.answers.get(path)
    chosen = dict(_HUNK_PICK.findall(given.choice)) if given and given.choice.startswith(f"{show},") else {}
    picks = [chosen.get(str(number), UNCHANGED) for number in range(1, len(draft.regions) + 1)]
    return Worksheet(path, show, draft, content, picks)


def entry_for(plan: Plan, decisions: Decisions, blobs: Blobs, path: str, show: str) -> Entry | None:
    """The file as the answer `show` would leave it, with its hand edits. Otherwise, the file as it is."""
    is_given = path in decisions.answers and show == usual_show(plan, decisions, blobs, path)
    if show in plan.options(path) and not is_given:
        with suppress(WouldReplaceEdits):
            return answer(plan, decisions, path, show, blobs=blobs).edits.get(path)
    return plan.entry(decisions, path)


def _of_conflicts(plan: Plan, decisions: Decisions, blobs: Blobs, path: str, draft: Draft) -> Worksheet | None:
    is_begun = path in decisions.edits and usual_show(plan, decisions, blobs, path) == CONFLICTS
    no_picks = [""] * len(draft.regions)
    if not is_begun and not is_hand_edited(plan, decisions, blobs, path):
        return Worksheet(path, CONFLICTS, draft, draft.render(), no_picks)
    content = _text(blobs, plan.entry(decisions, path))
    if content is None:
        return None
    given = decisions.answers.get(path)
    if given and gives_picks(plan, blobs, path, draft, given.choice):
        return Worksheet(path, CONFLICTS, draft, content, words_of(draft, given.choice))
    return Worksheet(path, CONFLICTS, draft, content, no_picks)


def _inputs(plan: Plan, blobs: Blobs, path: str) -> list[bytes] | None:
    """The base's, the fork's and upstream's text. None where they are the same, or one is not text."""
    if path not in plan.files:
        return None
    inputs = []
    for entry in plan.files[path].change.versions:
        text = _text(blobs, entry) if entry else b""
        if text is None:
            return None
        inputs.append(text)
    return inputs


def _text(blobs: Blobs, entry: Entry | None) -> bytes | None:
    content = blobs.read(entry) if entry and entry.is_file else None
    return None if content is None or is_binary(content) else content
