"""The questions of a merge, and what each answer would do."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import sqrt
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from merge_system.decide.route import (
    MOVED_FROM_KEPT_OUT,
    MOVED_INTO_KEPT_OUT,
    PLACEMENT_CONFLICTS,
    RoutedFile,
    removed_folders,
)
from merge_system.git.merge import STRANDED
from merge_system.git.objects import Blobs, Edits, Entry
from merge_system.git.trailers import Answer
from merge_system.plan.sides import SIDES, Side, other
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.draft import Draft
from merge_system.text.names import folders

# Work is counted in conflicts of one line. Checking a recommendation takes this share of the work of deciding.
_WORK_OF_CHECKING = 0.3
_WORK_OF_WHOLE_FILE = 2.0


class Remembered(Struct, frozen=True):
    """The answers that an earlier run gave to the files that a recommendation writes. A firm one needs no person."""

    answers: Mapping[str, Answer]
    is_firm: bool


class Question(Struct, frozen=True):
    """`options` holds every accepted answer, and `offered` those that differ enough to be shown.

    `pending` is what the working files hold while the question is open. Questions with one `group`
    are likely to get one answer. `by_model` names the model that made the proposal, and `remembered` is set
    where it comes from an earlier run. Where the model dropped or wrote something, `drafted` has the answer that
    taking its proposal gives to each file, with the claims that account for that.
    """

    file: RoutedFile
    options: Mapping[str, Edits]
    offered: tuple[str, ...]
    pending: Edits
    recommended: str | None = None
    evidence: str = ""
    group: str | None = None
    by_model: str = ""
    remembered: Remembered | None = None
    drafted: Mapping[str, Answer] = {}

    @property
    def path(self) -> str:
        return self.file.change.path

    def with_option(self, name: str, edits: Edits) -> "Question":
        return replace(self, options={**self.options, name: edits})

    def taken_as_shown(self, reason: str) -> dict[str, Answer]:
        """A person who answers with the model's proposal confirms the choices that the question shows."""
        answers = {}
        for path, answer in self.drafted.items():
            claims = tuple(replace(claim, is_confirmed=True) for claim in answer.claims)
            answers[path] = replace(answer, reason=reason, claims=claims)
        return answers

    def taken_unseen(self, reason: str) -> dict[str, Answer]:
        """`--accept-recommended` may be given before the model has replied, so its new text waits too, as a choice."""
        answers = {}
        for path, answer in self.drafted.items():
            claims = tuple(replace(claim, kind="choice") for claim in answer.claims)
            answers[path] = replace(answer, reason=reason, claims=claims)
        return answers

    def withdrawn(self, veto: str) -> "Question":
        """Without its recommendation, which can still be chosen. It leaves its group, so that the reason is seen."""
        origin = ", as in an earlier run," if self.remembered else ""
        file = replace(self.file, reason=f"{self.file.reason}; `{self.recommended}`{origin} would be vetoed: {veto}")
        group = self.group if file.ask == "placement" else None
        return replace(self, file=file, recommended=None, evidence="", group=group)

    @property
    def draft(self) -> Draft | None:
        return self.file.resolution.draft if self.file.resolution.open_regions else None

    @property
    def work(self) -> float:
        """A rough measure of what it takes to answer. Many short conflicts take longer than one of their total size."""
        work = _WORK_OF_WHOLE_FILE
        if self.draft:
            work = sum(sqrt(region.lines) for region in self.draft.regions)
        return work * _WORK_OF_CHECKING if self.recommended else work


def grouped(questions: Iterable[Question]) -> list[list[Question]]:
    """Like questions together, those that need the most work first. Among equals, the riskiest is first."""
    groups: dict[tuple[str, str], list[Question]] = defaultdict(list)
    for question in sorted(questions, key=lambda question: (-question.work, -question.file.risk)):
        key = ("group", question.group) if question.group else ("file", question.path)
        groups[key].append(question)
    return list(groups.values())


def store(blobs: Blobs, change: FileChange, content: bytes) -> Entry:
    """`content` as the merged file, in the mode that git worked out for it."""
    assert change.merged is not None
    return blobs.add(content, change.merged.mode)


def working_entry(blobs: Blobs, file: RoutedFile) -> Entry | None:
    """The file as merged so far, with markers around what is still open."""
    change, draft = file.change, file.resolution.draft
    if draft:
        return store(blobs, change, draft.render())
    # git may have put markers in a file that must not be read as text, such as an LFS pointer.
    return change.fork if any(notice.kind == "contents" for notice in change.notices) else change.merged


