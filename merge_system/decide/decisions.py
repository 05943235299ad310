"""A merge's plan, and the decisions that people and standing rules lay over it."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import astuple, replace

from merge_system.config import Config, standing_rule
from merge_system.decide.advice import Counsel
from merge_system.decide.picks import picked
from merge_system.decide.questions import Question, store, whole_file_options
from merge_system.decide.route import RoutedFile
from merge_system.errors import MergeError
from merge_system.git.objects import Edits, Entry, Tree, edited
from merge_system.plan.survey import Survey
from merge_system.plugin import ScanContext
from merge_system.scan.host import Scan
from merge_system.text.draft import new_marker_line
from merge_system.trailers import Answer, Source, Waiver, fingerprint


class Decisions(Struct, frozen=True):
    """`edits` holds what answers and hand edits have put in place of the plan's files.

    `problems` says, by path, why a configured command gave no answer.
    """

    answers: dict[str, Answer] = {}
    waivers: dict[str, Waiver] = {}
    edits: dict[str, Entry | None] = {}
    problems: dict[str, str] = {}

    def then(self, later: "Decisions") -> "Decisions":
        return combined((self, later))


class Plan(Struct, frozen=True):
    """`tree` is the result before any decision; `standing` is what was decided before this merge.

    `scans` remembers each scanner's last scan, because planning and reviewing often ask for the same one.
    `by_model` names the files whose result is on trial as a model's.
    """

    survey: Survey
    config: Config
    files: Mapping[str, RoutedFile]
    questions: Mapping[str, Question]
    tree: Tree
    standing: Decisions
    scans: dict[object, tuple[ScanContext, dict[str, Scan]]] = {}
    only_scanners: Collection[str] = ()
    by_model: Collection[str] = ()
    counsel: Counsel = {}

    def open_questions(self, decisions: Decisions) -> dict[str, Question]:
        answered = self.standing.answers.keys() | decisions.answers.keys()
        return {path: question for path, question in self.questions.items() if path not in answered}

    def options(self, path: str) -> Mapping[str, Edits]:
        """A file that is no question can still be taken whole from one side."""
        if path in self.questions:
            return self.questions[path].options
        return whole_file_options(self.files[path].change) if path in self.files else {}

    def edits_for(self, path: str, choice: str) -> Edits | None:
        """What an answer gives: one of the options, or a choice for each conflict. None for any other."""
        if choice in (options := self.options(path)):
            return options[choice]
        question = self.questions.get(path)
        content = picked(question.draft, choice) if question and question.draft else None
        return (
            {path: store(self.survey.blobs, question.file.change, content)}
            if question and content is not None
            else None
        )

    def result(self, decisions: Decisions) -> Tree:
        return edited(self.tree, self.standing.edits | decisions.edits)


def chosen(choice: str, edits: Edits, reason: str = "", source: Source = "person") -> Decisions:
    answers = {path: Answer(choice, fingerprint(entry), reason, source) for path, entry in edits.items()}
    return Decisions(answers, {}, dict(edits))


def combined(parts: Iterable[Decisions]) -> Decisions:
    result = Decisions()
    for part in parts:
        for own, more in zip(astuple(result), astuple(part), strict=True):
            own.update(more)
    return result


def standing_answers(config: Config, files: Mapping[str, RoutedFile], questions: Mapping[str, Question]) -> Decisions:
    parts = []
    for path, file in files.items() if config.paths else ():
        if path in questions:
            options = questions[path].options
        elif file.change.category == "C":
            options = whole_file_options(file.change)
        else:
            continue
        rule = standing_rule(config, file.change.names)
        # A rule to delete is about deletions; it never removes a file that both sides keep.
        if rule and rule.answer in options and (rule.answer != "delete" or file.change.category == "D"):
            parts.append(chosen(rule.answer, options[rule.answer], rule.reason, "config"))
    return combined(parts)


def has_markers(plan: Plan, path: str, entry: Entry | None) -> bool:
    read = plan.survey.blobs.read
    parents = (read(version) or b"" for version in plan.files[path].change.versions[1:])
    return new_marker_line(read(entry) or b"", parents) is not None


def answer(plan: Plan, decisions: Decisions, path: str, choice: str, reason: str = "") -> Decisions:
    """What answering one question adds to `decisions`."""
    question = plan.questions.get(path)
    options = plan.options(path)
    current = decisions.edits.get(path, plan.tree.get(path))
    if choice == "edited":
        if has_markers(plan, path, current):
            raise MergeError(f"{path} still has conflict markers. Finish editing it, or choose a side.")
        return Decisions({path: Answer(choice, reason=reason)})
    if (edits := plan.edits_for(path, choice)) is None:
        allowed = ", ".join((*(question.offered if question else options), "edited"))
        regions = len(question.draft.regions) if question and question.draft else 0
        each = f"; or {regions} of fork, upstream and both, with commas between" * (regions > 1)
        raise MergeError(f"'{choice}' is no answer for {path}. Choose from: {allowed}{each}.")
    made = chosen(choice, edits, reason)
    if question and question.draft and choice in ("fork", "upstream") and path in decisions.edits:
        # Regions that were already resolved by hand stay as they are.
        content = plan.survey.blobs.read(current) or b""
        if has_markers(plan, path, current) and made.edits.get(path):
            for region in question.draft.regions:
                content = content.replace(region.marked(), getattr(region, choice))
            return replace(made, edits=made.edits | {path: store(plan.survey.blobs, question.file.change, content)})
    return made


def accept_recommended(plan: Plan, decisions: Decisions) -> Decisions:
    """Files that a person has begun to edit are left to that person."""
    return combined(
        chosen(
            question.recommended,
            question.options[question.recommended],
            "as recommended" + f" by {question.by_model}" * bool(question.by_model),
        )
        for path, question in plan.open_questions(decisions).items()
        if question.recommended and path not in decisions.edits
    )


def hand_edits(plan: Plan, decisions: Decisions, edits: Edits, staged: Iterable[str]) -> Decisions:
    """What the user's editor and `git add` have decided. The scanners judge an edit: it covers no loss."""
    parts = [Decisions(edits=dict(edits))]
    still_open = plan.open_questions(decisions)
    for path in sorted(still_open.keys() & {*edits, *staged}):
        question = still_open[path]
        current = (decisions.edits | dict(edits)).get(path, plan.tree.get(path))
        if has_markers(plan, path, current):
            continue
        # Where a file can only be taken whole, `git rm` or `git checkout --theirs` is that answer.
        whole = [name for name in question.offered if question.options[name] == {path: current}]
        if whole and path in edits and not question.draft and question.file.ask != "review":
            parts.append(chosen(whole[0], {path: current}))
        else:
            parts.append(Decisions({path: Answer("edited")}))
    return combined(parts)
