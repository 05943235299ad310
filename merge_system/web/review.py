"""The review page's calls. Each is a thin caller of what the command line uses."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from merge_system.apply.unsaved import Unsaved, UnsavedTexts
from merge_system.commands.fix import fixing, undoing
from merge_system.commands.open_merge import OpenMerge, as_seen
from merge_system.commands.waive import waiving
from merge_system.decide.decisions import Decisions, Plan, answer, combined, file_state, reset
from merge_system.decide.steps import Step, accept_recommended, confirming, editing
from merge_system.text.editing import combine, editable
from merge_system.text.splice import splice_file
from merge_system.web import views
from merge_system.web.server import LocalServer, NoBody


class _FileRequest(Struct):
    path: str
    show: str | None = None
    opened: frozenset[int] = frozenset()


class _Keep(Struct):
    """`replaces` is the id of a kept text, which is discarded. `unsaved`, if given, is kept in its place."""

    replaces: str
    unsaved: Unsaved | None = None


class _Answer(Struct, tag="answer"):
    """In every action, `seen` has the files that it is for, each with the state in which the page showed it."""

    seen: dict[str, str]
    choice: str
    reason: str = ""


class _EditRequest(Struct, tag="edit"):
    """`id` is the one under which the text is kept while it is unsaved."""

    unsaved: Unsaved
    id: str = ""


class _Reset(Struct, tag="reset"):
    seen: dict[str, str]


class _Waive(Struct, tag="waive"):
    ids: list[str]
    reason: str


class _Accept(Struct, tag="accept"):
    seen: dict[str, str]


class _Fix(Struct, tag="fix"):
    ids: list[str]
    undo: bool = False


class _Confirm(Struct, tag="confirm"):
    ids: Annotated[list[str], Meta(min_length=1)]


_Action = _Answer | _EditRequest | _Reset | _Waive | _Accept | _Fix | _Confirm


class ReviewPage:
    def __init__(
        self, open_merge: OpenMerge, server: LocalServer, progress: Callable[[], str], *, can_begin: bool
    ) -> None:
        self._open_merge, self._server, self._can_begin = open_merge, server, can_begin
        # Files are read with a cache of their own, so that looking never waits for a scan.
        self._reading = threading.Lock()
        self._blobs = open_merge.review.plan.survey.blobs.reader()
        self._unsaved = UnsavedTexts(open_merge.session.repo, open_merge.review.plan.survey.sides)
        self._fixes = views.fixes_view(open_merge.review)
        server.reads("files", NoBody, lambda _: views.files_view(open_merge.review))
        server.reads("state", NoBody, lambda _: self._state())
        server.reads("progress", NoBody, lambda _: progress())
        server.reads("file", _FileRequest, self._file)
        server.reads("text", _FileRequest, self._text)
        server.reads("drops", list[str], self._drops)
        server.reads("combine", Unsaved, self._combine)
        server.reads("keep", _Keep, lambda asked: self._unsaved.replace(asked.replaces, asked.unsaved))
        server.reads("unsaved", NoBody, lambda _: self._unsaved.read())
        server.writes("refresh", NoBody, lambda _: self._after(open_merge.refresh))
        if can_begin:
            server.writes("begin", NoBody, lambda _: self._after(lambda: open_merge.begin(open_merge.outcome.ref)))
        server.writes("finish", NoBody, lambda _: self._after(self._finish))
        server.writes("act", list[_Action], self._act)

    def unsaved_paths(self) -> list[str]:
        return self._unsaved.paths()

    def _state(self) -> views.Data:
        return views.state_view(self._open_merge.outcome) | {"canBegin": self._can_begin, "fixes": self._fixes}

    def _finish(self) -> None:
        self._unsaved.require_none()
        self._open_merge.finish()

    def _after(self, action: Callable[[], None]) -> views.Data:
        survey = self._open_merge.review.plan.survey
        action()
        if self._open_merge.review.plan.survey is not survey:
            # A series has gone on to its next run, or the plan has become a run.
            survey = self._open_merge.review.plan.survey
            self._blobs = survey.blobs.reader()
            self._unsaved = UnsavedTexts(self._open_merge.session.repo, survey.sides)
        self._fixes = views.fixes_view(self._open_merge.review)
        self._server.is_finished = self._open_merge.outcome.stage in ("committed", "rolled_back", "up_to_date")
        return self._state()

    def _act(self, actions: list[_Action]) -> views.Data:
        state = self._after(lambda: self._open_merge.decide([self._step(action) for action in actions]))
        for action in actions:
            if isinstance(action, _EditRequest):
                self._unsaved.replace(action.id, None)
        return state

    def _file(self, asked: _FileRequest) -> views.Data:
        with self._reading:
            return views.file_view(self._open_merge.review, self._blobs, asked.path, asked.show, asked.opened)

    def _drops(self, paths: list[str]) -> list[views.Data]:
        with self._reading:
            return views.drops_view(self._open_merge.review, self._blobs, paths)

    def _text(self, asked: _FileRequest) -> Unsaved:
        """What the editor starts with."""
        review, path, show = self._open_merge.review, asked.path, asked.show or ""
        with self._reading:
            on_disk = views.content_for(review.plan, review.decisions, self._blobs, path, "")
            shown = views.content_for(review.plan, review.decisions, self._blobs, path, show)
        return Unsaved(path, show, file_state(review.plan, review.decisions, path), editable(on_disk), editable(shown))

    def _combine(self, typed: Unsaved) -> Unsaved:
        """Text that was typed while the file changed, as an edit of the file as it is now."""
        now = self._text(_FileRequest(typed.path))
        return replace(now, text=combine(typed.on_disk, typed.text, now.on_disk))

    def _step(self, action: _Action) -> Step:
        if isinstance(action, _Waive):
            return waiving(self._open_merge.session, [[identifier] for identifier in action.ids], action.reason)
        if isinstance(action, _Confirm):
            return confirming([[identifier] for identifier in action.ids])
        if isinstance(action, _Fix):
            return (undoing if action.undo else fixing)(self._open_merge.session, action.ids)
        if isinstance(action, _EditRequest):
            return as_seen({action.unsaved.path: action.unsaved.seen}, partial(_save, action.unsaved))
        self._unsaved.require_none(action.seen)
        return as_seen(action.seen, partial(_decide, action))


def _decide(action: _Answer | _Reset | _Accept, plan: Plan, so_far: Decisions) -> Decisions:
    if isinstance(action, _Answer):
        return combined(answer(plan, so_far, path, action.choice, action.reason) for path in action.seen)
    if isinstance(action, _Reset):
        return reset(plan, so_far, action.seen)
    return accept_recommended(plan, so_far, only=action.seen)


def _save(edit: Unsaved, plan: Plan, so_far: Decisions) -> Decisions:
    start = views.content_for(plan, so_far, plan.survey.blobs, edit.path, edit.show)
    content = splice_file(start, edit.text)
    # The person saw what the choice drops, as with any answer. Their own edits cover nothing.
    chosen = Decisions()
    if edit.show and plan.edits_for(edit.path, edit.show) is not None:
        chosen = answer(plan, so_far, edit.path, edit.show)
    return chosen.then(editing(edit.path, content)(plan, so_far.then(chosen)))
