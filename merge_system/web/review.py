"""The review page's calls. Each is a thin caller of what the command line uses."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from merge_system.commands.fix import fixing, undoing
from merge_system.commands.open_merge import OpenMerge, as_seen
from merge_system.commands.waive import waiving
from merge_system.decide.decisions import Decisions, Plan, answer, combined, reset
from merge_system.decide.steps import Step, accept_recommended, confirming
from merge_system.web import views
from merge_system.web.file_calls import FileCalls, SaveFile
from merge_system.web.server import LocalServer, NoBody


class _Answer(Struct, tag="answer"):
    """In every action, `seen` has the files that it is for, each with the state in which the page showed it."""

    seen: dict[str, str]
    choice: str
    reason: str = ""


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


_Action = _Answer | SaveFile | _Reset | _Waive | _Accept | _Fix | _Confirm


class ReviewPage:
    def __init__(
        self, open_merge: OpenMerge, server: LocalServer, progress: Callable[[], str], *, can_begin: bool
    ) -> None:
        self._open_merge, self._server, self._can_begin = open_merge, server, can_begin
        self._file_calls = FileCalls(open_merge, server)
        self._fixes = views.fixes_view(open_merge.review)
        server.reads("files", NoBody, lambda _: views.files_view(open_merge.review))
        server.reads("state", NoBody, lambda _: self._state())
        server.reads("progress", NoBody, lambda _: progress())
        server.writes("refresh", NoBody, lambda _: self._after(open_merge.refresh))
        if can_begin:
            server.writes("begin", NoBody, lambda _: self._after(lambda: open_merge.begin(open_merge.outcome.ref)))
        server.writes("finish", NoBody, lambda _: self._after(self._finish))
        server.writes("act", list[_Action], self._act)

    def unsaved_paths(self) -> list[str]:
        return self._file_calls.unsaved.paths()

    def _state(self) -> views.Data:
        return views.state_view(self._open_merge.outcome) | {"canBegin": self._can_begin, "fixes": self._fixes}

    def _finish(self) -> None:
        self._file_calls.unsaved.require_none()
        self._open_merge.finish()

    def _after(self, action: Callable[[], None]) -> views.Data:
        action()
        self._fixes = views.fixes_view(self._open_merge.review)
        self._server.is_finished = self._open_merge.outcome.stage in ("committed", "rolled_back", "up_to_date")
        return self._state()

    def _act(self, actions: list[_Action]) -> views.Data:
        state = self._after(lambda: self._open_merge.decide([self._step(action) for action in actions]))
        for action in actions:
            if isinstance(action, SaveFile):
                self._file_calls.saved(action)
        return state

    def _step(self, action: _Action) -> Step:
        if isinstance(action, _Waive):
            return waiving(self._open_merge.session, [[identifier] for identifier in action.ids], action.reason)
        if isinstance(action, _Confirm):
            return confirming([[identifier] for identifier in action.ids])
        if isinstance(action, _Fix):
            return (undoing if action.undo else fixing)(self._open_merge.session, action.ids)
        if isinstance(action, SaveFile):
            return self._file_calls.saving(action)
        self._file_calls.unsaved.require_none(action.seen)
        return as_seen(action.seen, partial(_decide, action))


def _decide(action: _Answer | _Reset | _Accept, plan: Plan, so_far: Decisions) -> Decisions:
    if isinstance(action, _Answer):
        return combined(answer(plan, so_far, path, action.choice, action.reason) for path in action.seen)
    if isinstance(action, _Reset):
        return reset(plan, so_far, action.seen)
    return accept_recommended(plan, so_far, only=action.seen)
