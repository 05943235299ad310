"""What the pipeline asks of the model in one command, within one budget, and what the report says of it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from merge_system.ai.guardrails import Secrecy
from merge_system.ai.model.calls import Calls
from merge_system.ai.model.edits import why_not_repairable
from merge_system.ai.model.lane import Lane
from merge_system.ai.model.repair import Check, Repair
from merge_system.config.settings import Model
from merge_system.decide.advised import standing_results
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.model_advice import Advice
from merge_system.decide.review import Review
from merge_system.git.worktree import name_some
from merge_system.text.display import count, one_line

_OBSTACLES = {
    "withheld": "withheld",
    "too_large": "too large",
    "budget": "over the budget",
    "endpoint": "the endpoint failed",
    "declined": "it declined",
    "unsure": "it is unsure",
    "refused": "its attempts were refused",
}


class Consultation:
    """`plan` has no advice."""

    def __init__(self, plan: Plan, settings: Model, announce: Callable[[str], object]) -> None:
        self._plan, self._announce = plan, announce
        self._calls = Calls(settings)
        self._asked: list[str] = []
        self._repair_remarks: list[str] = []

    def advise(self, decisions: Decisions, earlier: Mapping[str, Advice]) -> dict[str, Advice]:
        """All the advice so far, by path."""
        finished = [path for path, advice in earlier.items() if advice.is_complete or advice.is_applied]
        lane = Lane(self._plan, self._calls.settings, decisions, finished, self._calls)
        new = lane.run(self._announce)
        self._asked = [path for path, advice in new.items() if advice.texts is not None or advice.no_proposal]
        advice = {**earlier, **new}
        return advice | self._cached_repair(decisions, advice, new)

    def repair(self, review: Review, decisions: Decisions, check: Check) -> tuple[Review, Decisions]:
        """Where the model's results bring a veto, it tries to repair them. Without success, they stay as they were.

        A result that was accepted unseen is a question again once it is repaired.
        """
        results = standing_results(review)
        if not results:
            return review, decisions
        repair = Repair(self._plan, decisions, review, self._calls, check)
        if not repair.is_needed:
            return review, decisions
        before, repaired = review.plan.advice, repair.run()
        if repaired is None:
            self._forget(before, repair.paths)
            if repair.tried:
                self._repair_remarks.append(f"The model found no repair, in {count(repair.tried, 'attempt')}.")
            advice = repair.given_up(before)
            if any(advice[path].held for path in results):
                return check(advice, decisions), decisions
            return replace(review, plan=replace(review.plan, advice=advice)), decisions

        changed = {path: advice for path, advice in repaired.items() if advice.files != before[path].files}
        self._calls.cache.put("executor", self._repair_key(before), msgspec.json.encode(changed).decode())
        files = {name for advice in changed.values() for name in advice.files}
        self._repair_remarks.append(one_line(f"The model's proposal includes a repair, in {name_some(files)}."))
        reopened = [name for path in changed if path in decisions.answers for name in results[path]]
        decisions = decisions.then(Decisions(withdrawn=tuple(reopened)))
        return check(repaired, decisions), decisions

    def _repair_key(self, advice: Mapping[str, Advice]) -> str:
        sides = self._plan.survey.sides
        results = [(path, own.texts, own.answer) for path, own in sorted(advice.items()) if own.texts is not None]
        return ascii(("repair", sides.fork, sides.upstream, self._plan.config, results))

    def _cached_repair(
        self, decisions: Decisions, advice: Mapping[str, Advice], new: Mapping[str, Advice]
    ) -> dict[str, Advice]:
        """The sheet of a dry run with --gates names the repaired proposal, so it must be there before the answers."""
        repaired: dict[str, Advice] = {}
        with suppress(msgspec.MsgspecError):
            kept = self._calls.cache.get("executor", self._repair_key(advice))
            repaired = msgspec.json.decode(kept or "{}", type=dict[str, Advice])
        if any(path not in new or new[path].held for path in repaired):
            return {}
        secrecy = Secrecy(self._plan, self._plan.result(decisions))
        for path, own in repaired.items():
            if any(why_not_repairable(self._plan, decisions, secrecy, name) for name in own.files.keys() - {path}):
                return {}
        return repaired

    def _forget(self, advice: Mapping[str, Advice], paths: list[str]) -> None:
        """These results were refused after all, so the next run asks again."""
        cache = self._calls.cache
        cache.forget("executor", self._repair_key(advice))
        for path in paths:
            for exchange in advice[path].exchanges:
                if exchange.role == "executor":
                    cache.forget(exchange.role, exchange.prompt)

    def remarks(self, advice: Mapping[str, Advice]) -> list[str]:
        """`advice` is as it stands in the end."""
        proposed = []
        left = defaultdict(list)
        for path in self._asked:
            obstacle = advice[path].no_proposal
            if obstacle is None:
                proposed.append(path)
            elif obstacle.kind != "not_asked":
                left[obstacle.kind].append(path)
        remarks = []
        total = len(proposed) + sum(map(len, left.values()))
        if total or self._calls.client.spent:
            resolved = len([path for path in proposed if not advice[path].held])
            spent = f"{self._calls.client.spent:,} tokens"
            remarks.append(f"The model resolved {resolved} of {count(total, 'file')}, for {spent}.")
        for reason in list(dict.fromkeys(self._calls.failures))[:3]:
            remarks.append(f"The model's work is not whole: {reason}.")
        for kind, paths in left.items():
            remarks.append(one_line(f"No proposal from the model ({_OBSTACLES[kind]}): {name_some(paths)}."))
        return remarks + self._repair_remarks + _held_back({path: advice[path] for path in proposed})


def _held_back(advice: Mapping[str, Advice]) -> list[str]:
    by_reason = defaultdict(list)
    for path, own in advice.items():
        if own.held:
            by_reason[own.held].append(path)
    return [one_line(f"Held back: {name_some(paths)}, because {reason}") for reason, paths in by_reason.items()]
