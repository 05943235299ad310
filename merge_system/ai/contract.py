"""Trying a result that a model or an agent drafted.

What it drops or writes anew must be accounted for. Text that serves a conflict or a veto is shown for review. Any other
change must be named with a reason, and is then a choice for a person to confirm. The rest is objected to.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.ai.purpose import Purpose
from merge_system.decide.blame import is_unrelated
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.review import LOSS_SCANNER, review_plan
from merge_system.git.objects import Edits
from merge_system.git.trailers import Answer, Claim, fingerprint
from merge_system.scan.runner import Reported

# A stale use may have been there before the conflicts were settled. The other scanners judge the file as a whole.
_USE_SCANNER = "reverse_impact"
# What a plug-in vetoes is beyond any reason.
_CLAIMED_FROM = (LOSS_SCANNER, "model_output")


class Proposal(NamedTuple):
    """`explained` has a reason for each finding that it names, by id."""

    edits: Edits
    reason: str = ""
    explained: Mapping[str, str] = {}


class Trial(NamedTuple):
    """By path: the vetoes that stand against the proposal, and what it has accounted for.

    `repaired` has the vetoes that it removes, and `vetoes` all that the scanners raised, claimed or not.
    """

    objections: Mapping[str, list[Reported]]
    claims: Mapping[str, list[Claim]]
    repaired: Sequence[Reported]
    vetoes: Sequence[Reported] = ()


def try_proposal(plan: Plan, decisions: Decisions, proposal: Proposal, open_vetoes: Sequence[Reported] = ()) -> Trial:
    """`open_vetoes` are those of the merge as it stands, the gates' included."""
    edits = proposal.edits
    # With the new answers in place, no earlier one can cover a loss.
    answers = {path: Answer("edited", source="agent", wrote=fingerprint(entry)) for path, entry in edits.items()}
    tried = decisions.then(Decisions(answers, edits=dict(edits)))
    vetoes = review_plan(replace(plan, by_model=frozenset(edits)), tried).scan.vetoes
    standing = {veto.id for veto in vetoes}
    # No gate is run here, so whether a gate's veto is gone shows only once the proposal is written.
    repaired = [veto for veto in open_vetoes if veto.id not in standing]
    judge = _Judge(plan, decisions, proposal, repaired, {veto.id for veto in open_vetoes})

    objections, claims = defaultdict(list), defaultdict(list)
    for path in edits:
        names = plan.files[path].change.names if path in plan.files else [path]
        for veto in vetoes:
            # A veto on no file, such as a crash, counts against all.
            if veto.finding.path not in ("", path, *names) or judge.is_no_fault_of(path, veto):
                continue
            if claim := judge.claim_for(path, veto):
                claims[path].append(claim)
            else:
                objections[path].append(veto)
    return Trial(dict(objections), dict(claims), repaired, vetoes)


class _Judge:
    def __init__(
        self, plan: Plan, decisions: Decisions, proposal: Proposal, repaired: Sequence[Reported], known: set[str]
    ) -> None:
        self._plan, self._decisions, self._proposal = plan, decisions, proposal
        self._repaired, self._known = repaired, known
        self._purposes: dict[str, Purpose] = {}

    def is_no_fault_of(self, path: str, veto: Reported) -> bool:
        """Such a veto stays open, for a later proposal or for a person."""
        if veto.scanner != _USE_SCANNER or not veto.finding.path:
            return False
        if veto.id in self._known:
            return True
        is_conflicted = path in self._plan.files and self._plan.files[path].change.conflicted
        return is_conflicted and is_unrelated(self._plan, path, {path: self._proposal.edits[path]}, veto.finding)

    def claim_for(self, path: str, veto: Reported) -> Claim | None:
        finding = veto.finding
        if not finding.claim or veto.scanner not in _CLAIMED_FROM:
            return None
        named = self._proposal.explained.get(veto.id)
        earlier = self._decisions.answers.get(path, Answer(""))
        for claim in earlier.claims:
            if claim.id == veto.id and named in (None, claim.reason):
                return claim
        reason = named or self._proposal.reason
        if finding.claim == "text" and self._purpose(path).explains_text(finding):
            return Claim(veto.id, reason, veto.part_ids, "text")
        if named or self._purpose(path).explains_drop(finding):
            return Claim(veto.id, reason, veto.part_ids)
        return None

    def _purpose(self, path: str) -> Purpose:
        if path not in self._purposes:
            findings = [veto.finding for veto in self._repaired]
            self._purposes[path] = Purpose(self._plan, path, self._proposal.edits[path], findings)
        return self._purposes[path]
