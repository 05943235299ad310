"""What a model said of a file, and how that changes the file's question."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.questions import Question, store
from merge_system.git.objects import Blobs, Edits, Tree
from merge_system.git.trailers import Answer, Claim, fingerprint

Obstacle = Literal["not_asked", "withheld", "too_large", "budget", "endpoint", "declined", "unsure", "refused"]


class Exchange(Struct, frozen=True):
    """One call: all that the model saw, and all that it said."""

    role: str
    model: str
    prompt: str
    reply: str


class Attempt(Struct, frozen=True):
    """A result that was refused, with the model's reply, and why."""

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
    def needs_a_person(self) -> bool:
        """Whether the result does more than join both sides' changes. No trust level lets that be applied."""
        return bool(self.explained or self.answer or self.files)

    @property
    def held_briefly(self) -> str:
        """For a question's evidence, which an agent can read. The rest may be a gate's raw output."""
        return self.held.partition(": ")[0]

    @property
    def notes(self) -> dict[str, str]:
        """For the person who answers, by title."""
        notes = {}
        if self.intents:
            notes["What each side wants, in the model's reading"] = "The fork: {}\nUpstream: {}".format(*self.intents)
        if self.held != self.held_briefly:
            notes["Why the model's result is held back"] = self.held
        if self.patch:
            notes["What the model's proposal changes further"] = self.patch
        for number, attempt in enumerate(self.attempts, 1):
            faults = "".join(f"Refused: {fault}\n" for fault in attempt.faults)
            notes[f"The model's attempt {number}"] = faults + "⋮\n".join(attempt.texts)
        return notes


def proposed_edits(blobs: Blobs, tree: Tree, question: Question, advice: Advice) -> Edits:
    """What the model's result writes. Empty if it has none, or none that fits the question."""
    if advice.answer:
        edits = dict(question.options.get(advice.answer, {}))
    elif advice.texts is not None and question.draft:
        edits = {question.path: store(blobs, question.file.change, question.draft.filled(advice.texts))}
    else:
        return {}
    for path, content in advice.files.items():
        if known := edits.get(path) or tree.get(path):
            edits[path] = blobs.add(content, known.mode)
    return edits


def with_proposal(blobs: Blobs, tree: Tree, question: Question, advice: Advice) -> Question:
    """A result that is held back stays on offer, but never in place of what the rules recommend."""
    if question.remembered:
        return question
    edits = proposed_edits(blobs, tree, question, advice)
    if not edits:
        return _saying_why(question, advice.no_proposal)
    if advice.held and question.recommended:
        return replace(
            question, evidence=f"{question.evidence}; the model's result is held back, because {advice.held_briefly}"
        )
    # `git rm` gives the first answer that fits, and is to mean `delete`.
    offered = (*question.offered, "proposal") if advice.answer else ("proposal", *question.offered)
    return replace(
        question.with_option("proposal", edits),
        offered=tuple(dict.fromkeys(offered)),
        recommended=None if advice.held else "proposal",
        evidence=_evidence(advice, question.path),
        by_model=advice.model,
        drafted=_drafted(advice, edits),
    )


def _saying_why(question: Question, obstacle: NoProposal | None) -> Question:
    if obstacle is None or (obstacle.kind == "not_asked" and question.recommended):
        return question
    reason = f"{question.file.reason}; no proposal from the model: {obstacle.detail}"
    return replace(question, file=replace(question.file, reason=reason))


def _evidence(advice: Advice, path: str) -> str:
    what = f"`{advice.answer}` ({advice.reason})" if advice.answer else "this"
    if advice.files:
        what += f", with further changes in {', '.join(advice.files)}"
    said = f"not recommended, because {advice.held_briefly}" if advice.held else "the scanners and the judge passed it"
    sentences = [f"the model {advice.model} proposed {what}; {said}"]
    for item in advice.explained:
        title = "Its choice" if item.claim.kind == "choice" else "Its new text"
        place = "" if item.path == path else f" in {item.path}"
        sentences.append(f"{title}{place}: {item.message}. Its reason: {item.claim.reason.rstrip('.')}")
    return ". ".join(sentences)


def _drafted(advice: Advice, edits: Edits) -> dict[str, Answer]:
    """Such an answer has no `result`, so it covers only the losses that its claims name."""
    if not advice.needs_a_person:
        return {}
    answers = {}
    for path, entry in edits.items():
        claims = tuple(item.claim for item in advice.explained if item.path == path)
        answers[path] = Answer("proposal", wrote=fingerprint(entry), claims=claims)
    return answers
