"""What an agent is shown of a review. Every text passes the screen, and every list is paged or cut."""

from collections import Counter
from collections.abc import Sequence

from merge_system.ai.mcp.paging import PAGE_CHARACTERS, Data, compact, cut, page, present
from merge_system.ai.mcp.permissions import find_open, open_paths, why_barred
from merge_system.ai.mcp.redaction import Redactor, shown_text
from merge_system.ai.mcp.schemas import Impact, ReadLines, ReadQuestion
from merge_system.decide.question_details import commits_behind, describe_drops
from merge_system.decide.questions import Question
from merge_system.errors import MergeError
from merge_system.pipeline import Review
from merge_system.plan.sides import SIDES
from merge_system.plugin import Reach, Unchecked
from merge_system.scan.runner import Reported, in_reading_order
from merge_system.text.diff import split_lines
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable, shown_lines

_CONTEXT_LINES = 4
_MAX_CONTEXT = 600
_MAX_SIDE = 3500
_MAX_LINE = 4000
_MAX_COMMITS = 5
_MAX_NAMES = 20
_MAX_CHOICES = 3


def some(paths: Sequence[str]) -> list[str]:
    more = len(paths) - _MAX_NAMES
    return [shown_text(path, 200) for path in paths[:_MAX_NAMES]] + [f"… and {more} more"] * (more > 0)


