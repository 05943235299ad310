"""The view model under the MCP server's keys. Every text is redacted, and every list is paged or cut."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.ai.conflict_commits import conflict_commits
from merge_system.ai.contract import Proposal, try_proposal
from merge_system.ai.mcp.fixes import agents_offers
from merge_system.ai.mcp.paging import PAGE_CHARACTERS, Data, cut, page, present
from merge_system.ai.mcp.permissions import (
    find_open,
    find_path,
    open_paths,
    own_paths,
    takes_only_a_side,
    why_barred,
    why_veto_is_barred,
)
from merge_system.ai.mcp.redaction import Redactor, shown_commit, shown_text
from merge_system.ai.mcp.schemas import Impact, ReadQuestion
from merge_system.decide.conflict_answers import picked
from merge_system.decide.questions import Question
from merge_system.decide.review import LOSS_SCANNER, Review
from merge_system.errors import MergeError
from merge_system.git.history import Commit
from merge_system.git.reader import ObjectReader
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side
from merge_system.plugin import Reach
from merge_system.report.view_model import FileView, ReviewView, UncheckedView
from merge_system.scan.runner import Reported, in_reading_order
from merge_system.text.diff import split_lines
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable
from merge_system.text.patch import make_patch

_CONTEXT_LINES = 4
_MAX_CONTEXT = 600
_MAX_SIDE = 3500
_MAX_DIFF = 5000
_MAX_PROPOSAL = 2400
_MAX_PATH = 4096
_MAX_COMMITS = 8
_MAX_COMMITS_BESIDE_CONFLICTS = 3
_MAX_NAMES = 20
_MAX_CHOICES = 3


class _ConflictInContext(NamedTuple):
    """`before` and `after` are the settled text up to the neighbouring conflicts."""

    number: int
    line: int
    before: bytes
    region: Region
    after: bytes
    commits: Mapping[Side, list[Commit]]


class _Choice(NamedTuple):
    reported: Reported


_Item = Reported | _Choice | FileView | UncheckedView | _ConflictInContext


def shown_paths(paths: Sequence[str]) -> list[str]:
    shown = [shown_text(path, 200) for path in paths[:_MAX_NAMES]]
    if len(paths) > _MAX_NAMES:
        shown.append(f"… and {len(paths) - _MAX_NAMES} more")
    return shown


class AgentView:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._plan = review.plan
        self._view = ReviewView(review)
        self._redactor = Redactor(review.plan, review.result)

    @cached_property
    def _fixes(self) -> dict[str, str]:
        """By a veto's id, its repair."""
        offers = agents_offers(self._review, self._redactor)
        return {item.id: self._redactor.message(offer.description) for offer in offers for item in offer.findings}

    def _show(self, item: _Item) -> Data:
        if isinstance(item, Reported):
            return self._redactor.finding(item) | present(fix=self._fixes.get(item.id))
        if isinstance(item, _Choice):
            return self._redactor.finding(item.reported, is_choice=True)
        if isinstance(item, FileView):
            return self._question(item)
        if isinstance(item, UncheckedView):
            return {"kind": "unchecked"} | self._redactor.report(item.scanner, item.path, item.reason)
        return _conflict(item)

    def _brief_choice(self, choice: Reported) -> Data:
        """Without its lines, for a result that has a page of other items too."""
        shown = self._show(_Choice(choice))
        shown.pop("text", None)
        return shown

    def _barred(self, path: str) -> str | None:
        return why_barred(self._plan, self._review.decisions, self._redactor, path)

    def _why_question_is_barred(self, path: str) -> str | None:
        """One about a file's place is barred too if every answer would change a file that is."""
        reason, question = self._barred(path), self._plan.questions.get(path)
        if reason or question is None or question.draft:
            return reason
        for choice in question.offered:
            barred = [other for other in question.options[choice] if self._barred(other)]
            if not barred:
                return None
            reason = f"every answer also changes a file that is not yours, such as {shown_text(barred[0])}"
        return reason

    def overview(self) -> Data:
        sides = self._plan.survey.sides
        lanes = Counter(file.lane for file in self._plan.files.values())
        overview: Data = {"fork": sides.fork, "upstream": sides.upstream, "lanes": lanes}
        if choices := self._review.scan.all_choices:
            items = [self._brief_choice(choice) for choice in choices[:_MAX_CHOICES]]
            overview["choices"] = {"total": len(choices), "items": items}
        return overview

    def _open(self) -> tuple[list[Reported | FileView], dict[str, str | None]]:
        """The vetoes and questions, and by id or path why each is a person's, if it is."""
        review = self._review
        self._redactor.prefetch(open_paths(review))
        vetoes = in_reading_order(review.scan.vetoes)
        barred = {veto.id: why_veto_is_barred(self._plan, review.decisions, self._redactor, veto) for veto in vetoes}
        barred |= {path: self._why_question_is_barred(path) for path in review.questions}
        return [*vetoes, *map(self._view.file, sorted(review.questions))], barred

    def assignment(self) -> Data:
        """The ids of the open vetoes and the paths of the questions, by whose they are."""
        _, barred = self._open()
        for_person = {name: reason for name, reason in barred.items() if reason}
        return {"yours": [name for name in barred if name not in for_person], "for_person": for_person}

    def open_items(self, cursor: str) -> Data:
        """The vetoes and questions, with those that the agent may settle first."""
        items, barred = self._open()
        for_agent = [item for item in items if not barred[_key(item)]]
        items = for_agent + [item for item in items if barred[_key(item)]]

        def show(item: Reported | FileView) -> Data:
            return self._show(item) | present(for_person=barred[_key(item)])

        return {"yours": len(for_agent)} | page(items, show, cursor, [_key(item) for item in items])

    def results(self, cursor: str, room: int = PAGE_CHARACTERS) -> Data:
        """The files that the agent has written. `read_question` has all the choices in one."""
        unconfirmed = self._review.unconfirmed

        def show(path: str) -> Data:
            waiting = [choice for choice in unconfirmed if choice.finding.path == path]
            shown: Data = {"kind": "result", "path": shown_text(path, _MAX_PATH)}
            shown["answer"] = shown_text(self._review.decisions.answers[path].choice)
            choices = [self._brief_choice(choice) for choice in waiting[:_MAX_CHOICES]]
            return shown | present(choices_to_confirm=len(waiting), choices=choices)

        paths = sorted(own_paths(self._review))
        return page(paths, show, cursor, paths, room)

    def _question(self, file: FileView) -> Data:
        shown: Data = {"kind": "question", "path": shown_text(file.path, _MAX_PATH)}
        if reason := self._redactor.withheld(file.path):
            shown["withheld"] = reason
            if not takes_only_a_side(self._plan, file.path):
                return shown
            shown["takes"] = "only an `answer`, chosen by its names and history"
        else:
            shown["why"] = self._redactor.message(file.reason)
        shown |= present(risk=round(file.risk, 2))
        if question := file.question:
            group = shown_text(question.group or "")
            shown |= present(conflicts=question.conflicts, recommended=question.recommended, group=group)
        return shown

    def question(self, asked: ReadQuestion) -> Data:
        review = self._review
        path = find_path(open_paths(review) | own_paths(review), asked.path)
        if path is not None and takes_only_a_side(self._plan, path):
            return self._binary_question(path)
        path = find_open(review, self._redactor, asked.path)
        question = self._plan.questions.get(path)
        conflicts = self._conflicts(question) if question and path in self._answerable else []
        findings = [item for item in review.scan.findings if item.finding.path == path]
        choices = [item for item in review.scan.all_choices if item.finding.path == path]
        items: list[_Item] = [*conflicts, *findings, *map(_Choice, choices)]
        identity = (path, len(conflicts), [item.id for item in (*findings, *choices)])
        listed = page(items, self._show, asked.cursor, identity)
        return listed if asked.cursor else self._about(path, has_conflicts=bool(conflicts)) | listed

    @cached_property
    def _answerable(self) -> set[str]:
        """The questions that are open, and those that the agent has answered and may answer again."""
        return self._review.questions.keys() | (own_paths(self._review) & self._plan.questions.keys())

    def _conflicts(self, question: Question) -> list[_ConflictInContext]:
        if question.draft is None:
            return []
        survey, change = self._plan.survey, question.file.change
        commits = {side: conflict_commits(survey, change, question.draft, side) for side in SIDES}
        return _in_context(question.draft, commits)

    def _about(self, path: str, *, has_conflicts: bool) -> Data:
        about: Data = {"path": shown_text(path, _MAX_PATH)}
        if path in self._answerable:
            about = self._question(self._view.file(path))
            about["options"] = self._options(self._plan.questions[path])
            about |= present(evidence=self._redactor.message(self._plan.questions[path].evidence))
        if path in own_paths(self._review):
            about["your_answer"] = shown_text(self._review.decisions.answers[path].choice)
        if path in self._plan.files:
            about |= self._history(path, _MAX_COMMITS_BESIDE_CONFLICTS if has_conflicts else _MAX_COMMITS)
            about |= present(names=self._other_names(path))
        return about | present(for_person=self._why_question_is_barred(path))

    def _options(self, question: Question) -> dict[str, Data]:
        options: dict[str, Data] = {}
        for choice, text in self._view.drops(question.path).items():
            options[choice] = {"drops": self._redactor.message(text)} | self._to_explain(question, choice)
        if "proposal" in options:
            options["proposal"] |= present(writes=self._proposed(question))
        return options

    def _proposed(self, question: Question) -> Data:
        """By path, the diff from the file as it stands, or else from the fork's. Empty where the guesses show it."""
        survey, edits = self._plan.survey, question.options["proposal"]
        # A model's or an earlier run's proposal, or one that follows moved code, is more than the guesses.
        guessed = picked(question.draft, "proposal") if question.draft else None
        if guessed is not None and len(edits) == 1 and guessed == survey.blobs.read(edits.get(question.path)):
            return {}
        paths = list(edits)[:_MAX_CHOICES]
        diffs: Data = {}
        for path in paths:
            old = self._review.result.get(path)
            if old == edits[path]:
                old = survey.fork.get(path)
            if reason := self._redactor.withheld(path):
                text = f"[withheld: {reason}]"
            elif edits[path] is None:
                text = "deletes the file"
            else:
                text = _diff(survey.blobs.content(old), survey.blobs.content(edits[path]))
            diffs[shown_text(path)] = cut(text, _MAX_PROPOSAL // len(paths))
        return diffs

    def _to_explain(self, question: Question, choice: str) -> Data:
        """What `propose` would ask to have explained. With conflicts of text, a whole side is too rare to try."""
        edits = question.options[choice]
        if question.draft or self._barred(question.path) or any(map(self._barred, edits)):
            return {}
        plan = replace(self._plan, only_scanners=(LOSS_SCANNER,))
        trial = try_proposal(plan, self._review.decisions, Proposal(edits))
        vetoes = {veto.id: veto for found in trial.objections.values() for veto in found if veto.finding.claim}
        return present(explain=[self._brief_finding(veto) for veto in list(vetoes.values())[:_MAX_COMMITS]])

    def _brief_finding(self, veto: Reported) -> Data:
        shown = self._redactor.finding(veto)
        return present(id=veto.id, message=shown.get("message"))

    def _history(self, path: str, limit: int) -> Data:
        """The commits that changed the file, newest first."""
        commits = self._view.commits(path)
        return {f"{side}_commits": [shown_commit(commit) for commit in commits[side][:limit]] for side in SIDES}

    def _other_names(self, path: str) -> Data:
        change = self._plan.files[path].change
        names = {"base": change.base_path, "fork": change.fork_path, "upstream": change.upstream_path}
        return {version: shown_text(name) for version, name in names.items() if name and name != path}

    def _binary_question(self, path: str) -> Data:
        """Its content is withheld, so the agent chooses by what stands around it."""
        question, survey = self._plan.questions[path], self._plan.survey
        change = question.file.change
        entries = dict(zip(("base", "fork", "upstream"), change.versions, strict=True))
        objects = ObjectReader(survey.repo)
        versions: Data = {}
        for version, entry in entries.items():
            name = getattr(change, f"{version}_path") or path
            if entry:
                versions[version] = {"path": shown_text(name), "bytes": objects.sizes([entry.oid])[0]}
        options: Data = {}
        for choice in question.offered:
            given = question.options[choice].get(path)
            same = [side for side in SIDES if change.entry(side) == given]
            gives = f"{SIDE_NAMES[same[0]]}'s file" if given and same else "no file at this path"
            options[choice] = {"gives": gives} | self._to_explain(question, choice)
        about = self._question(self._view.file(path)) | {"versions": versions, "options": options}
        about |= self._history(path, _MAX_COMMITS) | present(for_person=self._why_question_is_barred(path))
        return about | {"total": 0, "items": []}

    def each_finding(self, findings: Sequence[Reported]) -> list[Data]:
        return [self._redactor.finding(reported) for reported in findings]

    def findings(self, findings: Sequence[Reported]) -> Data:
        """Only the first page. `verify` and `read_question` page through those that stand."""
        listed = page(findings, self._show, "", None)
        listed.pop("cursor", None)
        return listed

    def scan(self, cursor: str) -> Data:
        scan = self._review.scan
        others = [item for item in scan.findings if not item.blocks]
        findings = in_reading_order(scan.vetoes) + in_reading_order(others)
        choices = {item.id: _Choice(item) for item in in_reading_order(scan.all_choices)}
        # What blocks is among the vetoes already.
        unchecked = [UncheckedView(name, item.path, item.reason) for name, item in scan.unchecked if not item.blocks]
        items: list[_Item] = [*findings, *choices.values(), *unchecked]
        identity = ([item.id for item in findings], list(choices), unchecked)
        about: Data = {"scanners": list(scan.notes)}
        if not self._plan.config.gates:
            about["gates"] = "none is configured, so nothing was compiled or tested"
        return about | page(items, self._show, cursor, identity)

    def impact(self, asked: Impact) -> Data:
        reaches = [
            reach
            for reach in self._review.scan.reach
            if asked.name in ("", reach.name) and asked.path in ("", reach.path, *reach.users, *reach.further)
        ]
        if reaches and asked.path and (reason := self._redactor.withheld(asked.path)):
            raise MergeError(f"{asked.path} is withheld: {reason}.")
        self._redactor.prefetch({reach.path for reach in reaches})
        # A name that a withheld file defines is part of its content.
        reaches = [reach for reach in reaches if not self._redactor.withheld(reach.path)]
        return page(reaches, self._reach, asked.cursor, reaches)

    def _reach(self, reach: Reach) -> Data:
        self._redactor.prefetch((*reach.users, *reach.further))
        users = [path for path in reach.users if not self._redactor.withheld(path)]
        further = [path for path in reach.further if not self._redactor.withheld(path)]
        return present(
            path=shown_text(reach.path),
            name=shown_text(reach.name),
            users=shown_paths(users),
            further=shown_paths(further),
            withheld_users=len(reach.users) + len(reach.further) - len(users) - len(further),
        )


def _key(item: Reported | FileView) -> str:
    return item.id if isinstance(item, Reported) else item.path


def _in_context(draft: Draft, commits: Mapping[Side, list[list[Commit]]]) -> list[_ConflictInContext]:
    settled = [b""]
    for chunk in draft.chunks:
        if isinstance(chunk, Region):
            settled.append(b"")
        else:
            settled[-1] += chunk
    conflicts = []
    for index, (line, region) in enumerate(draft.located()):
        behind = {side: commits[side][index] for side in SIDES}
        conflicts.append(_ConflictInContext(index + 1, line, settled[index], region, settled[index + 1], behind))
    return conflicts


def _diff(old: bytes, new: bytes) -> str:
    """Without the two lines that name the file."""
    return editable(b"".join(split_lines(make_patch("", old, new))[2:]))


def _conflict(conflict: _ConflictInContext) -> Data:
    region = conflict.region
    texts = {"base": editable(region.base), "fork": editable(region.fork), "upstream": editable(region.upstream)}
    if region.guess is not None:
        texts["guess"] = editable(region.guess)
    before = b"".join(split_lines(conflict.before)[-_CONTEXT_LINES:])
    after = b"".join(split_lines(conflict.after)[:_CONTEXT_LINES])
    shown: Data = {
        "kind": "conflict",
        "number": conflict.number,
        "line": conflict.line,
        "before": editable(before)[-_MAX_CONTEXT:],
        **{name: cut(text, _MAX_SIDE) for name, text in texts.items()},
        "after": editable(after)[:_MAX_CONTEXT],
    }
    for side, commits in conflict.commits.items():
        shown[f"{side}_commits"] = [shown_commit(commit) for commit in commits[:_MAX_COMMITS_BESIDE_CONFLICTS]]
    if any(len(text) > _MAX_SIDE for text in texts.values()):
        # What differs may lie anywhere in it.
        shown |= {name: cut(text, _MAX_CONTEXT) for name, text in texts.items()}
        for side in SIDES:
            shown[f"{side}_diff"] = cut(_diff(region.base, getattr(region, side)), _MAX_DIFF)
        shown["cut"] = f"`read_lines` with `conflict: {conflict.number}` has all of each version"
    return shown
