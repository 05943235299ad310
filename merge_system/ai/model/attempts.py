"""One conflicted file on its way through the executor's rounds."""

from collections.abc import Sequence
from typing import NamedTuple

from merge_system.ai.guardrails import Secrecy
from merge_system.ai.model import roles
from merge_system.ai.model.client import Prompt, Reply
from merge_system.ai.model.prompt_context import Briefs, quoted
from merge_system.decide.model_advice import Attempt
from merge_system.decide.questions import Question
from merge_system.scan.runner import Reported
from merge_system.text.draft import Draft
from merge_system.text.editing import editable
from merge_system.text.splice import newline_of

MAX_ATTEMPTS = 3
_MAX_FAULTS = 5
_MAX_REMEMBERED = 4000
_WITHHELD = "the result does not fit something that may not be shown to a model"


class _Fault(NamedTuple):
    for_person: str
    for_model: str


class Case:
    """`texts` has the conflicts' current texts. Those that a fault points to are asked for again; the rest stay."""

    def __init__(self, question: Question, draft: Draft, briefs: Briefs) -> None:
        self.question = question
        self.path = question.path
        self._draft = draft
        self._regions = draft.regions
        self.briefs = [briefs.conflict(question.file.change, draft, number) for number in range(len(self._regions))]
        self._newline = newline_of(draft)
        # For each conflict, its earlier texts and what was wrong with each.
        self._refused: list[list[tuple[str, Sequence[str]]]] = [[] for _ in self._regions]
        self._faults: dict[int, list[_Fault]] = {}
        self._replies: dict[int, str] = {}
        self.texts: dict[int, bytes] = {}
        self.attempts: list[Attempt] = []
        self.is_over = False

    def prompts(self) -> dict[int, Prompt]:
        wanted = (number for number in range(len(self._regions)) if number not in self.texts)
        return {
            number: roles.executor_prompt(self.briefs[number], self._refused[number][-MAX_ATTEMPTS:])
            for number in wanted
        }

    def read_reply(self, number: int, reply: Reply) -> None:
        self._replies[number] = reply.text
        try:
            self.texts[number] = roles.read_resolution(reply, self._regions[number], self._newline)
            self._replies[number] = editable(self.texts[number])
        except roles.Malformed as error:
            self.refuse(str(error), number)
        except roles.Unsure:
            self.refuse("the model is unsure", number)
            self.is_over = True

    @property
    def is_complete(self) -> bool:
        return len(self.texts) == len(self._regions)

    @property
    def ordered_texts(self) -> tuple[bytes, ...]:
        return tuple(self.texts[number] for number in range(len(self._regions)))

    def content(self) -> bytes:
        return self._draft.filled(self.ordered_texts)

    def for_the_judge(self) -> str:
        return "".join(
            brief + quoted("RESULT", text) for brief, text in zip(self.briefs, self.ordered_texts, strict=True)
        )

    def refuse_for_vetoes(self, vetoes: Sequence[Reported], secrecy: Secrecy) -> None:
        for veto in vetoes:
            finding = veto.finding
            fault = f"{veto.scanner}: {finding.message}"
            is_withheld = secrecy.withheld_source(veto.scanner, finding.path) or secrecy.withheld_message(fault)
            lines = secrecy.shown_lines(
                veto.lines, scanner=veto.scanner, path=finding.path, message=finding.message, cause=finding.cause
            )
            number = self._nearest(finding.line) if finding.line else None
            self.refuse(fault, number, for_model="\n".join([_WITHHELD if is_withheld else fault, *lines]))

    def refuse(self, fault: str, number: int | None = None, *, for_model: str = "") -> None:
        """Without a conflict's `number`, the fault counts against all."""
        numbers = range(len(self._regions)) if number is None else [number]
        for own in numbers:
            self._faults.setdefault(own, []).append(_Fault(fault, for_model or fault))

    def _nearest(self, line: int) -> int:
        """The number of the conflict that is nearest to a line of the result."""
        texts = iter(self.ordered_texts)
        distances = []
        start = 1
        for chunk in self._draft.chunks:
            if isinstance(chunk, bytes):
                start += chunk.count(b"\n")
                continue
            end = start + next(texts).count(b"\n")
            distances.append(max(start - line, line - end + 1, 0))
            start = end
        return distances.index(min(distances))

    def end_round(self) -> bool:
        """Records the round as a failed attempt if anything was refused, and says whether it was."""
        if not self._faults:
            return False
        replies = {number: self._replies[number][:_MAX_REMEMBERED] for number in sorted(self._faults)}
        for number, faults in self._faults.items():
            self._refused[number].append((replies[number], [fault.for_model for fault in faults[:_MAX_FAULTS]]))
            self.texts.pop(number, None)
        distinct = list(dict.fromkeys(fault.for_person for own in self._faults.values() for fault in own))
        self.attempts.append(Attempt(tuple(replies.values()), tuple(distinct[:_MAX_FAULTS])))
        self._faults = {}
        if len(self.attempts) >= MAX_ATTEMPTS:
            self.is_over = True
        return True
