"""The view model under the MCP server's keys. Every text is redacted, and every list is paged or cut."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from merge_system.ai.mcp.fixes import agents_offers
from merge_system.ai.mcp.paging import PAGE_CHARACTERS, Data, compact, cut, page, present
from merge_system.ai.mcp.permissions import find_open, open_paths, why_barred, why_veto_is_barred
from merge_system.ai.mcp.redaction import Redactor, shown_text
from merge_system.ai.mcp.schemas import Impact, ReadLines, ReadQuestion
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.versions import Version, file_versions
from merge_system.plugin import Reach
from merge_system.report.view_model import FileView, FindingView, ReviewView, UncheckedView, choice_view, finding_view
from merge_system.scan.runner import Reported, in_reading_order
from merge_system.text.diff import split_lines
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable, shown_lines

_CONTEXT_LINES = 4
_MAX_CONTEXT = 600
_MAX_SIDE = 3500
_MAX_LINE = 4000
_MAX_PATH = 4096
_MAX_COMMITS = 5
_MAX_NAMES = 20
_MAX_CHOICES = 3


class _ConflictInContext(NamedTuple):
    """`before` and `after` are the settled text up to the neighbouring conflicts."""

    number: int
    line: int
    before: bytes
    region: Region
    after: bytes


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

    def _show(self, item: FindingView | FileView | UncheckedView | _ConflictInContext) -> Data:
        if isinstance(item, FindingView):
            return self._redactor.finding(item) | present(fix=self._fixes.get(item.id))
        if isinstance(item, FileView):
            return self._question(item)
        if isinstance(item, UncheckedView):
            return {"kind": "unchecked"} | self._redactor.report(item.scanner, item.path, item.reason)
        return _conflict(item)

    def _barred(self, path: str) -> str | None:
        return why_barred(self._plan, self._review.decisions, self._redactor, path)

    def overview(self) -> Data:
        sides = self._plan.survey.sides
        lanes = Counter(file.lane for file in self._plan.files.values())
        overview: Data = {"fork": sides.fork, "upstream": sides.upstream, "lanes": lanes}
        if choices := self._view.choices():
            items = [self._show(choice) for choice in choices[:_MAX_CHOICES]]
            # The page of open items that follows leaves no room for their text.
            for item in items:
                item.pop("text", None)
            overview["choices"] = {"total": len(choices), "items": items}
        return overview

    def open_items(self, cursor: str) -> Data:
        """The vetoes and questions, with those that the agent may settle first."""
        review = self._review
        self._redactor.prefetch(open_paths(review))
        vetoes = in_reading_order(review.scan.vetoes)
        barred = {veto.id: why_veto_is_barred(self._plan, review.decisions, self._redactor, veto) for veto in vetoes}
        barred |= {path: self._barred(path) for path in review.questions}
        items: list[FindingView | FileView] = [finding_view(veto) for veto in vetoes]
        items += [self._view.file(path) for path in sorted(review.questions)]
        for_agent = [item for item in items if not barred[_key(item)]]
        items = for_agent + [item for item in items if barred[_key(item)]]

        def show(item: FindingView | FileView) -> Data:
            return self._show(item) | present(for_person=barred[_key(item)])

        return {"yours": len(for_agent)} | page(items, show, cursor, [_key(item) for item in items])

    def _question(self, file: FileView) -> Data:
        shown: Data = {"kind": "question", "path": shown_text(file.path, _MAX_PATH)}
        if reason := self._redactor.withheld(file.path):
            return shown | {"withheld": reason}
        shown |= present(why=self._redactor.message(file.reason), risk=round(file.risk, 2))
        if question := file.question:
            group = shown_text(question.group or "")
            shown |= present(conflicts=question.conflicts, recommended=question.recommended, group=group)
        return shown

    def question(self, asked: ReadQuestion) -> Data:
        review = self._review
        path = find_open(review, self._redactor, asked.path)
        question = review.questions.get(path)
        conflicts = _in_context(question.draft) if question and question.draft else []
        findings = [finding_view(item) for item in review.scan.findings if item.finding.path == path]
        items: list[_ConflictInContext | FindingView] = [*conflicts, *findings]
        listed = page(items, self._show, asked.cursor, (path, len(conflicts), [item.id for item in findings]))
        return listed if asked.cursor else self._about(path) | listed

    def _about(self, path: str) -> Data:
        about: Data = {"path": shown_text(path, _MAX_PATH)}
        if path in self._review.questions:
            about = self._question(self._view.file(path))
            drops = self._view.drops(path)
            about["options"] = {choice: {"drops": self._redactor.message(text)} for choice, text in drops.items()}
            about |= present(evidence=self._redactor.message(self._review.questions[path].evidence))
        if path in self._plan.files:
            for side, commits in self._view.commits(path).items():
                rows = [f"{commit.oid[:10]} {commit.subject}" for commit in commits[:_MAX_COMMITS]]
                about[f"{side}_commits"] = [shown_text(row, 200) for row in rows]
        return about | present(for_person=self._barred(path))

    def lines(self, asked: ReadLines) -> Data:
        path = find_open(self._review, self._redactor, asked.path)
        versions = file_versions(self._plan.survey.blobs, self._view.inputs(path), self._review.result.get(path))
        version: Version = getattr(versions, asked.version)
        if version.absent or version.unreadable:
            raise MergeError(f"there is no {asked.version} version of {path} to read.")
        lines = split_lines(version.content)
        wanted = lines[asked.start - 1 : asked.start - 1 + asked.count]
        room = PAGE_CHARACTERS
        shown: list[str] = []
        for line in shown_lines(b"".join(wanted)):
            text = cut(line, _MAX_LINE) + "\n"
            room -= len(compact(text))
            if room < 0:
                break
            shown.append(text)
        found: Data = {"start": asked.start, "total_lines": len(lines), "text": "".join(shown)}
        next_start = asked.start + len(shown)
        if next_start <= len(lines):
            found["next_start"] = next_start
        return found

    def findings(self, findings: Sequence[Reported]) -> Data:
        """Only the first page. `verify` and `read_question` page through those that stand."""
        listed = page([finding_view(item) for item in findings], self._show, "", None)
        listed.pop("cursor", None)
        return listed

    def scan(self, cursor: str) -> Data:
        scan = self._review.scan
        others = [item for item in scan.findings if not item.blocks]
        findings = [finding_view(item) for item in in_reading_order(scan.vetoes) + in_reading_order(others)]
        choices = {item.id: choice_view(item) for item in in_reading_order(scan.all_choices)}
        findings += choices.values()
        # What blocks is among the vetoes already.
        unchecked = [UncheckedView(name, item.path, item.reason) for name, item in scan.unchecked if not item.blocks]
        items: list[FindingView | UncheckedView] = [*findings, *unchecked]
        identity = ([item.id for item in findings], unchecked)
        return {"scanners": list(scan.notes)} | page(items, self._show, cursor, identity)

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


def _key(item: FindingView | FileView) -> str:
    return item.id if isinstance(item, FindingView) else item.path


def _in_context(draft: Draft) -> list[_ConflictInContext]:
    settled = [b""]
    for chunk in draft.chunks:
        if isinstance(chunk, Region):
            settled.append(b"")
        else:
            settled[-1] += chunk
    return [
        _ConflictInContext(index + 1, line, settled[index], region, settled[index + 1])
        for index, (line, region) in enumerate(draft.located())
    ]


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
    if any(len(text) > _MAX_SIDE for text in texts.values()):
        shown["cut"] = "`read_lines` has all of it, in the result from `line` on"
    return shown
