"""What the runs in the ledger have already decided of this merge."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan, combined
from merge_system.decide.memory.replay import (
    Replayed,
    is_unchanged,
    may_steer,
    path_now,
    renamed_files,
    replay,
    waivers_that_hold,
)
from merge_system.decide.memory.resolved import Resolved, kind_of_conflict, versions_of
from merge_system.decide.questions import Question, Remembered
from merge_system.decide.review import LOSS_SCANNER
from merge_system.decide.steps import accept_recommended
from merge_system.git import history
from merge_system.git.trailers import Waiver
from merge_system.git.worktree import name_some
from merge_system.text.display import count

# A file that conflicts in every sync has many resolutions. Beyond these, only one of its very same versions is tried.
_NEWEST = 6


class EarlierRun(NamedTuple):
    """`label` names it in reports. It `is_foreign` if it came from a remote, where it may have been forged.

    `undone` has the files that a partial undo took back.
    """

    label: str
    fork: str
    upstream: str
    state: str
    files: Mapping[str, Resolved]
    waivers: Sequence[Waiver]
    undone: frozenset[str]
    is_foreign: bool


class _Match(NamedTuple):
    run: EarlierRun
    replayed: Replayed

    @property
    def doubt(self) -> str:
        """Why it only recommends."""
        earlier = self.replayed.earlier
        if self.run.state != "committed":
            return f"that run was {self.run.state}"
        if earlier.path in self.run.undone:
            return "that was partly undone"
        if earlier.source == "agent":
            return "an agent wrote it"
        return self.replayed.doubt


def with_memory(plan: Plan, runs: Sequence[EarlierRun]) -> Plan:
    """`plan`, with each remembered resolution as its question's recommendation. `runs` has the newest first."""
    if not runs:
        return plan
    memory = _Memory(plan, runs)
    questions = dict(plan.questions)
    direct = list(memory.from_runs_done_again())
    for path, match in memory.matches.items():
        replayed = match.replayed
        if replayed.conflicts_left:
            direct.append(replayed.as_edit())
        elif path in questions and path not in plan.standing.answers:
            questions[path] = _recommending(plan, questions[path], match)
        elif not match.doubt and replayed.edits != {path: plan.entry(Decisions(), path)}:
            # The person overruled a rule or a precedent.
            direct.append(replayed.as_answer(plan, match.run.files, "remembered"))
    return replace(plan, questions=questions, remembered=combined(direct))


def take_remembered(plan: Plan) -> Decisions:
    """The decisions with which a run begins. A resolution that would bring a veto stays a question, and says why."""
    firm = [path for path, question in plan.questions.items() if question.remembered and question.remembered.is_firm]
    if not firm:
        return plan.remembered
    return plan.remembered.then(accept_recommended(plan, plan.remembered, firm))


def describe_remembered(decisions: Decisions) -> list[str]:
    """Remarks on what `take_remembered` gave."""
    remarks = []
    if decisions.answers:
        files = f"{count(len(decisions.answers), 'file')} ({name_some(decisions.answers)})"
        remarks.append(f"Settled as in an earlier run: {files}. To be asked again: merge forget PATH")
    if decisions.accepted:
        remarks.append(f"Some of the conflicts are settled as in an earlier run: {name_some(decisions.accepted)}.")
    return remarks


def _recommending(plan: Plan, question: Question, match: _Match) -> Question:
    replayed = match.replayed
    answers = replayed.as_answer(plan, match.run.files, "remembered").answers
    choice = replayed.choice(plan)
    question = question.with_option("proposal", replayed.edits)
    if choice not in question.offered:
        choice = "proposal"
        question = replace(question, offered=tuple(dict.fromkeys(("proposal", *question.offered))))
    evidence = f"this conflict was settled so in {match.run.label}"
    if match.doubt:
        evidence += f", but {match.doubt}"
    remembered = Remembered(answers, is_firm=not match.doubt)
    return replace(question, recommended=choice, evidence=evidence, remembered=remembered)


