"""What a model said of a file, and how that changes the file's question."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.questions import Question, store
from merge_system.git.objects import Blobs
from merge_system.git.trailers import Claim

Obstacle = Literal["not_asked", "withheld", "too_large", "budget", "endpoint", "declined", "unsure", "refused"]


class Exchange(Struct, frozen=True):
    """One call: all that the model saw, and all that it said."""

    role: str
    model: str
    prompt: str
    reply: str


class Attempt(Struct, frozen=True):
    """A result that was refused, with each conflict's text, and why."""

    texts: tuple[str, ...]
    faults: tuple[str, ...]


class NoProposal(Struct, frozen=True):
    """Why a question got no proposal. `detail` quotes no withheld file, since an agent may read it."""

    kind: Obstacle
    detail: str


class Explained(Struct, frozen=True):
    """Something that a proposal drops or writes anew, with the scanner's message on it."""

    path: str
    message: str
    claim: Claim


class Advice(Struct, frozen=True):
    """`texts` has each conflict's text in a result that the scanners passed, and `held` says why it is not recommended.

    For a file that can only be taken whole, `texts` is empty and `answer` names the option. `files` has the content
    of each file that the proposal changes outside its conflicts, and `patch` shows those changes.
    With `is_complete` unset, an outage or the budget cut the work short, and the next `resume` takes it up.
    """

    model: str = ""
    texts: tuple[bytes, ...] | None = None
    held: str = ""
    is_applied: bool = False
    attempts: tuple[Attempt, ...] = ()
    intents: tuple[str, str] | None = None
    concern: str = ""
    exchanges: tuple[Exchange, ...] = ()
    is_complete: bool = True
    answer: str = ""
    reason: str = ""
    files: dict[str, bytes] = {}
    patch: str = ""
    explained: tuple[Explained, ...] = ()
    repairs_tried: int = 0
    no_proposal: NoProposal | None = None

    @property
    def notes(self) -> dict[str, str]:
        """For the person who answers, by title."""
        notes = {}
        if self.intents:
            notes["What each side wants, in the model's reading"] = "The fork: {}\nUpstream: {}".format(*self.intents)
        for number, attempt in enumerate(self.attempts, 1):
            faults = "".join(f"Refused: {fault}\n" for fault in attempt.faults)
            notes[f"The model's attempt {number}"] = faults + "⋮\n".join(attempt.texts)
        return notes


def with_proposal(blobs: Blobs, question: Question, advice: Advice) -> Question:
    """A result that is held back stays on offer, but never in place of what the rules recommend."""
    if advice.texts is None or not question.draft or question.remembered or (advice.held and question.recommended):
        return question
    entry = store(blobs, question.file.change, question.draft.filled(advice.texts))
    said = f"not recommended, because {advice.held}" if advice.held else "the scanners and the judge passed it"
    return replace(
        question.with_option("proposal", {question.path: entry}),
        offered=tuple(dict.fromkeys(("proposal", *question.offered))),
        recommended=None if advice.held else "proposal",
        evidence=f"the model {advice.model} proposed this; {said}",
        by_model=advice.model,
    )
