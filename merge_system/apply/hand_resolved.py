"""What an answer covers in a file where a person has resolved some of the conflicts by hand."""

from msgspec.structs import replace

from merge_system.decide.conflict_answers import BY_HAND
from merge_system.decide.decisions import Decisions, Plan, chosen
from merge_system.decide.review import review_plan


def without_hand_losses(plan: Plan, so_far: Decisions, made: Decisions) -> Decisions:
    """`made`, with each answer such as `edited,fork` covering only what its chosen sides drop.

    Those are the losses that the file has whichever side stands in the conflicts that were resolved by hand.
    """
    answers = dict(made.answers)
    for path, answer in made.answers.items():
        is_mixed = answer.choice != BY_HAND and BY_HAND in answer.choice.split(",")
        if not is_mixed or not answer.result:
            continue
        with_fork = _losses(plan, so_far, path, answer.choice.replace(BY_HAND, "fork"))
        with_upstream = _losses(plan, so_far, path, answer.choice.replace(BY_HAND, "upstream"))
        # With a `result`, the answer would cover all that this version of the file loses.
        answers[path] = replace(answer, result="", covers=tuple(sorted(with_fork & with_upstream)))
    return replace(made, answers=answers)


def _losses(plan: Plan, so_far: Decisions, path: str, choice: str) -> set[str]:
    edits = plan.edits_for(path, choice)
    assert edits is not None
    review = review_plan(plan, so_far.then(chosen(choice, edits)))
    return {part for item in review.scan.covered if item.finding.path == path for part in item.part_ids}