def carried_edits(survey: Survey, file: RoutedFile) -> dict[str, Entry | None]:
    """The other files to which this file's edits follow moved code."""
    return {path: store(survey.blobs, survey.files[path], text) for path, text in file.resolution.elsewhere.items()}


def whole_file_options(change: FileChange) -> dict[str, Edits]:
    return {f"{side}-file": {change.path: change.entry(side)} for side in SIDES}


def as_in_fork(survey: Survey, change: FileChange) -> Edits:
    """The file as if upstream had not touched it. Where upstream renamed it, it is back under the fork's name."""
    edits = {change.path: survey.fork.get(change.path)}
    if change.fork_path and change.fork_path not in survey.merged:
        edits[change.fork_path] = change.fork
    return edits


def ask_questions(survey: Survey, files: Mapping[str, RoutedFile]) -> dict[str, Question]:
    asker = _Asker(survey, files)
    questions = {}
    for file in files.values():
        if not file.ask:
            continue
        question = asker.question(file)
        if question.recommended and "proposal" not in question.options:
            question = question.with_option("proposal", question.options[question.recommended])
        if file.steering:
            question = _held_back(survey, question)
        questions[file.change.path] = question
    return questions


class _Asker:
    """Holds what is worked out once for all the questions of a kind."""

    def __init__(self, survey: Survey, files: Mapping[str, RoutedFile]) -> None:
        from merge_system.plan.deleted_but_used import fork_references  # slow to import; an open run asks nothing anew

        self._survey, self._files = survey, files
        deleted = [path for path, file in files.items() if file.ask and file.change.sub_kind == "deleted_by_upstream"]
        self._references = fork_references(survey, deleted)
        # For a file into which code has moved, the file that it came from.
        self._sources = {path: file for file in files.values() for path in file.resolution.elsewhere}

    @cached_property
    def _removed_folders(self) -> set[str]:
        return removed_folders(self._survey)

    @cached_property
    def _merged_paths(self) -> list[str]:
        return sorted(self._survey.merged)

    def question(self, file: RoutedFile) -> Question:
        survey, path = self._survey, file.change.path
        if file.ask == "deletion":
            return _deletion(file, self._references.get(path), carried_edits(survey, file))
        if file.ask == "removed-folder":
            return _removed_folder(file, next(folder for folder in folders(path) if folder in self._removed_folders))
        if file.ask == "placement":
            return self._placement(file)
        if file.reason in (MOVED_INTO_KEPT_OUT, MOVED_FROM_KEPT_OUT):
            return _moved_across_kept_out(survey, file)
        question = _untrusted(survey, file) if file.is_asked_for_trust else _content(survey, file)
        if path in self._sources and file.ask == "review" and "proposal" in question.options:
            return _with_carried(survey, question, self._sources[path])
        return question

    def _placement(self, file: RoutedFile) -> Question:
        """A conflict over where a file is. One answer decides every path that takes part."""
        survey, files = self._survey, self._files
        notice = next(notice for notice in file.change.notices if notice.kind in PLACEMENT_CONFLICTS)
        pending = {}
        for path in notice.paths:
            if path in files and files[path].change.conflicted:
                pending[path] = working_entry(survey.blobs, files[path])
        cleared: dict[str, Entry | None] = dict.fromkeys(notice.paths)
        if notice.kind == "directory rename suggested":
            return _in_renamed_folder(survey, file, notice.paths, pending)
        if notice.kind in STRANDED:
            return _stranded(file)
        options: dict[str, Edits] = {}
        for side in SIDES:
            own = {path: survey.tree(side).get(path) for path in notice.paths}
            if notice.kind == "file/directory" and own[notice.paths[1]]:
                # This side's file takes the place of the other's folder.
                own |= dict.fromkeys(self._merged_under(notice.paths[1]))
            options[side] = options[f"{side}-file"] = cleared | own
            name = file.change.name(side)
            if notice.kind == "rename/rename" and name is not None and name in pending:
                options[side] = cleared | {name: _by_side(survey.blobs, files[name], side)}
        return Question(file, options, SIDES, pending, group=f"paths-of:{min(notice.paths)}")

    def _merged_under(self, folder: str) -> list[str]:
        # "0" is the character after "/", so every path in the folder sorts between these two.
        start = bisect_left(self._merged_paths, folder + "/")
        end = bisect_left(self._merged_paths, folder + "0")
        return self._merged_paths[start:end]