class _Memory:
    def __init__(self, plan: Plan, runs: Sequence[EarlierRun]) -> None:
        self._plan = plan
        # An aborted run never outranks one that was finished. An undone one does, since it is the later word.
        self._runs = sorted(runs, key=lambda run: run.state == "aborted")
        self._old_names = renamed_files(plan)

    @cached_property
    def matches(self) -> dict[str, _Match]:
        """For each conflict, the best of its earlier resolutions."""
        candidates = defaultdict(list)
        for run in self._runs:
            for earlier in run.files.values():
                path = path_now(self._plan, earlier, self._old_names)
                if earlier.asked and earlier.choice and kind_of_conflict(self._plan, path) and self._may_use(run, path):
                    candidates[path].append((run, earlier))
        matches = {}
        for path, known in candidates.items():
            if match := self._best(path, known):
                matches[path] = match
        return matches

    def _may_use(self, run: EarlierRun, path: str) -> bool:
        standing = self._plan.standing.answers.get(path)
        if standing and standing.source == "config":
            return False
        return not (run.is_foreign and may_steer(self._plan, path))

    def _best(self, path: str, known: Sequence[tuple[EarlierRun, Resolved]]) -> _Match | None:
        """The newest that settles the whole file; else the newest finished one that settles a part."""
        partial = None
        for number, (run, earlier) in enumerate(known):
            if number >= _NEWEST and not is_unchanged(self._plan, path, earlier):
                continue
            replayed = replay(self._plan, path, earlier)
            if replayed is None:
                continue
            match = _Match(run, replayed)
            if not replayed.conflicts_left:
                return match
            if partial is None and not match.doubt:
                partial = match
        return partial

    def from_runs_done_again(self) -> Iterator[Decisions]:
        """Waivers, and edits to files without a conflict. They belong to a merge as a whole."""
        finished = [run for run in self._runs if run.state == "committed"]
        for run in reversed(finished):
            if not run.waivers and all(earlier.asked for earlier in run.files.values()):
                continue
            if self._does_again(run):
                yield Decisions(waivers=waivers_that_hold(self._plan, run.waivers, run.upstream))
                yield from self._edits_beside_conflicts(run)
            else:
                yield Decisions(waivers={item.id: item for item in run.waivers if self._goes_with_conflict(run, item)})

    def _goes_with_conflict(self, run: EarlierRun, waiver: Waiver) -> bool:
        match = self.matches.get(waiver.path)
        if match is None or match.run is not run or not waiver.parts or waiver.scanner == "gates":
            return False
        return waiver.scanner == LOSS_SCANNER or is_unchanged(self._plan, waiver.path, match.replayed.earlier)

    def _edits_beside_conflicts(self, run: EarlierRun) -> Iterator[Decisions]:
        for earlier in run.files.values():
            path = path_now(self._plan, earlier, self._old_names)
            if earlier.asked or path in self._plan.questions or not self._may_use(run, path):
                continue
            replayed = replay(self._plan, path, earlier)
            if replayed and not _Match(run, replayed).doubt:
                yield replayed.as_answer(self._plan, run.files, "remembered")

    def _does_again(self, run: EarlierRun) -> bool:
        """Whether this merge brings the upstream commit of `run`, into that fork or one with the same conflicts."""
        survey = self._plan.survey
        if run.upstream not in self._incoming:
            return False
        if history.is_ancestor(survey.repo, run.fork, survey.sides.fork):
            return True
        for earlier in run.files.values():
            path = path_now(self._plan, earlier, self._old_names)
            is_same_in_fork = earlier.versions[1] == versions_of(self._plan, path)[1]
            if not is_same_in_fork and path not in self.matches:
                return False
        return True

    @cached_property
    def _incoming(self) -> set[str]:
        sides = self._plan.survey.sides
        return set(history.parents_of(self._plan.survey.repo, sides.upstream, f"^{sides.base}"))
