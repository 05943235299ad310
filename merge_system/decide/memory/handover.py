"""An open run's decisions, in a form that a run of other commits or in another clone can take in."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.conflict_answers import BY_HAND
from merge_system.decide.decisions import Decisions, Plan, combined, file_state, reset
from merge_system.decide.memory.replay import Replayed, may_steer, path_now, renamed_files, replay, waivers_that_hold
from merge_system.decide.memory.resolved import BEGUN, Resolved, resolved_in
from merge_system.decide.review import Review
from merge_system.git.objects import Entry
from merge_system.git.trailers import Waiver, fingerprint
from merge_system.git.worktree import name_some
from merge_system.text.display import count


class Handover(Struct, frozen=True):
    """The decisions were made for these two commits. `taken_back` names files whose shared answer no longer holds.

    The fields' names are stored, so they must not change.
    """

    fork: str = ""
    upstream: str = ""
    files: tuple[Resolved, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    taken_back: tuple[str, ...] = ()

    def by_path(self) -> dict[str, Resolved]:
        return {file.path: file for file in self.files}


def hand_over(review: Review) -> Handover:
    """Only the files that someone has answered or edited."""
    files = tuple(file for file in resolved_in(review).values() if file.choice)
    survey = review.plan.survey
    survey.blobs.save(file.result for file in files)
    return Handover(survey.sides.fork, survey.sides.upstream, files, tuple(review.decisions.waivers.values()))


class Join:
    """A step that takes `theirs` into a run. Afterwards its fields say what became of each file.

    `seen` is what this run took or gave last time. With it, a later answer is told from one that disagrees.
    `disputes` has the `file_state` in which each disagreement was left; it lasts until that changes.
    `is_foreign` marks decisions from a remote.
    """

    def __init__(
        self,
        theirs: Handover,
        seen: Handover | None = None,
        disputes: Mapping[str, str] = {},
        *,
        is_foreign: bool = False,
    ) -> None:
        self._disputes = disputes
        self._theirs = theirs
        self._their_files = theirs.by_path()
        self._seen = seen or Handover()
        self._seen_files = self._seen.by_path()
        self._is_foreign = is_foreign
        self.taken: list[str] = []
        self.to_finish: list[str] = []
        self.left: dict[str, Entry | None] = {}
        self.taken_back: list[str] = []
        self.disputed: dict[str, Entry | None] = {}
        self.waivers: dict[str, Waiver] = {}

    def __call__(self, plan: Plan, mine: Decisions) -> Decisions:
        old_names = renamed_files(plan)
        parts = []
        for earlier in self._seen.files:
            path = path_now(plan, earlier, old_names)
            if earlier.path in self._theirs.taken_back and self._is_as_seen(plan, mine, path, earlier):
                self.taken_back.append(path)
                parts.append(reset(plan, mine, [path]))
        # An answer that writes several files comes before the edits that were then made to one of them.
        for earlier in sorted(self._theirs.files, key=lambda file: not file.asked):
            path = path_now(plan, earlier, old_names)
            is_disputed = self._disputes.get(path) == file_state(plan, mine, path)
            if is_disputed or earlier != self._seen_files.get(earlier.path):
                parts.append(self._take(plan, mine, path, earlier))
        new = [waiver for waiver in self._theirs.waivers if waiver not in self._seen.waivers]
        self.waivers = waivers_that_hold(plan, new, self._theirs.fork, self._theirs.upstream)
        withdrawn = tuple(path for part in parts for path in part.withdrawn)
        return replace(combined([*parts, Decisions(waivers=self.waivers)]), withdrawn=withdrawn)

    def _take(self, plan: Plan, mine: Decisions, path: str, earlier: Resolved) -> Decisions:
        replayed = None if self._is_foreign and may_steer(plan, path) else replay(plan, path, earlier)
        if replayed is None or (replayed.doubt and path not in plan.questions):
            is_work_lost = earlier.choice in (BY_HAND, BEGUN) and earlier.result != plan.entry(mine, path)
            if is_work_lost or path in plan.open_questions(mine):
                self.left[path] = earlier.result
            return Decisions()
        is_finished = not replayed.conflicts_left and not replayed.doubt
        if not self._may_replace(plan, mine, path, self._seen_files.get(earlier.path)):
            agrees = replayed.edits[path] == plan.entry(mine, path)
            if not agrees:
                return self._dispute(plan, mine, replayed, is_finished)
            if path in mine.answers:
                return Decisions()
        if earlier.source == "agent" and not is_finished:
            # As a file that someone has begun, it would pass for a person's.
            self.left[path] = earlier.result
            return Decisions()
        if is_finished:
            self.taken.append(path)
            made = replayed.as_answer(plan, self._their_files, earlier.source)
        else:
            self.to_finish.append(path)
            made = replayed.as_edit()
        return replace(made, withdrawn=reset(plan, mine, [path]).withdrawn)

    def _dispute(self, plan: Plan, mine: Decisions, theirs: Replayed, is_finished: bool) -> Decisions:
        """The file keeps this clone's text, and is a question again."""
        path = theirs.path
        if not is_finished and path in mine.answers:
            return Decisions()
        self.disputed[path] = theirs.edits[path]
        plan.survey.blobs.save([theirs.edits[path]])
        if path not in plan.questions or path not in mine.answers:
            return Decisions()
        return Decisions(edits={path: plan.entry(mine, path)}, withdrawn=(path,))

    def _may_replace(self, plan: Plan, mine: Decisions, path: str, seen: Resolved | None) -> bool:
        """Whether nobody in this clone has worked on the file, or nobody has since the last exchange."""
        entry, answer = plan.entry(mine, path), mine.answers.get(path)
        if answer is None:
            is_as_remembered = path in plan.remembered.edits and entry == plan.remembered.edits[path]
            if entry == plan.entry(Decisions(), path) or is_as_remembered:
                return True
        elif answer.source in ("remembered", "config") and fingerprint(entry) in (answer.wrote, answer.result):
            return True
        return seen is not None and self._is_as_seen(plan, mine, path, seen)

    def _is_as_seen(self, plan: Plan, mine: Decisions, path: str, seen: Resolved) -> bool:
        replayed = replay(plan, path, seen)
        return replayed is not None and replayed.edits[path] == plan.entry(mine, path)

    def remarks(self, done: str) -> list[str]:
        """`done` begins the first, as in `Carried over`."""
        what = [count(len(self.taken), "file")]
        if self.taken:
            what[0] += f" ({name_some(self.taken)})"
        if self.waivers:
            what.append(count(len(self.waivers), "waiver"))
        remarks = [f"{done}: {' and '.join(what)}."] if self.taken or self.waivers else []
        if self.to_finish:
            remarks.append(f"Begun, and to be finished or confirmed with `edited`: {name_some(self.to_finish)}.")
        if self.taken_back:
            remarks.append(f"Taken back there, and so here: {name_some(self.taken_back)}.")
        for path, entry in self.left.items():
            remarks.append(f"Not taken, since it does not fit {path} as it is here. {_how_to_see(entry)}")
        for path, entry in self.disputed.items():
            remarks.append(f"{path} was settled otherwise there. Answer or edit it again. {_how_to_see(entry)}")
        return remarks

    @property
    def needs_a_look(self) -> bool:
        """Whether someone's work is not in the result, though no question may say so."""
        return bool(self.left or self.disputed)


def _how_to_see(entry: Entry | None) -> str:
    return f"To see that version: git show {entry.oid[:12]}" if entry else "That version deletes the file."