def _held_back(survey: Survey, question: Question) -> Question:
    """Until a person agrees, a config or a program stays the fork's, and taking upstream's is not recommended."""
    file = question.file
    forks_own = {path: survey.fork.get(path) for path in question.pending}
    options = dict(question.options)
    old_name = file.change.fork_path
    if old_name and old_name != question.path and old_name not in survey.merged and file.ask != "placement":
        # Upstream renamed it. Refusing that puts the file back, and every other answer clears its old place.
        forks_own[old_name] = file.change.fork
        refusals = ("fork-file",) if question.draft else ("fork-file", "fork")
        for name, edits in options.items():
            options[name] = forks_own if name in refusals else {old_name: None, **edits}
    question = replace(question, options=options, group=question.group if file.ask == "placement" else None)
    if question.recommended and options[question.recommended] != forks_own:
        question = replace(question, recommended=None, evidence="")
    # Nothing reads the working attribute files, and a config with conflict markers does not load.
    if file.steering == "attributes" or (file.steering == "config" and question.draft):
        return question
    return replace(question, pending=forks_own)


def _by_side(blobs: Blobs, file: RoutedFile, side: Side) -> Entry | None:
    """The file with one side chosen wherever they conflict."""
    change, draft = file.change, file.resolution.draft
    if draft and draft.regions:
        return store(blobs, change, draft.render(lambda region: getattr(region, side)))
    return change.entry(side) if file.ask == "conflict" else working_entry(blobs, file)


def _content(survey: Survey, file: RoutedFile) -> Question:
    blobs, change, resolution = survey.blobs, file.change, file.resolution
    path = change.path
    pending = {path: working_entry(blobs, file)}
    options = whole_file_options(change) | {"delete": {path: None}}
    options |= {side: {path: _by_side(blobs, file, side)} for side in SIDES}
    is_merged = file.ask == "review" and not resolution.review_reason
    if is_merged and file.steering:
        # With no conflict to choose in, `fork` would otherwise take the very change that it seems to refuse.
        options |= {side: options[f"{side}-file"] for side in SIDES}
    if resolution.proposal is not None:
        options["proposal"] = {path: store(blobs, change, resolution.proposal)} | carried_edits(survey, file)
    elif is_merged:
        options["proposal"] = pending
    offered, group = _offered_and_group(file)
    if "proposal" not in options:
        return Question(file, options, offered, pending, group=group)
    # Where both sides changed the same entries of a lock file, only its tool can tell what belongs there.
    is_guess = file.nature == "lock" and file.ask == "conflict" and not resolution.joins_separate_lines
    recommended = "proposal" if resolution.is_recommendable and not is_guess else None
    evidence = resolution.reasons or "no conflict is left, and the scanners check the result"
    return Question(file, options, ("proposal", *offered), pending, recommended, evidence, group)


def _offered_and_group(file: RoutedFile) -> tuple[tuple[str, ...], str | None]:
    whole, draft = ("fork-file", "upstream-file"), file.resolution.draft
    if file.ask == "review":
        return whole, None if file.resolution.review_reason else "review"
    if not draft or not draft.regions:
        return SIDES, "binary-files" if file.nature == "binary" else None
    if file.nature != "text":
        return (*SIDES, *whole), f"{file.nature}-files"
    conflicts = dict.fromkeys(region.marked() for region in draft.regions)
    digest = hashlib.sha256(b"".join(conflicts)).hexdigest()
    return (*SIDES, *whole), f"same-conflict:{digest[:6]}"


def _untrusted(survey: Survey, file: RoutedFile) -> Question:
    """A file that only its trust level makes a question."""
    change, by_git = file.change, file.resolution.by_git
    path = change.path
    pending: Edits = {path: working_entry(survey.blobs, file)}
    options: dict[str, Edits] = {**whole_file_options(change), "proposal": pending, "delete": {path: None}}
    offered: tuple[str, ...] = ("proposal", "fork-file", "upstream-file")
    if by_git and by_git.regions:
        for side in SIDES:
            options[side] = {path: store(survey.blobs, change, by_git.render(attrgetter(side)))}
        offered = ("proposal", *SIDES, "fork-file", "upstream-file")
    else:
        # With no conflict to choose in, `fork` would take the very change that it seems to refuse. It is no answer.
        options["upstream"] = pending
        if change.category != "C":
            offered = ("proposal", "fork-file")
    if change.fork is None:
        options["keep"], offered = pending, ("proposal", "delete")
    elif change.fork_path and change.fork_path not in survey.merged:
        options["fork-file"] = {path: None, change.fork_path: change.fork}
    evidence = file.resolution.reasons or "git merged it without a conflict"
    return Question(file, options, offered, pending, "proposal", evidence, "trust-L1")


