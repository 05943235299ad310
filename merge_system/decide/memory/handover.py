"""An open run's decisions, in a form that a run of other commits or in another clone can take in."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Plan, combined, reset
from merge_system.decide.memory.replay import (
    Replayed,
    is_unchanged,
    may_steer,
    path_now,
    renamed_files,
    replay,
    waivers_that_hold,
)
from merge_system.decide.memory.resolved import Resolved, resolved_in
from merge_system.decide.review import Review
from merge_system.git.objects import Entry
from merge_system.git.trailers import Waiver, fingerprint
from merge_system.git.worktree import name_some
from merge_system.text.display import count


class Handover(Struct, frozen=True):
    """`upstream` is the commit that the decisions were made for. The fields' names are stored."""

    upstream: str
    files: tuple[Resolved, ...] = ()
    waivers: tuple[Waiver, ...] = ()

    def by_path(self) -> dict[str, Resolved]:
        return {file.path: file for file in self.files}


def hand_over(review: Review) -> Handover:
    """Only the files that someone has answered or edited."""
    files = tuple(file for file in resolved_in(review).values() if file.choice)
    survey = review.plan.survey
    survey.blobs.save(file.result for file in files)
    return Handover(survey.sides.upstream, files, tuple(review.decisions.waivers.values()))


class Join:
    """A step that takes `theirs` into a run. Afterwards its fields say what became of each file.

    `seen` is what this run took or gave last time. With it, a later answer is told from one that disagrees.
    `is_foreign` marks decisions from a remote.
    """

    def __init__(self, theirs: Handover, seen: Handover | None = None, *, is_foreign: bool = False) -> None:
        self._theirs = theirs
        self._their_files = theirs.by_path()
        self._seen = seen or Handover("")
        self._seen_files = self._seen.by_path()
        self._is_foreign = is_foreign
        self.taken: list[str] = []
        self.to_finish: list[str] = []
        self.left: list[str] = []
        self.disputed: dict[str, Entry | None] = {}
        self.waivers: dict[str, Waiver] = {}

    def __call__(self, plan: Plan, mine: Decisions) -> Decisions:
        old_names = renamed_files(plan)
        parts = []
        for earlier in self._seen.files:
            path = path_now(plan, earlier, old_names)
            if earlier.path not in self._their_files and self._is_as_seen(plan, mine, path, earlier):
                # They have taken their answer back.
                parts.append(reset(plan, mine, [path]))
        # An answer that writes several files comes before the edits that were then made to one of them.
        for earlier in sorted(self._theirs.files, key=lambda file: not file.asked):
            if earlier != self._seen_files.get(earlier.path):
                parts.append(self._take(plan, mine, path_now(plan, earlier, old_names), earlier))
        new = [waiver for waiver in self._theirs.waivers if waiver not in self._seen.waivers]
        self.waivers = waivers_that_hold(plan, new, self._theirs.upstream)
        withdrawn = tuple(path for part in parts for path in part.withdrawn)
        return replace(combined([*parts, Decisions(waivers=self.waivers)]), withdrawn=withdrawn)

    def _take(self, plan: Plan, mine: Decisions, path: str, earlier: Resolved) -> Decisions:
        replayed = None if self._is_foreign and may_steer(plan, path) else replay(plan, path, earlier)
        if replayed is None or (replayed.doubt and path not in plan.questions):
            if path in plan.questions or not earlier.asked:
                self.left.append(path)
            return Decisions()
        is_finished = not replayed.conflicts_left and not replayed.doubt
        if not self._may_replace(plan, mine, path, self._seen_files.get(earlier.path)):
            agrees = replayed.edits[path] == plan.entry(mine, path)
            if not agrees:
                return self._dispute(plan, mine, replayed, is_finished)
            if path in mine.answers:
                return Decisions()
        # What an agent wrote was checked against the file as it was.
        is_checked = earlier.source != "agent" or is_unchanged(plan, path, earlier)
        if is_finished and is_checked:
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
            self.left.append(path)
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
        remarks = [f"{done}: {' and '.join(what)}."]
        if self.to_finish:
            remarks.append(f"Begun, and to be finished or confirmed with `edited`: {name_some(self.to_finish)}.")
        if self.left:
            remarks.append(f"Not taken, as the file differs here or needs your own answer: {name_some(self.left)}.")
        return [*remarks, *_describe_disputes(self.disputed)]


def _describe_disputes(disputed: Mapping[str, Entry | None]) -> list[str]:
    remarks = []
    for path, entry in disputed.items():
        theirs = f"To see theirs: git show {entry.oid[:12]}" if entry else "They deleted it"
        remarks.append(f"{path} was settled otherwise there. It keeps your text until you answer it again. {theirs}")
    return remarks
