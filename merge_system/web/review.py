"""The review page's calls. Each is a thin caller of what the command line uses."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from merge_system.apply.state import is_locked
from merge_system.apply.unsaved import unsaved_remarks
from merge_system.commands.fix import fixing, undoing
from merge_system.commands.followed_merge import FollowedMerge
from merge_system.commands.open_merge import as_seen
from merge_system.commands.waive import unwaiving, waiving
from merge_system.decide.decisions import Decisions, Plan, reset
from merge_system.decide.group_answers import answer_where_it_fits, describe_skipped
from merge_system.decide.offers import offers_in
from merge_system.decide.repairs import checked_patches
from merge_system.decide.steps import Step, accept_recommended, confirming, unconfirming
from merge_system.errors import MergeError
from merge_system.git.objects import difference
from merge_system.web import views
from merge_system.web.file_calls import FileCalls, SaveFile
from merge_system.web.server import LocalServer, NoBody
from merge_system.web.watch import Watch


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


class _Unwaive(Struct, tag="unwaive"):
    ids: list[str]


class _Accept(Struct, tag="accept"):
    seen: dict[str, str]


class _Fix(Struct, tag="fix"):
    ids: list[str]
    undo: bool = False


class _Confirm(Struct, tag="confirm"):
    ids: Annotated[list[str], Meta(min_length=1)]


class _Unconfirm(Struct, tag="unconfirm"):
    ids: list[str]


_Action = _Answer | SaveFile | _Reset | _Waive | _Unwaive | _Accept | _Fix | _Confirm | _Unconfirm


class ReviewPage:
    """With `why_only_a_plan`, the page says that, and neither begins the merge nor follows the checkout."""

    def __init__(
        self, merge: FollowedMerge, server: LocalServer, progress: Callable[[], str], why_only_a_plan: str
    ) -> None:
        self._merge, self._server, self._progress = merge, server, progress
        self._why_only_a_plan = why_only_a_plan
        self._file_calls = FileCalls(merge, server)
        # Nothing is stamped yet, so the first tab has the checkout read again.
        self._watch = Watch(merge.session.repo, merge.session.config)
        self._state = self._describe()
        server.reads("files", NoBody, lambda _: views.files_view(merge.review))
        server.reads("state", NoBody, lambda _: self._state)
        server.reads("pulse", NoBody, lambda _: self._pulse())
        if why_only_a_plan:
            return
        server.writes("refresh", NoBody, lambda _: self._refresh())
        server.writes("plan", NoBody, lambda _: self._change(merge.plan_again))
        server.writes("begin", NoBody, lambda _: self._change(lambda: merge.begin(merge.outcome.ref)))
        server.writes("abandon", NoBody, lambda _: self._change(merge.abandon))
        server.writes("finish", NoBody, lambda _: self._finish())
        server.writes("try_repairs", str, self._failing_repairs)
        server.writes("act", list[_Action], self._act)

    def unsaved_paths(self) -> list[str]:
        return self._file_calls.unsaved.paths()

    def _describe(self, problem: str = "") -> views.Data:
        """It reads files through the plan, so only the main thread may call it."""
        return views.state_view(self._merge, self._why_only_a_plan, problem)

    def _pulse(self) -> views.Data:
        """What every tab asks each second."""
        is_stale = not self._why_only_a_plan and self._watch.has_changed()
        return {"version": self._state["version"], "isStale": is_stale, "progress": self._progress()}

    def _refresh(self) -> views.Data:
        # Half-way through another command, the checkout says nothing true. The watch stays stale until that ends.
        if is_locked(self._merge.session.repo):
            return self._state
        self._watch.start_reading()
        try:
            self._merge.follow()
        except (MergeError, OSError) as error:
            self._state = self._describe(problem=str(error))
            return self._state
        return self._publish()

    def _change(self, action: Callable[[], None]) -> views.Data:
        before = self._merge.review.result
        action()
        self._watch.wrote(difference(before, self._merge.review.result))
        return self._publish()

    def _publish(self) -> views.Data:
        self._merge.note_outcome()
        self._watch.cover(self._merge.outcome)
        self._state = self._describe()
        return self._state

    def _finish(self) -> views.Data:
        self._file_calls.unsaved.require_none()
        state = self._change(self._merge.finish)
        self._server.is_finished = self._merge.is_finished
        return state

    def _failing_repairs(self, path: str) -> list[str]:
        """The ids of the repairs on offer for this file that the scanners refuse."""
        review = self._merge.review
        offers = [offer for offer in offers_in(review).values() if path in offer.files]
        passed = checked_patches(review, offers)
        return [offer.id for offer in offers if offer.id not in passed]

    def _act(self, actions: list[_Action]) -> views.Data:
        return self._change(partial(self._carry_out, actions))

    def _carry_out(self, actions: list[_Action]) -> None:
        remarks: list[str] = []
        self._merge.decide([self._step(action, remarks) for action in actions])
        # That text is saved now, or else the queue lists it.
        of_unsaved = unsaved_remarks(self._merge.session.repo, self._merge.review.plan.survey.sides)
        remarks += [remark for remark in self._merge.outcome.remarks if remark not in of_unsaved]
        self._merge.outcome = replace(self._merge.outcome, remarks=tuple(remarks))
        for action in actions:
            if isinstance(action, SaveFile):
                self._file_calls.saved(action)

    def _step(self, action: _Action, remarks: list[str]) -> Step:
        """The step adds to `remarks` what the person must be told."""
        session = self._merge.session
        if isinstance(action, _Waive):
            return waiving(session, _as_names(action.ids), action.reason)
        if isinstance(action, _Unwaive):
            return unwaiving(session, _as_names(action.ids))
        if isinstance(action, _Confirm):
            return confirming(_as_names(action.ids))
        if isinstance(action, _Unconfirm):
            return unconfirming(action.ids)
        if isinstance(action, _Fix):
            return (undoing if action.undo else fixing)(session, action.ids)
        if isinstance(action, SaveFile):
            return self._file_calls.saving(action)
        self._file_calls.unsaved.require_none(action.seen)
        return as_seen(action.seen, partial(_decide, action, remarks))


def _as_names(ids: list[str]) -> list[list[str]]:
    """What is typed on the command line may have several readings. An id from the page has one."""
    return [[identifier] for identifier in ids]


def _decide(action: _Answer | _Reset | _Accept, remarks: list[str], plan: Plan, so_far: Decisions) -> Decisions:
    if isinstance(action, _Answer):
        made, skipped = answer_where_it_fits(plan, so_far, action.choice, dict.fromkeys(action.seen, action.reason))
        remarks += describe_skipped(action.choice, skipped)
        return made
    if isinstance(action, _Reset):
        return reset(plan, so_far, action.seen)
    return accept_recommended(plan, so_far, only=action.seen)
