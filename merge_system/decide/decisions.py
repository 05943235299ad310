"""A merge's plan, and the decisions that people and standing rules lay over it."""

import shlex
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct

from merge_system.config.settings import Config, standing_rule
from merge_system.decide.conflict_answers import BY_HAND, OpenConflicts, find_conflicts, picked, words_of
from merge_system.decide.model_advice import Advice
from merge_system.decide.questions import Question, as_in_fork, store, whole_file_options
from merge_system.decide.route import MOVED_FROM_KEPT_OUT, RoutedFile
from merge_system.errors import MergeError
from merge_system.git.objects import Blobs, Edits, Entry, Tree, edited
from merge_system.git.trailers import Answer, Source, Waiver, fingerprint
from merge_system.plan.survey import Survey
from merge_system.text.diff import is_binary
from merge_system.text.draft import merge_lines
from merge_system.text.markers import new_marker_line


class WouldReplaceEdits(MergeError):
    """An answer cannot be given without losing what a person has written in a file."""

    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path} has hand edits that this answer would replace. Finish the file by hand, or start it again, "
            f"which saves a copy: merge answer {shlex.quote(path)} reset"
        )
        self.path = path


class Fix(Struct, frozen=True):
    """A repair that was made, with the id of its finding. `before` and `after` have the files that it changed."""

    id: str
    description: str
    before: dict[str, Entry | None]
    after: dict[str, Entry | None]


class Decisions(Struct, frozen=True):
    """`edits` holds what answers and hand edits have put in place of the plan's files.

    `problems` says, by path, why a configured command gave no answer. `withdrawn` is for steps: it names
    the paths whose earlier answers and edits go, and `undone` the ids of the `fixes` and `waivers` that go.
    `accepted` has, for a file of which an earlier run settled a part, the ids of the changes that this drops.
    """

    answers: dict[str, Answer] = {}
    waivers: dict[str, Waiver] = {}
    edits: dict[str, Entry | None] = {}
    problems: dict[str, str] = {}
    withdrawn: tuple[str, ...] = ()
    fixes: dict[str, Fix] = {}
    undone: tuple[str, ...] = ()
    accepted: dict[str, tuple[str, ...]] = {}

    def then(self, later: "Decisions") -> "Decisions":
        return combined((self, later))


class Plan(Struct, frozen=True):
    """`tree` is the result before any decision; `standing` is what was decided before this merge.

    `by_model` names the files that are on trial as a model's work, and `advice` has what a model said of each file.
    `by_agent` has the fingerprint of each file that an agent wrote, which is scanned so until a person edits it.
    `remembered` has what earlier runs decided that is no whole answer to a question.
    """

    survey: Survey
    config: Config
    files: Mapping[str, RoutedFile]
    questions: Mapping[str, Question]
    tree: Tree
    standing: Decisions
    only_scanners: Collection[str] = ()
    by_model: Collection[str] = ()
    advice: Mapping[str, Advice] = {}
    remembered: Decisions = Decisions()
    by_agent: Mapping[str, str] = {}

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
        if question is None or question.draft is None:
            return None
        content = picked(question.draft, choice)
        if content is None:
            return None
        return {path: store(self.survey.blobs, question.file.change, content)}

    def result(self, decisions: Decisions) -> Tree:
        return edited(self.tree, self.standing.edits | decisions.edits)

    def entry(self, decisions: Decisions, path: str) -> Entry | None:
        """One file of `result`."""
        if path in decisions.edits:
            return decisions.edits[path]
        return self.standing.edits.get(path, self.tree.get(path))


def file_state(plan: Plan, decisions: Decisions, path: str) -> str:
    """Changes when the file or its answer does."""
    answer = decisions.answers.get(path)
    return f"{fingerprint(plan.entry(decisions, path))} {answer.choice if answer else ''}"


def chosen(choice: str, edits: Edits, reason: str = "", source: Source = "person") -> Decisions:
    answers = {path: Answer(choice, fingerprint(entry), reason, source) for path, entry in edits.items()}
    return Decisions(answers, {}, dict(edits))