class AgentView:
    def __init__(self, review: Review) -> None:
        self._review, self._plan, self._blobs = review, review.plan, review.plan.survey.blobs
        self.redactor = Redactor(review.plan, review.result)

    def _barred(self, path: str) -> str | None:
        if not path:
            return "it is about no one file"
        return why_barred(self._plan, self._review.decisions, self.redactor, path)

    def overview(self) -> Data:
        sides, files = self._plan.survey.sides, self._plan.files.values()
        lanes, choices = Counter(file.lane for file in files), self._review.scan.all_choices
        overview: Data = {"fork": sides.fork, "upstream": sides.upstream, "lanes": lanes}
        if choices:
            overview["choices"] = {"total": len(choices), "items": list(map(self._choice, choices[:_MAX_CHOICES]))}
        return overview

    def _choice(self, reported: Reported) -> Data:
        """Without its text, for which a page of open items leaves no room."""
        return {name: value for name, value in self.redactor.choice(reported).items() if name != "text"}

    def open_items(self, cursor: str) -> Data:
        review = self._review
        self.redactor.prefetch(open_paths(review))
        items: list[tuple[str, Question | Reported]] = [
            (veto.finding.path, veto) for veto in in_reading_order(review.scan.vetoes)
        ]
        items += sorted(review.questions.items())
        barred = {path: self._barred(path) for path, _ in items}
        items.sort(key=lambda item: bool(barred[item[0]]))

        def show(entry: tuple[str, Question | Reported]) -> Data:
            path, item = entry
            shown = self.redactor.finding(item) if isinstance(item, Reported) else self._question(item)
            return shown | present(for_person=barred[path])

        listed = page(items, show, cursor, [(path, isinstance(item, Reported) and item.id) for path, item in items])
        return {"yours": sum(not barred[path] for path, _ in items)} | listed

    def _question(self, question: Question) -> Data:
        named: Data = {"kind": "question", "path": shown_text(question.path, 4096)}
        if reason := self.redactor.withheld(question.path):
            return named | {"withheld": reason}
        return named | present(
            why=self.redactor.message(question.file.reason),
            risk=round(question.file.risk, 2),
            conflicts=question.file.resolution.open_regions,
            recommended=question.recommended,
            group=shown_text(question.group or ""),
        )

    def question(self, asked: ReadQuestion) -> Data:
        review = self._review
        path = find_open(review, self.redactor, asked.path)
        question = review.questions.get(path)
        conflicts = _located(question.draft) if question and question.draft else []
        findings = [item for item in review.scan.findings if item.finding.path == path]
        items: list[Reported | tuple[int, int, bytes, Region, bytes]] = [*conflicts, *findings]
        listed = page(
            items,
            lambda item: self.redactor.finding(item) if isinstance(item, Reported) else _conflict(*item),
            asked.cursor,
            (path, len(conflicts), [item.id for item in findings]),
        )
        return listed if asked.cursor else self._about(path, question) | listed

    def _about(self, path: str, question: Question | None) -> Data:
        about: Data = self._question(question) if question else {"path": shown_text(path, 4096)}
        if question:
            drops = {choice: describe_drops(self._blobs, question, choice) for choice in question.offered}
            about["options"] = {choice: {"drops": self.redactor.message(text)} for choice, text in drops.items()}
            about |= present(evidence=self.redactor.message(question.evidence))
        if file := self._plan.files.get(path):
            for side in SIDES:
                commits = commits_behind(self._plan.survey, file.change, side)[:_MAX_COMMITS]
                about[f"{side}_commits"] = [shown_text(f"{item.oid[:10]} {item.subject}", 200) for item in commits]
        return about | present(for_person=self._barred(path))

    def lines(self, asked: ReadLines) -> Data:
        path, survey = find_open(self._review, self.redactor, asked.path), self._plan.survey
        trees = (survey.base, survey.fork, survey.upstream)
        versions = survey.files[path].versions if path in survey.files else [tree.get(path) for tree in trees]
        entries = dict(zip(("base", *SIDES), versions, strict=True)) | {"result": self._review.result.get(path)}
        if (entry := entries[asked.version]) is None or (content := self._blobs.read(entry)) is None:
            raise MergeError(f"there is no {asked.version} version of {path} to read.")
        lines, room = split_lines(content), PAGE_CHARACTERS
        shown: list[str] = []
        for line in shown_lines(b"".join(lines[asked.start - 1 : asked.start - 1 + asked.count])):
            text = cut(line, _MAX_LINE) + "\n"
            if (room := room - len(compact(text))) < 0:
                break
            shown.append(text)
        end = asked.start + len(shown)
        found: Data = {"start": asked.start, "total_lines": len(lines), "text": "".join(shown)}
        return found | present(next_start=end if end <= len(lines) else None)

    def findings(self, findings: Sequence[Reported]) -> Data:
        """The first of them; `verify` and `read_question` page through those that stand."""
        listed = page(findings, self.redactor.finding, "", None)
        return {name: listed[name] for name in ("total", "items")}

    def scan(self, cursor: str) -> Data:
        scan = self._review.scan
        findings = in_reading_order(scan.vetoes) + in_reading_order(item for item in scan.findings if not item.blocks)
        choices = {item.id: item for item in in_reading_order(scan.all_choices)}
        findings += choices.values()
        unchecked = [(name, item) for name, item in scan.unchecked if not item.blocks]

        def show(item: Reported | tuple[str, Unchecked]) -> Data:
            if isinstance(item, Reported):
                return self.redactor.choice(item) if item.id in choices else self.redactor.finding(item)
            return {"kind": "unchecked"} | self.redactor.report(item[0], item[1].path, item[1].reason)

        items: list[Reported | tuple[str, Unchecked]] = [*findings, *unchecked]
        return {"scanners": list(scan.notes)} | page(items, show, cursor, ([item.id for item in findings], unchecked))

    def impact(self, asked: Impact) -> Data:
        reaches = [
            reach
            for reach in self._review.scan.reach
            if asked.name in ("", reach.name) and asked.path in ("", reach.path, *reach.users, *reach.further)
        ]
        if reaches and asked.path and (reason := self.redactor.withheld(asked.path)):
            raise MergeError(f"{asked.path} is withheld: {reason}.")
        self.redactor.prefetch({reach.path for reach in reaches})
        # A name that a withheld file defines is part of its content.
        reaches = [reach for reach in reaches if not self.redactor.withheld(reach.path)]
        return page(reaches, self._reach, asked.cursor, reaches)

    def _reach(self, reach: Reach) -> Data:
        self.redactor.prefetch((*reach.users, *reach.further))
        users, further = ([p for p in paths if not self.redactor.withheld(p)] for paths in (reach.users, reach.further))
        return present(
            path=shown_text(reach.path),
            name=shown_text(reach.name),
            users=some(users),
            further=some(further),
            withheld_users=len(reach.users) + len(reach.further) - len(users) - len(further),
        )


def _located(draft: Draft) -> list[tuple[int, int, bytes, Region, bytes]]:
    """Each conflict with its number, its line, and the settled text on both sides of it."""
    settled = [b""]
    for chunk in draft.chunks:
        if isinstance(chunk, Region):
            settled.append(b"")
        else:
            settled[-1] += chunk
    return [
        (index + 1, line, settled[index], region, settled[index + 1])
        for index, (line, region) in enumerate(draft.located())
    ]


def _conflict(number: int, line: int, before: bytes, region: Region, after: bytes) -> Data:
    texts = {name: editable(getattr(region, name)) for name in ("base", *SIDES)}
    if region.guess is not None:
        texts["guess"] = editable(region.guess)
    is_cut = any(len(text) > _MAX_SIDE for text in texts.values())
    return {
        "kind": "conflict",
        "number": number,
        "line": line,
        "before": editable(b"".join(split_lines(before)[-_CONTEXT_LINES:]))[-_MAX_CONTEXT:],
        **{name: cut(text, _MAX_SIDE) for name, text in texts.items()},
        "after": editable(b"".join(split_lines(after)[:_CONTEXT_LINES]))[:_MAX_CONTEXT],
    } | present(cut="`read_lines` has all of it, in the result from `line` on" * is_cut)
