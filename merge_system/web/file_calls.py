"""The calls behind the review page's view of one file."""

import threading
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.unsaved import Unsaved, UnsavedTexts
from merge_system.commands.open_merge import OpenMerge, as_seen
from merge_system.decide.decisions import Decisions, Plan, answer, file_state
from merge_system.decide.steps import Step, editing
from merge_system.git.objects import Blobs
from merge_system.text.editing import combine, editable
from merge_system.text.splice import splice_file
from merge_system.web.file_view import content_for, drops_view, file_view
from merge_system.web.server import LocalServer, NoBody
from merge_system.web.views import Data


class _FileRequest(Struct):
    path: str
    show: str | None = None
    opened: frozenset[int] = frozenset()


class _Keep(Struct):
    """`replaces` is the id of a kept text, which is discarded. `unsaved`, if given, is kept in its place."""

    replaces: str
    unsaved: Unsaved | None = None


class SaveFile(Struct, tag="edit"):
    """`id` is the one under which the text is kept while it is unsaved."""

    unsaved: Unsaved
    id: str = ""


class FileCalls:
    def __init__(self, open_merge: OpenMerge, server: LocalServer) -> None:
        self._open_merge = open_merge
        # Files are read with a cache of their own, so that looking never waits for a scan.
        self._reading = threading.Lock()
        self._survey = open_merge.review.plan.survey
        self._reader = self._survey.blobs.reader()
        self._unsaved = UnsavedTexts(open_merge.session.repo, self._survey.sides)
        server.reads("file", _FileRequest, self._file)
        server.reads("text", _FileRequest, self._text)
        server.reads("drops", list[str], self._drops)
        server.reads("combine", Unsaved, self._combine)
        server.reads("keep", _Keep, lambda asked: self.unsaved.replace(asked.replaces, asked.unsaved))
        server.reads("unsaved", NoBody, lambda _: self.unsaved.read())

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
        return as_seen({action.unsaved.path: action.unsaved.seen}, partial(_save, action.unsaved))

    def saved(self, action: SaveFile) -> None:
        self.unsaved.replace(action.id, None)

    def _file(self, asked: _FileRequest) -> Data:
        with self._reading:
            return file_view(self._open_merge.review, self._blobs, asked.path, asked.show, asked.opened)

    def _drops(self, paths: list[str]) -> list[Data]:
        with self._reading:
            return drops_view(self._open_merge.review, self._blobs, paths)

    def _text(self, asked: _FileRequest) -> Unsaved:
        """What the editor starts with."""
        review, path, show = self._open_merge.review, asked.path, asked.show or ""
        with self._reading:
            on_disk = content_for(review.plan, review.decisions, self._blobs, path, "")
            shown = content_for(review.plan, review.decisions, self._blobs, path, show)
        return Unsaved(path, show, file_state(review.plan, review.decisions, path), editable(on_disk), editable(shown))

    def _combine(self, typed: Unsaved) -> Unsaved:
        """Text that was typed while the file changed, as an edit of the file as it is now."""
        now = self._text(_FileRequest(typed.path))
        return replace(now, text=combine(typed.on_disk, typed.text, now.on_disk))


def _save(edit: Unsaved, plan: Plan, so_far: Decisions) -> Decisions:
    start = content_for(plan, so_far, plan.survey.blobs, edit.path, edit.show)
    content = splice_file(start, edit.text)
    # The person saw what the choice drops, as with any answer. Their own edits cover nothing.
    chosen = Decisions()
    if edit.show and plan.edits_for(edit.path, edit.show) is not None:
        chosen = answer(plan, so_far, edit.path, edit.show)
    return chosen.then(editing(edit.path, content)(plan, so_far.then(chosen)))