def combined(parts: Iterable[Decisions]) -> Decisions:
    result = Decisions()
    for part in parts:
        for path in part.withdrawn:
            result.answers.pop(path, None)
            result.edits.pop(path, None)
            result.problems.pop(path, None)
            result.accepted.pop(path, None)
        for name in part.undone:
            result.waivers.pop(name, None)
        for name, fix in list(result.fixes.items()):
            if name in part.undone or fix.after.keys() <= set(part.withdrawn):
                del result.fixes[name]
        result.fixes.update(part.fixes)
        result.answers.update(part.answers)
        result.waivers.update(part.waivers)
        result.edits.update(part.edits)
        result.problems.update(part.problems)
        result.accepted.update(part.accepted)
    return result


def standing_answers(
    survey: Survey, config: Config, files: Mapping[str, RoutedFile], questions: Mapping[str, Question]
) -> Decisions:
    """The answers that `paths` in the config gives for whole files."""
    if not config.paths:
        return Decisions()
    parts = []
    for path, file in files.items():
        change = file.change
        rule = None if file.steering == "config" else standing_rule(config, change.own_names)
        if rule is None:
            continue
        if rule.answer == "keep-out":
            if change.changed_by("upstream") and file.reason != MOVED_FROM_KEPT_OUT:
                parts.append(chosen(rule.answer, as_in_fork(survey, change), rule.reason, "config"))
            continue
        if path in questions:
            options = questions[path].options
        elif change.category == "C":
            options = whole_file_options(change)
        else:
            continue
        # A rule to delete is about deletions; it never removes a file that both sides keep.
        if rule.answer in options and (rule.answer != "delete" or change.category == "D"):
            parts.append(chosen(rule.answer, options[rule.answer], rule.reason, "config"))
    return combined(parts)


def has_markers(plan: Plan, path: str, entry: Entry | None, blobs: Blobs | None = None) -> bool:
    blobs, change = blobs or plan.survey.blobs, plan.files[path].change
    parents = map(blobs.content, (change.fork, change.upstream))
    return new_marker_line(blobs.content(entry), parents, path) is not None


def is_hand_edited(plan: Plan, decisions: Decisions, blobs: Blobs, path: str) -> bool:
    """Whether the file holds something that neither the plan nor an answer could make again."""
    current = decisions.edits.get(path)
    if current is None or current in (plan.tree.get(path), plan.standing.edits.get(path)):
        return False
    if any(edits.get(path) == current for edits in plan.options(path).values()):
        return False
    if earlier := decisions.answers.get(path):
        return fingerprint(current) not in (earlier.result, earlier.wrote)
    # A lock command whose result lacks a pin writes the file and leaves the question open. That is no hand edit,
    # since a person's finished edit would have answered the question.
    return path not in decisions.problems or has_markers(plan, path, current, blobs)


def open_conflicts(plan: Plan, decisions: Decisions, blobs: Blobs, path: str) -> OpenConflicts | None:
    """The conflicts to choose in: those that hand edits have left, or else all of the question's."""
    question = plan.questions.get(path)
    if question is None or question.draft is None:
        return None
    if is_hand_edited(plan, decisions, blobs, path):
        left = find_conflicts(question.draft, blobs.content(decisions.edits[path]))
        if left.numbers:
            return left
    total = len(question.draft.regions)
    return OpenConflicts(question.draft, range(total), total)


def with_hand_edits(plan: Plan, decisions: Decisions, blobs: Blobs, path: str, new: Entry | None) -> Entry | None:
    """`new`, with the changes that a person has made to the file since merge last wrote it."""
    current = plan.entry(decisions, path)
    if current == new or not is_hand_edited(plan, decisions, blobs, path):
        return new
    start = plan.entry(Decisions(), path)
    if (earlier := decisions.answers.get(path)) and (given := plan.edits_for(path, earlier.choice)):
        start = given.get(path)
    if start == new:
        return current
    if start is None or current is None or new is None:
        raise WouldReplaceEdits(path)
    texts = []
    for entry in (start, current, new):
        text = blobs.read(entry)
        if text is None or is_binary(text) or not entry.is_file:
            raise WouldReplaceEdits(path)
        texts.append(text)
    merged = merge_lines(*texts)
    if merged.regions:
        raise WouldReplaceEdits(path)
    mode = new.mode if current.mode == start.mode else current.mode
    return plan.survey.blobs.add(merged.render(), mode)


