"""One question on its way through the executor's rounds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from merge_system.ai.model import roles
from merge_system.ai.model.client import Prompt, Reply, Unavailable
from merge_system.ai.model.edits import edited_contents
from merge_system.ai.model.feedback import MAX_ATTEMPTS, Fault, Tries, plain_fault
from merge_system.ai.model.prompt_context import quoted, shown_patch
from merge_system.ai.model.replies import Malformed, Resolution, Side, Unsure, one_block_each, read_resolution
from merge_system.decide.model_advice import Advice, NoProposal
from merge_system.decide.questions import Question
from merge_system.errors import MergeError
from merge_system.text.draft import Draft
from merge_system.text.splice import newline_of, splice_conflict


class Case(ABC):
    """`resolution` is what the replies so far add up to, and `advice` the result that this gives.

    `related` shows the other files that the last vetoes named.
    """

    def __init__(self, question: Question, brief: str) -> None:
        self.question, self.path, self.brief = question, question.path, brief
        self.related = ""
        self.tries = Tries()
        self.resolution = Resolution()
        self.advice = Advice()
        self.first_prompt = self.prompt()
        self._last_reply = ""

    @abstractmethod
    def prompt(self) -> Prompt: ...

    @abstractmethod
    def _result_of(self, reply: Reply, read_other: Callable[[str], bytes]) -> Advice:
        """Adds the reply to `resolution`."""

    @abstractmethod
    def result_for_the_judge(self) -> str: ...

    @property
    def has_result(self) -> bool:
        return self.advice.texts is not None

    @property
    def paths(self) -> list[str]:
        """The files that its result writes."""
        return list(dict.fromkeys((self.path, *self.advice.files)))

    @property
    def is_open(self) -> bool:
        return not self.has_result and self.advice.no_proposal is None

    @property
    def reply_to_cache(self) -> str:
        """After a refusal, the replies are joined into the one that would have passed at once."""
        return self.resolution.as_reply() if self.tries.attempts else self._last_reply

    def read_reply(self, reply: Reply | Unavailable, read_other: Callable[[str], bytes]) -> None:
        """`read_other` gives another file that the reply edits, or raises `Malformed` if it may not."""
        if isinstance(reply, Unavailable):
            self.advice = Advice(no_proposal=NoProposal(reply.kind, str(reply)), is_complete=False)
            return
        self._last_reply = reply.text
        try:
            self.advice = self._result_of(reply, read_other)
        except (Malformed, MergeError) as error:
            self.refuse([plain_fault(str(error))])
        except Unsure:
            self.refuse([plain_fault("the model is unsure")])
            self.advice = Advice(no_proposal=NoProposal("unsure", "it is unsure"))
        if reply.is_declined:
            self.advice = Advice(no_proposal=NoProposal("declined", reply.fault))

    def refuse(self, faults: Sequence[Fault]) -> None:
        self.tries.refuse(self._last_reply, faults)
        self.advice = Advice()
        if len(self.tries.attempts) >= MAX_ATTEMPTS:
            detail = f"{MAX_ATTEMPTS} attempts were refused, the last for this: {self.tries.last_fault}"
            self.advice = Advice(no_proposal=NoProposal("refused", detail))


class ConflictCase(Case):
    """A file with conflicts of text."""

    def __init__(self, question: Question, brief: str, draft: Draft) -> None:
        self._draft = draft
        super().__init__(question, brief)

    def prompt(self) -> Prompt:
        return roles.conflicts_prompt(self.brief + self.related, len(self._draft.regions), self.tries.refusals)

    def _result_of(self, reply: Reply, read_other: Callable[[str], bytes]) -> Advice:
        count = len(self._draft.regions)
        given = read_resolution(reply, conflicts=count)
        self.resolution = self.resolution.revised(given)
        is_empty = not (given.conflicts or given.edits or given.explained)
        if is_empty or len(self.resolution.conflicts) < count:
            raise Malformed(one_block_each(count))
        texts = tuple(self._text(number) for number in range(1, count + 1))

        def read(path: str) -> bytes:
            return self._draft.filled(texts) if path == self.path else read_other(path)

        files = edited_contents(self.resolution.edits, read)
        patch = "".join(shown_patch(path, read(path), content) for path, content in files.items())
        return Advice(texts=texts, reason=self.resolution.reason, files=files, patch=patch)

    def _text(self, number: int) -> bytes:
        region, given = self._draft.regions[number - 1], self.resolution.conflicts[number]
        if isinstance(given, Side):
            return region.fork if given.name == "fork" else region.upstream
        text = given.text
        # A fenced block cannot say that the file's last line has no end.
        if not any(side.endswith(b"\n") for side in (region.fork, region.upstream)):
            text = text.removesuffix("\n")
        return splice_conflict(region, text, newline_of(self._draft))

    def result_for_the_judge(self) -> str:
        parts = []
        for number, text in enumerate(self.advice.texts or (), 1):
            parts.append(quoted(f"RESULT for conflict {number}", text))
        if self.advice.patch:
            parts.append(quoted("RESULT outside the conflicts", self.advice.patch))
        return "".join(parts)


class WholeFileCase(Case):
    """A file that one side deleted, or a binary one."""

    def prompt(self) -> Prompt:
        return roles.whole_file_prompt(self.brief, self.question.offered, self.tries.refusals)

    def _result_of(self, reply: Reply, read_other: Callable[[str], bytes]) -> Advice:
        self.resolution = given = read_resolution(reply, options=self.question.offered)
        if not given.answer or not given.reason:
            options = " or ".join(map(str.upper, self.question.offered))
            raise Malformed(f"the reply must have a line with {options}, and a line `REASON: ...`")
        return Advice(texts=(), answer=given.answer, reason=given.reason)

    def result_for_the_judge(self) -> str:
        return quoted("RESULT", f"{self.advice.answer}, because: {self.advice.reason}")
