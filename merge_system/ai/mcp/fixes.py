"""Making repairs for an agent, in the files that it may change."""

from collections.abc import Callable

from msgspec.structs import replace

from merge_system.ai.mcp.paging import Data, cut
from merge_system.ai.mcp.permissions import EDITED, agents_answer, why_barred
from merge_system.ai.mcp.redaction import Redactor
from merge_system.apply.unsaved import UnsavedTexts
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.offers import Offer, offers_in
from merge_system.decide.repairs import make_repairs, with_ids
from merge_system.decide.review import Review, review_plan
from merge_system.errors import MergeError
from merge_system.git.trailers import Answer
from merge_system.report.fixes import fix_view

_MAX_DIFF = 2000


def agents_offers(review: Review, redactor: Redactor) -> list[Offer]:
    """Those for a veto that change only files which the agent may change, and draw on none that is withheld."""
    offers = []
    for offer in offers_in(review).values():
        sources = [path for item in offer.findings for path in item.finding.related]
        if not offer.findings[0].blocks or any(map(redactor.withheld, sources)):
            continue
        if not review.questions.keys().isdisjoint(offer.files):
            continue  # A question is answered through `propose`, which is judged as a model's work.
        if not any(why_barred(review.plan, review.decisions, redactor, path) for path in offer.files):
            offers.append(offer)
    return offers


class FixStep:
    """It runs as a step, under the run's lock. `shown` then describes the repairs that were made."""

    def __init__(self, session: Session, is_wanted: Callable[[Offer], bool]) -> None:
        self._session, self._is_wanted = session, is_wanted
        self.shown: list[Data] = []

    def __call__(self, plan: Plan, decisions: Decisions) -> Decisions:
        review = review_plan(plan, decisions)
        redactor = Redactor(plan, review.result)
        offers = [offer for offer in agents_offers(review, redactor) if self._is_wanted(offer)]
        if not offers:
            raise MergeError("no such veto has a repair that is yours to make.")
        allowed = {name for offer in offers for name in offer.files}
        is_named = with_ids([offer.id for offer in offers])
        made = make_repairs(review, lambda offer: is_named(offer) and allowed.issuperset(offer.files))
        if not made.fixes:
            raise MergeError("the repair does not pass the scanners. Propose one of your own.")
        UnsavedTexts(self._session.repo, plan.survey.sides).require_none(made.edits)
        answers: dict[str, Answer] = {}
        for fix in made.fixes.values():
            diff = "\n".join(fix_view(plan.survey.blobs, fix).diff_lines())
            self.shown.append({"fix": redactor.message(fix.description), "diff": cut(diff, _MAX_DIFF)})
            # As the agent's own, the files wait for a person's review unless it is trusted with them.
            for name in fix.after:
                earlier = decisions.answers.get(name, Answer(EDITED))
                answer = agents_answer(EDITED, made.edits.get(name), earlier.reason or fix.description, earlier.claims)
                answers[name] = replace(answer, is_objected=earlier.is_objected)
        return replace(made, answers=answers)
