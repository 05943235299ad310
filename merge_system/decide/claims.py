"""What an agent has named and explained in its result: choices, which a person confirms, and text that it wrote."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions
from merge_system.git.objects import Tree
from merge_system.git.trailers import Answer, Claim, fingerprint
from merge_system.scan.runner import Reported

_ANY_CONTENT = "*"


def agents_files(decisions: Decisions) -> dict[str, str]:
    """The fingerprint of each file that an agent wrote. A file that differs from it has been edited by a person."""
    return {path: answer.wrote for path, answer in decisions.answers.items() if answer.source == "agent"}


def drafted_files(decisions: Decisions) -> dict[str, str]:
    """As `agents_files`, with the files in which a model dropped or wrote something."""
    by_model = {path: answer.wrote for path, answer in decisions.answers.items() if answer.claims}
    objected = {path: _ANY_CONTENT for path, answer in decisions.answers.items() if answer.is_objected}
    return by_model | agents_files(decisions) | objected


def still_as_written(written: Mapping[str, str], tree: Tree) -> set[str]:
    return {path for path, wrote in written.items() if wrote in (_ANY_CONTENT, fingerprint(tree.get(path)))}


class Claims:
    """Finds the claims that account for a finding."""

    def __init__(self, answers: Mapping[str, Answer]) -> None:
        self._by_part: dict[str, tuple[Answer, Claim]] = {}
        for answer in answers.values():
            for claim in answer.claims:
                self._by_part |= dict.fromkeys(claim.parts, (answer, claim))

    def _of(self, reported: Reported) -> Answer | None:
        """The answer, with just the claims that are about this finding. None unless they tell of all its changes."""
        if not reported.finding.claim or not all(part in self._by_part for part in reported.part_ids):
            return None
        found = [self._by_part[part] for part in reported.part_ids]
        claims = tuple(dict.fromkeys(claim for _, claim in found))
        reason = "; ".join(dict.fromkeys(claim.reason for claim in claims))
        answer = replace(found[0][0], reason=reason, claims=claims)
        # A person gave the answer, but the model made the choice.
        return replace(answer, source="model") if claims[0].model else answer

    def as_choice(self, reported: Reported) -> Reported | None:
        answer = self._of(reported)
        if answer is None or not any(claim.kind == "choice" for claim in answer.claims):
            return None
        return replace(reported, answer=answer)

    def as_shown(self, reported: Reported) -> Reported:
        """Text that serves a conflict or a finding is a warning, with the agent's reason."""
        answer = self._of(reported)
        if answer is None:
            return reported
        finding = reported.finding
        author = "a model" if answer.source == "model" else "an agent"
        said = f"; {author} wrote it: {answer.reason}"
        brief = finding.brief and finding.brief + said
        shown = replace(finding, severity="warning", message=finding.message + said, brief=brief)
        return replace(reported, finding=shown, answer=answer)


def is_unconfirmed(choice: Reported) -> bool:
    claims = choice.answer.claims if choice.answer else ()
    return any(claim.kind == "choice" and not claim.is_confirmed for claim in claims)


def is_confirmed(choice: Reported) -> bool:
    claims = choice.answer.claims if choice.answer else ()
    return any(claim.kind == "choice" and claim.is_confirmed for claim in claims)


def confirmed(decisions: Decisions, choices: Sequence[Reported], *, is_confirmed: bool = True) -> Decisions:
    """What confirming `choices`, or taking that back, adds to `decisions`."""
    named = {claim for choice in choices if choice.answer for claim in choice.answer.claims}
    answers = {}
    for path, answer in decisions.answers.items():
        if not named.isdisjoint(answer.claims):
            claims = (replace(claim, is_confirmed=is_confirmed) if claim in named else claim for claim in answer.claims)
            answers[path] = replace(answer, claims=tuple(claims))
    return Decisions(answers)


def without_unconfirmed(decisions: Decisions) -> Decisions:
    """For judging a commit. There a choice that nobody confirmed excuses nothing."""
    return replace(decisions, answers={path: answer.as_committed() for path, answer in decisions.answers.items()})
