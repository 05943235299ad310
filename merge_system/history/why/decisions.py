"""Which of a sync's recorded decisions are about one line. They name files, so each must be tied to the line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from merge_system.git import trailers
from merge_system.git.history import Commit
from merge_system.git.repo import decode
from merge_system.history.ledger.entries import Operation, RunHistory
from merge_system.history.why.facts import Decision
from merge_system.history.why.line_conflicts import LineConflict
from merge_system.history.why.versions import FileTexts

_QUOTE = re.compile("`([^`]+)`")


class Decided(NamedTuple):
    here: tuple[Decision, ...] = ()
    in_file: tuple[Decision, ...] = ()


def from_ledger(run: RunHistory, line_conflict: LineConflict, versions: FileTexts) -> Decided:
    own = [(item, record.user) for record in run.records for item in record.operations if item.path in versions.names]
    # Later words replace earlier ones.
    last = {item.kind: (item, user) for item, user in own}
    here = []
    if line_conflict.git in ("conflict", "overridden"):
        for item, user in (last[kind] for kind in ("answer", "resolve", "edit") if kind in last):
            gave_line = item.after and line_conflict.tracked.find_in(versions.blob(item.after.oid))
            if gave_line and (item.kind != "answer" or _explains(item.choice, line_conflict)):
                here.append(_decision(item, user))
                break
        if here and here[0].choice == "proposal" and here[0].actor != "model" and "propose" in last:
            here += [_decision(*last["propose"])] * (last["propose"][0].choice in ("passed", "held"))
    vetoes = {item.choice: item.reason for item, _ in own if item.kind == "veto"}
    in_file: list[Decision] = []
    for name, (item, user) in {item.choice: (item, user) for item, user in own if item.kind == "waive"}.items():
        (here if _quotes_place(vetoes.get(name, ""), line_conflict) else in_file).append(_decision(item, user))
    return Decided(tuple(here), tuple(in_file))


def lacks_versions(run: RunHistory, versions: FileTexts) -> bool:
    """A shared record does not name what an answer gave if the file was edited afterwards."""
    answers = []
    for record in run.records:
        if record.shared:
            answers += [item for item in record.operations if item.kind == "answer" and item.path in versions.names]
    return bool(answers) and answers[-1].after is None


def from_trailers(merge: Commit, line_conflict: LineConflict, versions: FileTexts) -> Decided:
    answers, waivers = trailers.read(merge.message)
    path, here = versions.path(merge.oid), []
    if (
        (answer := answers.get(path))
        and line_conflict.git in ("conflict", "overridden")
        and _explains(answer.choice, line_conflict)
    ):
        is_intact = (versions.oid(merge.oid) or "").startswith(answer.result.partition(":")[2] or "-")
        # In a file that was edited after the answer, only a side that was plainly taken can be put down to it.
        if is_intact or answer.choice in ("edited", line_conflict.taken, f"{line_conflict.taken}-file"):
            here.append(Decision("answer", answer.source, "", answer.choice, answer.reason, "trailers"))
    in_file = (
        Decision("waive", "person", "", waiver.scanner, waiver.reason, "trailers")
        for waiver in waivers.values()
        if waiver.path in versions.names
    )
    return Decided(tuple(here), tuple(in_file))


def _explains(choice: str, line_conflict: LineConflict) -> bool:
    """`fork` and `upstream` choose only in the conflicts that rules left open."""
    if choice in ("fork", "upstream"):
        return line_conflict.git == "conflict" and line_conflict.taken == choice
    return line_conflict.git == "conflict" or not ("," in choice or choice.startswith("both"))


def _decision(item: Operation, user: str) -> Decision:
    name = user.partition(" <")[0] if item.actor == "person" else item.name
    choice = item.name if item.kind == "waive" else item.choice
    shared = item.kind == "resolve" and ", " in item.name and len(item.lines) > 1
    return Decision(item.kind, item.actor, name, choice, item.reason, "ledger", shared)


def _quotes_place(message: str, line_conflict: LineConflict) -> bool:
    """Whether a veto quotes the line, or one that the line displaced."""
    lines = [" ".join(decode(line).split()) for line in (line_conflict.tracked.line, *line_conflict.rivals)]
    return any(
        line == quote or (quote.endswith("…") and line.startswith(quote[:-1]))
        for quote in _quotes(message)
        for line in lines
    )


def _quotes(message: str) -> Iterator[str]:
    for quoted in _QUOTE.findall(message):
        yield from (part for part in quoted.split(" ⏎ ") if re.search(r"\w\w", part))
