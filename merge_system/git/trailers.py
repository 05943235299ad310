"""Decisions as commit trailers, so that they travel with the merge to every clone."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from merge_system.errors import InvalidDocument
from merge_system.git.objects import Entry

FORMAT_VERSION = "1"
FORMAT = "Merge-Format"
ANSWER = "Merge-Answer"
WAIVER = "Merge-Waiver"
FIX = "Merge-Fix"
UNDO = "Merge-Undo"
REDO = "Merge-Redo"
UPSTREAM = "Merge-Upstream"
PREFIX = "Merge-Prefix"
BASE = "Merge-Base"
# `git subtree` writes these two.
SUBTREE_FOLDER = "git-subtree-dir"
SUBTREE_COMMIT = "git-subtree-split"
REASON = "Reason"
# Trailers, run state and the ledger all store an accepted recommendation as a reason that starts with this.
AS_RECOMMENDED = "as recommended"

Source = Literal["person", "config", "precedent", "model", "agent", "remembered"]


def fingerprint(entry: Entry | None) -> str:
    return f"{entry.mode}:{entry.oid[:16]}" if entry else "deleted"


class Claim(Struct, frozen=True):
    """A finding that an agent has accounted for. `parts` are the ids of its changes.

    A `choice` waits until a person has confirmed it. `text` serves a conflict or a veto, and is only shown.
    Without `parts`, it stands for an edit in which the scanners see nothing.
    `model` names the model that made it, where it is part of a proposal that a person took.
    """

    id: str
    reason: str
    parts: tuple[str, ...]
    kind: Literal["choice", "text"] = "choice"
    is_confirmed: bool = False
    model: str = ""


class Answer(Struct, frozen=True):
    """`result` fingerprints what the answer gave. `covers` names the changes it dropped, if the file changed after.

    `wrote` fingerprints an agent's or a model's text, which covers no loss. It serves only while the run is open.
    So does `is_objected`: an agent's edit was recorded with vetoes, and they stand until the file is answered anew.
    """

    choice: str
    result: str = ""
    reason: str = ""
    source: Source = "person"
    covers: tuple[str, ...] = ()
    wrote: str = ""
    claims: tuple[Claim, ...] = ()
    is_objected: bool = False

    def as_committed(self) -> "Answer":
        return msgspec.structs.replace(self, claims=tuple(claim for claim in self.claims if claim.is_confirmed))

    @property
    def is_recommended(self) -> bool:
        """Whether it was given by accepting the recommendation."""
        return self.reason.startswith(AS_RECOMMENDED)


class Waiver(Struct, frozen=True):
    """`parts` has the ids of the changes that the finding told of. It is None in a waiver of release 0.1.0."""

    id: str
    reason: str
    path: str = ""
    scanner: str = ""
    parts: tuple[str, ...] | None = None


class _AnswerLine(Struct, frozen=True, omit_defaults=True):
    answer: str
    files: dict[str, str]
    reason: str = ""
    source: Source = "person"
    covers: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()


def values(message: str, key: str) -> list[str]:
    """Any line counts, because hooks and hosts add paragraphs after the trailers."""
    prefix = f"{key}: "
    if prefix not in message:
        return []
    return [line.removeprefix(prefix).strip() for line in message.split("\n") if line.startswith(prefix)]


def having(*keys: str) -> list[str]:
    """The options of `git rev-list` that select the commits with any of these trailers."""
    return ["--basic-regexp", *(f"--grep=^{key}: " for key in keys)]


def write(answers: Mapping[str, Answer], waivers: Iterable[Waiver], others: Iterable[tuple[str, str]]) -> str:
    alike: dict[Answer, dict[str, str]] = defaultdict(dict)
    for path, answer in sorted(answers.items()):
        alike[msgspec.structs.replace(answer.as_committed(), result="", wrote="")][path] = answer.result
    lines = [(FORMAT, FORMAT_VERSION), *others]
    for answer, files in alike.items():
        record = _AnswerLine(answer.choice, files, answer.reason, answer.source, answer.covers, answer.claims)
        lines.append((ANSWER, _to_json(record)))
    for waiver in waivers:
        fields = {name: value for name, value in msgspec.structs.asdict(waiver).items() if value is not None}
        lines.append((WAIVER, _to_json(fields)))
    return "".join(f"{key}: {value}\n" for key, value in lines)


def _to_json(record: Struct | Mapping[str, object]) -> str:
    # A path that is not UTF-8 becomes JSON escapes; other scripts stay readable.
    text = json.dumps(msgspec.to_builtins(record), ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode()


def read(message: str) -> tuple[dict[str, Answer], dict[str, Waiver]]:
    if newer := set(values(message, FORMAT)) - {FORMAT_VERSION}:
        raise InvalidDocument(f"a commit has trailers in format {newer.pop()}. Upgrade merge to read them.")
    try:
        lines = [msgspec.convert(json.loads(text), _AnswerLine) for text in values(message, ANSWER)]
        waivers = [msgspec.convert(json.loads(text), Waiver) for text in values(message, WAIVER)]
    except (ValueError, RecursionError) as error:
        raise InvalidDocument(f"a {ANSWER} or {WAIVER} trailer is damaged: {error}") from error
    if not values(message, FORMAT):
        # Every release writes that line, so a person typed these waivers. They are not in the format of 0.1.0.
        waivers = [msgspec.structs.replace(waiver, parts=waiver.parts or ()) for waiver in waivers]
    answers = {}
    for line in lines:
        for path, result in line.files.items():
            answers[path] = Answer(line.answer, result, line.reason, line.source, line.covers, claims=line.claims)
    return answers, {waiver.id: waiver for waiver in waivers if waiver.reason.strip()}