def answer(
    plan: Plan, decisions: Decisions, path: str, choice: str, reason: str = "", blobs: Blobs | None = None
) -> Decisions:
    """What answering one question adds to `decisions`. Hand edits stay, or the answer is refused.

    Another thread reads through `blobs` of its own.
    """
    blobs = blobs or plan.survey.blobs
    if choice == "edited":
        if path in plan.files and has_markers(plan, path, plan.entry(decisions, path), blobs):
            raise MergeError(f"{path} still has conflict markers. Finish editing it, or choose a side.")
        return Decisions({path: Answer(choice, reason=reason)})
    edits = _edits_of(plan, path, choice)
    if made := _answer_open_conflicts(plan, decisions, blobs, path, choice, reason):
        return made
    if BY_HAND in choice.split(","):
        raise MergeError(f"{path} has no conflict that was resolved by hand beside one that is open.")
    kept = {name: with_hand_edits(plan, decisions, blobs, name, entry) for name, entry in edits.items()}
    question = plan.questions.get(path)
    if choice == "proposal" and question and question.drafted:
        return Decisions(question.taken_as_shown(reason), edits=kept)
    return Decisions(chosen(choice, edits, reason).answers, edits=kept)


def _edits_of(plan: Plan, path: str, choice: str) -> Edits:
    if (edits := plan.edits_for(path, choice)) is not None:
        return edits
    question = plan.questions.get(path)
    allowed = ", ".join((*(question.offered if question else plan.options(path)), "edited", "reset"))
    if question and question.draft and len(question.draft.regions) > 1:
        allowed += f"; or {len(question.draft.regions)} of fork, upstream and both, with commas between"
    raise MergeError(f"'{choice}' is no answer for {path}. Choose from: {allowed}.")


def _answer_open_conflicts(
    plan: Plan, decisions: Decisions, blobs: Blobs, path: str, choice: str, reason: str
) -> Decisions | None:
    """In a file that a person has begun to edit, a choice of sides settles only the conflicts that are left."""
    left = open_conflicts(plan, decisions, blobs, path)
    draft = plan.questions[path].draft if left else None
    current, edits = plan.entry(decisions, path), _edits_of(plan, path, choice)
    if left is None or draft is None or current is None or left.draft is draft:
        return None
    # A whole file, a model's proposal or a move is more than a choice in each conflict.
    if edits.keys() != {path} or blobs.read(edits[path]) != picked(draft, choice):
        return None
    all_words = words_of(draft, choice)
    words = [all_words[number] for number in left.numbers]
    if BY_HAND in words:
        raise MergeError(f"{path} still has conflict markers where the answer says `edited`.")
    entry = plan.survey.blobs.add(picked(left.draft, ",".join(words)) or b"", current.mode)
    if has_markers(plan, path, entry, blobs):
        # The person has typed between the markers of a conflict.
        raise WouldReplaceEdits(path)
    if len(words) < left.total:
        choice = left.choice(words)
    return Decisions(chosen(choice, _edits_of(plan, path, choice), reason).answers, edits={path: entry})


def reset(plan: Plan, decisions: Decisions, paths: Iterable[str]) -> Decisions:
    """Take back the answers and hand edits of `paths`. An answer that wrote several files goes as a whole."""
    paths = list(paths)
    named = set(paths)
    for path, given_answer in decisions.answers.items():
        if path not in named and not named.isdisjoint(plan.options(path).get(given_answer.choice, ())):
            paths.append(path)
    withdrawn = []
    for path in paths:
        withdrawn.append(path)
        earlier = decisions.answers.get(path)
        given = plan.edits_for(path, earlier.choice) if earlier else None
        for other, entry in (given or {}).items():
            if plan.entry(decisions, other) == entry:
                withdrawn.append(other)
    return Decisions(withdrawn=tuple(withdrawn))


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
