"""What the runs in the ledger have already decided of this merge."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.decide.conflict_answers import BY_HAND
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
from merge_system.git.objects import diff_trees
from merge_system.git.trailers import Waiver
from merge_system.git.worktree import name_some
from merge_system.text.display import count

# A file that conflicts in every sync has many resolutions. Beyond these, only one of its very same versions is tried.
_NEWEST = 6


class EarlierRun(NamedTuple):
    """`label` names it in reports. It `is_foreign` if it came from a remote, where it may have been forged.

    `undone` has the files that a partial undo took back. `commit` is empty unless it made one.
    """

    label: str
    fork: str
    upstream: str
    state: str
    files: Mapping[str, Resolved]
    waivers: Sequence[Waiver]
    undone: frozenset[str]
    is_foreign: bool
    commit: str


class _Match(NamedTuple):
    """`missing_edit` names a file in which the run made an edit that is not made again."""

    run: EarlierRun
    replayed: Replayed
    missing_edit: str = ""

    @property
    def doubt(self) -> str:
        """Why it only recommends."""
        earlier = self.replayed.earlier
        if self.run.state != "committed":
            by_agent = "an agent wrote it, and " if earlier.source == "agent" else ""
            return f"{by_agent}that run was {self.run.state}"
        if earlier.path in self.run.undone:
            return "that was partly undone"
        if earlier.source == "agent":
            return "an agent wrote it"
        is_lossy = earlier.covers or earlier.claims or any(waiver.path == earlier.path for waiver in self.run.waivers)
        if self.missing_edit and is_lossy:
            return f"that run also edited {self.missing_edit}, where it may have put what this drops"
        return self.replayed.doubt


def with_memory(plan: Plan, runs: Sequence[EarlierRun]) -> Plan:
    """`plan`, with each remembered resolution as its question's recommendation. `runs` has the newest first."""
    if not runs:
        return plan
    memory = _Memory(plan, runs)
    questions = dict(plan.questions)
    direct = list(memory.from_runs_done_again())
    for path, match in memory.matches().items():
        replayed = match.replayed
        if replayed.conflicts_left:
            direct.append(Decisions() if match.doubt else replayed.as_edit())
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
        self._old_names = renamed_files(plan)
        commits = {run.commit for run in runs}
        # An aborted run never outranks one that was finished. An undone one does, since it is the later word.
        runs = sorted(runs, key=lambda run: run.state == "aborted")
        self._runs = [self._as_amended(run, commits) for run in runs]

    def _as_amended(self, run: EarlierRun, known: Collection[str]) -> EarlierRun:
        """With the files as `git commit --amend` has left them. `known` are the commits that runs made."""
        if run.state != "committed" or not run.files or run.upstream not in self._incoming:
            return run
        repo = self._plan.survey.repo
        twins = history.later_twins(repo, run.commit)
        amended = next((commit for commit in twins if commit not in known), None)
        if amended is None:
            return run
        files = dict(run.files)
        for path, entry in diff_trees(repo, run.commit, amended).edits.items():
            if path in files:
                files[path] = replace(files[path], result=entry, choice=BY_HAND)
        return run._replace(files=files)

    def matches(self) -> dict[str, _Match]:
        """For each conflict, the best of its earlier resolutions."""
        by_label = {match.run.label: match.run for match in self._best_matches.values()}
        missing = {label: self._missing_edit(run) for label, run in by_label.items()}
        return {path: item._replace(missing_edit=missing[item.run.label]) for path, item in self._best_matches.items()}

    @cached_property
    def _best_matches(self) -> dict[str, _Match]:
        candidates = defaultdict(list)
        for run in self._runs:
            for earlier in run.files.values():
                path = path_now(self._plan, earlier, self._old_names)
                if earlier.asked and kind_of_conflict(self._plan, path) and self._may_use(run, path):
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
        for run in reversed(self._runs):
            if run.state != "committed":
                continue
            if run.label not in self._done_again:
                yield Decisions(waivers={item.id: item for item in run.waivers if self._goes_with_conflict(run, item)})
                continue
            yield Decisions(waivers=waivers_that_hold(self._plan, run.waivers, run.fork, run.upstream))
            for _, replayed in self._edits_beside_conflicts(run):
                if replayed is None or not self._may_repeat(run, replayed):
                    continue
                if self._is_there(replayed):
                    # This run took back what an older one had done to the file.
                    yield Decisions(withdrawn=(replayed.path,))
                else:
                    yield replayed.as_answer(self._plan, run.files, "remembered")

    @cached_property
    def _done_again(self) -> dict[str, bool]:
        """By label, the finished runs that this merge does again, and whether it is on a continuation of their fork."""
        survey = self._plan.survey
        found = {}
        for run in self._runs:
            is_more_than_conflicts = run.waivers or not all(earlier.asked for earlier in run.files.values())
            if run.state == "aborted" or not is_more_than_conflicts or run.upstream not in self._incoming:
                continue
            is_continued = history.is_ancestor(survey.repo, run.fork, survey.sides.fork)
            if not is_continued and not self._has_same_files(run):
                continue
            if run.state == "undone":
                break
            found[run.label] = is_continued
        return found

    def _goes_with_conflict(self, run: EarlierRun, waiver: Waiver) -> bool:
        match = self._best_matches.get(waiver.path)
        if match is None or match.run is not run or not waiver.parts or waiver.scanner == "gates":
            return False
        return waiver.scanner == LOSS_SCANNER or is_unchanged(self._plan, waiver.path, match.replayed.earlier)

    def _edits_beside_conflicts(self, run: EarlierRun) -> Iterator[tuple[Resolved, Replayed | None]]:
        """None for an edit that no longer fits."""
        for earlier in run.files.values():
            path = path_now(self._plan, earlier, self._old_names)
            if not earlier.asked:
                yield earlier, None if path in self._plan.questions else replay(self._plan, path, earlier)

    def _is_there(self, replayed: Replayed) -> bool:
        return replayed.edits == {replayed.path: self._plan.tree.get(replayed.path)}

    def _may_repeat(self, run: EarlierRun, replayed: Replayed) -> bool:
        if run.label not in self._done_again or _Match(run, replayed).doubt or not self._may_use(run, replayed.path):
            return False
        # A file that was added or removed on another branch may be meant for that branch alone.
        is_edit = replayed.edits[replayed.path] is not None and replayed.path in self._plan.tree
        return is_edit or self._done_again[run.label]

    def _missing_edit(self, run: EarlierRun) -> str:
        for earlier, replayed in self._edits_beside_conflicts(run):
            is_made = replayed and (self._is_there(replayed) or self._may_repeat(run, replayed))
            if earlier.choice == BY_HAND and not is_made:
                return earlier.path
        return ""

    def _has_same_files(self, run: EarlierRun) -> bool:
        """Whether this fork has each file that the run decided as it was then, or with the same conflict."""
        for earlier in run.files.values():
            path = path_now(self._plan, earlier, self._old_names)
            is_same_in_fork = earlier.versions[1] == versions_of(self._plan, path)[1]
            if not is_same_in_fork and path not in self._best_matches:
                return False
        return True

    @cached_property
    def _incoming(self) -> set[str]:
        sides = self._plan.survey.sides
        return set(history.parents_of(self._plan.survey.repo, sides.upstream, f"^{sides.base}"))
