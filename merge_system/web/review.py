"""The review page's calls. Each is a thin caller of what the command line uses."""

import threading
from collections.abc import Callable

from msgspec import Struct

from merge_system.decide.decisions import Decisions, Plan, accept_recommended, answer, combined
from merge_system.decide.steps import Step, editing
from merge_system.desk import Desk
from merge_system.errors import MergeError
from merge_system.text.editing import editable, with_edits
from merge_system.trailers import fingerprint
from merge_system.web import views
from merge_system.web.server import LocalServer, NoBody


class _File(Struct):
    path: str
    show: str | None = None
    opened: frozenset[int] = frozenset()


class _Answer(Struct, tag="answer"):
    paths: list[str]
    choice: str
    reason: str = ""


class _Edit(Struct, tag="edit"):
    """`text` was made from what `show` gives, while the file had the fingerprint `seen`."""

    path: str
    show: str
    seen: str
    text: str


class _Waive(Struct, tag="waive"):
    ids: list[str]
    reason: str


class _Accept(Struct, tag="accept"):
    pass


_Action = _Answer | _Edit | _Waive | _Accept


class ReviewPage:
    def __init__(self, desk: Desk, server: LocalServer, progress: Callable[[], str], *, can_begin: bool) -> None:
        self._desk, self._server, self._can_begin = desk, server, can_begin
        # Files are read with a cache of their own, so that looking never waits for a scan.
        self._reading = threading.Lock()
        self._blobs = desk.review.plan.survey.blobs.reader()
        server.reads("files", NoBody, lambda _: views.files_view(desk.review))
        server.reads("state", NoBody, lambda _: self._state())
        server.reads("progress", NoBody, lambda _: progress())
        server.reads("file", _File, self._file)
        server.reads("text", _File, self._text)
        server.writes("refresh", NoBody, lambda _: self._after(desk.refresh))
        if can_begin:
            server.writes("begin", NoBody, lambda _: self._after(lambda: desk.begin(desk.outcome.ref)))
        server.writes("finish", NoBody, lambda _: self._after(desk.finish))
        server.writes("act", list[_Action], self._act)

    def _state(self) -> views.Data:
        return views.state_view(self._desk.outcome) | {"canBegin": self._can_begin}

    def _after(self, action: Callable[[], None]) -> views.Data:
        survey = self._desk.review.plan.survey
        action()
        if self._desk.review.plan.survey is not survey:
            self._blobs = self._desk.review.plan.survey.blobs.reader()
        self._server.is_finished = self._desk.outcome.stage in ("committed", "rolled_back", "up_to_date")
        return self._state()

    def _act(self, actions: list[_Action]) -> views.Data:
        return self._after(lambda: self._desk.decide([self._step(action) for action in actions]))

    def _file(self, asked: _File) -> views.Data:
        with self._reading:
            return views.file_view(self._desk.review, self._blobs, asked.path, asked.show, asked.opened)

    def _text(self, asked: _File) -> str:
        with self._reading:
            return editable(views.content_for(self._desk.review, self._blobs, asked.path, asked.show or ""))

    def _step(self, action: _Action) -> Step:
        match action:
            case _Answer(paths, choice, reason):
                return lambda plan, so_far: combined(answer(plan, so_far, path, choice, reason) for path in paths)
            case _Waive(ids, reason):
                return self._desk.session.waiving([[identifier] for identifier in ids], reason)
            case _Edit():
                return self._edit(action)
        return accept_recommended

    def _edit(self, edit: _Edit) -> Step:
        review = self._desk.review
        content = with_edits(views.content_for(review, review.plan.survey.blobs, edit.path, edit.show), edit.text)

        def step(plan: Plan, so_far: Decisions) -> Decisions:
            if {fingerprint(tree.get(edit.path)) for tree in (review.result, plan.result(so_far))} != {edit.seen}:
                raise MergeError(f"{edit.path} has changed since you opened it. Copy your text, and open it again.")
            # The person saw what the choice drops, as with any answer. Their own edits cover nothing.
            is_answer = edit.show and plan.edits_for(edit.path, edit.show) is not None
            chosen = answer(plan, so_far, edit.path, edit.show) if is_answer else Decisions()
            return chosen.then(editing(edit.path, content)(plan, so_far.then(chosen)))

        return step
