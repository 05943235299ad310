"""The calls behind the review page's view of one file."""

import threading
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.unsaved import Unsaved, UnsavedTexts
from merge_system.commands.open_merge import OpenMerge, as_seen
from merge_system.decide.decisions import Decisions, Plan, file_state
from merge_system.decide.steps import Step
from merge_system.decide.worksheet import worksheet
from merge_system.decide.worksheet_answer import worksheet_answer
from merge_system.errors import MergeError
from merge_system.git.objects import Blobs
from merge_system.text.editing import combine, editable, text_lines
from merge_system.web.columns import Row
from merge_system.web.file_view import drops_view, file_view, rows_view
from merge_system.web.highlight import Code, Runs
from merge_system.web.server import LocalServer, NoBody
from merge_system.web.views import Data
from merge_system.web.worksheet_view import with_spans


class _FileRequest(Struct):
    path: str
    show: str = ""
    opened: frozenset[int] = frozenset()


class _Sides(Struct):
    """The texts of one conflict or hunk, to be highlighted."""

    path: str
    base: str
    fork: str
    upstream: str


class _Keep(Struct):
    """`replaces` is the id of a kept text, which is discarded. `unsaved`, if given, is kept in its place."""

    replaces: str
    unsaved: Unsaved | None = None


class SaveFile(Struct, tag="edit"):
    """`id` is the one under which the text is kept while it is unsaved."""

    unsaved: Unsaved
    id: str = ""
    reason: str = ""


class FileCalls:
    def __init__(self, open_merge: OpenMerge, server: LocalServer) -> None:
        self._open_merge = open_merge
        # Files are read with a cache of their own, so that looking never waits for a scan.
        self._reading = threading.Lock()
        self._survey = open_merge.review.plan.survey
        self._reader = self._survey.blobs.reader()
        self._unsaved = UnsavedTexts(open_merge.session.repo, self._survey.sides)
        server.reads("file", _FileRequest, self._file)
        server.reads("rows", _FileRequest, self._rows)
        server.reads("highlight", _Sides, _highlight)
        server.reads("drops", list[str], self._drops)
        server.reads("combine", Unsaved, self._combine)
        server.reads("keep", _Keep, lambda asked: self.unsaved.replace(asked.replaces, asked.unsaved))
        server.reads("unsaved", NoBody, lambda _: self._kept())

    @property
    def unsaved(self) -> UnsavedTexts:
        self._follow_merge()
        return self._unsaved

    @property
    def _blobs(self) -> Blobs:
        self._follow_merge()
        return self._reader

    def _follow_merge(self) -> None:
        """The survey is another once a series has gone on to its next run, or the plan has become a run."""
        survey = self._open_merge.review.plan.survey
        if survey is self._survey:
            return
        self._reader = survey.blobs.reader()
        self._unsaved = UnsavedTexts(self._open_merge.session.repo, survey.sides)
        self._survey = survey

    def saving(self, action: SaveFile) -> Step:
        return as_seen({action.unsaved.path: action.unsaved.seen}, partial(_save, action))

    def saved(self, action: SaveFile) -> None:
        self.unsaved.replace(action.id, None)

    def _file(self, asked: _FileRequest) -> Data:
        with self._reading:
            return file_view(self._open_merge.review, self._blobs, asked.path, asked.show)

    def _rows(self, asked: _FileRequest) -> list[Row] | None:
        with self._reading:
            return rows_view(self._open_merge.review, self._blobs, asked.path, asked.show, asked.opened)

    def _drops(self, paths: list[str]) -> list[Data]:
        with self._reading:
            return drops_view(self._open_merge.review, self._blobs, paths)

    def _kept(self) -> dict[str, Unsaved]:
        review = self._open_merge.review
        kept = self.unsaved.read()
        with self._reading:
            return {name: with_spans(review.plan, review.decisions, self._blobs, kept[name]) for name in kept}

    def _combine(self, typed: Unsaved) -> Unsaved:
        """Text that was typed while the file changed, as an edit of the file as it is now."""
        review = self._open_merge.review
        plan, decisions = review.plan, review.decisions
        with self._reading:
            on_disk = editable(self._blobs.content(plan.entry(decisions, typed.path)))
            text = combine(typed.on_disk, typed.text, on_disk)
            combined = replace(typed, seen=file_state(plan, decisions, typed.path), on_disk=on_disk, text=text)
            return with_spans(plan, decisions, self._blobs, combined, anew=text != typed.text)


def _highlight(sides: _Sides) -> dict[str, list[Runs]]:
    base = text_lines(sides.base)
    return {
        "base": Code(sides.path, base).runs(slice(None)),
        "fork": Code(sides.path, text_lines(sides.fork)).runs(slice(None), base),
        "upstream": Code(sides.path, text_lines(sides.upstream)).runs(slice(None), base),
    }


def _save(action: SaveFile, plan: Plan, so_far: Decisions) -> Decisions:
    blobs = plan.survey.blobs
    edit = with_spans(plan, so_far, blobs, action.unsaved)
    sheet = worksheet(plan, so_far, blobs, edit.path, edit.show)
    if sheet is None:
        raise MergeError(f"{edit.path} cannot be edited as text.")
    words = sheet.words(edit.text, edit.spans or ())
    return worksheet_answer(plan, so_far, sheet, words, sheet.written(edit.text, words), action.reason)