def _moved_across_kept_out(survey: Survey, file: RoutedFile) -> Question:
    """The rule does not answer, or a move would make a file vanish: the fork's, or one that upstream now uses."""
    own = as_in_fork(survey, file.change)
    moved = dict.fromkeys(own) | {file.change.path: working_entry(survey.blobs, file)}
    options: dict[str, Edits] = {"fork": own, "fork-file": own, "upstream": moved}
    return Question(file, options, SIDES, {file.change.path: moved[file.change.path]})


def _with_carried(survey: Survey, question: Question, source: RoutedFile) -> Question:
    """git's version of this file lacks the edits that follow moved code into it, so accepting it would drop them."""
    carried = {question.path: carried_edits(survey, source)[question.path]}
    return replace(
        question.with_option("proposal", carried),
        pending=carried if source.resolution.is_settled else question.pending,
        evidence=f"it has the edits that follow moved code from {source.change.path}",
    )


def _keep_or_delete(change: FileChange) -> dict[str, Edits]:
    options = whole_file_options(change)
    options |= {side: options[f"{side}-file"] for side in SIDES}
    return options | {"keep": {change.path: change.fork or change.upstream}, "delete": {change.path: None}}


def _deletion(file: RoutedFile, referrer: str | None, carried: Edits) -> Question:
    change = file.change
    options = _keep_or_delete(change)
    asked = (file, options, ("keep", "delete"), options["keep"])
    if carried:
        options["proposal"] = {change.path: None, **carried}
        evidence = f"the code moved, and the edits follow it to {', '.join(carried)}"
        return Question(file, options, ("proposal", "keep", "delete"), options["keep"], "proposal", evidence)
    if change.fork is None:
        return Question(*asked, "delete", "the fork chose to be without it", "deleted-by-fork")
    if referrer:
        return Question(*asked, None, f"the fork's own lines in {referrer} refer to it")
    if change.fork_path != change.base_path:
        return Question(*asked, "keep", "the fork has given it a place of its own", "moved-by-fork")
    if change.changed_by("fork"):
        return Question(*asked, None, "deleting it drops the fork's changes", "edited-by-fork")
    return Question(*asked, "delete", "none of the fork's own lines refer to it", "deleted-by-upstream")


def _removed_folder(file: RoutedFile, folder: str) -> Question:
    options = _keep_or_delete(file.change)
    evidence = f"the fork has nothing under {folder}/"
    return Question(file, options, ("keep", "delete"), options["keep"], "delete", evidence, f"added-under:{folder}")


def _stranded(file: RoutedFile) -> Question:
    """The file's folder has moved, and git cannot tell where the file should follow it to."""
    change = file.change
    options: dict[str, Edits] = {"keep": {change.path: change.merged}, "delete": {change.path: None}}
    group = f"left-in:{change.path.rpartition('/')[0]}"
    return Question(file, options, ("keep", "delete"), options["keep"], group=group)


def _in_renamed_folder(survey: Survey, file: RoutedFile, paths: Sequence[str], pending: Edits) -> Question:
    """One side added the file to a folder that the other renamed. It can follow the folder, or stay."""
    moved, stayed = paths
    cleared: dict[str, Entry | None] = dict.fromkeys(paths)
    adder: Side = "fork" if stayed in survey.fork else "upstream"
    mover = other(adder)
    options: dict[str, Edits] = {}
    for side in SIDES:
        place = stayed if side == adder else moved
        options[side] = cleared | {place: _by_side(survey.blobs, file, side)}
    options |= {"keep": options[adder], "delete": cleared}
    group = f"moved-to:{moved.rpartition('/')[0]}"
    evidence = f"it follows its neighbours, which the {mover} side moved"
    recommended = None if file.resolution.open_regions else mover
    return Question(file, options, (*SIDES, "delete"), pending, recommended, evidence, group)
