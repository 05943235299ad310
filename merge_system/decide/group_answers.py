"""One answer for several files. It applies to those that it fits, and the rest are named."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from merge_system.decide.decisions import Decisions, Plan, WouldReplaceEdits, answer, combined
from merge_system.decide.review import review_plan
from merge_system.errors import MergeError
from merge_system.text.display import count, one_line

_MAX_NAMED = 20


class GroupAnswer(NamedTuple):
    """`skipped` says, by path, why the answer does not fit that file."""

    decisions: Decisions
    skipped: dict[str, str]


def answer_where_it_fits(plan: Plan, decisions: Decisions, choice: str, reasons: Mapping[str, str]) -> GroupAnswer:
    """`reasons` has the files to answer, each with the person's reason. An answer that fits none is an error."""
    if len(reasons) == 1:
        [(path, reason)] = reasons.items()
        return GroupAnswer(answer(plan, decisions, path, choice, reason), {})
    parts = []
    skipped = {}
    doubtful = _not_recommended(plan, decisions, reasons) if choice == "proposal" else []
    for path, reason in reasons.items():
        if not _is_option(plan, path, choice):
            skipped[path] = _describe_options(plan, path)
            continue
        if path in doubtful:
            skipped[path] = "it is not recommended, so name the file to take it"
            continue
        try:
            parts.append(answer(plan, decisions, path, choice, reason))
        except WouldReplaceEdits:
            skipped[path] = "it would replace hand edits"
        except MergeError:
            # The other refusals are of `edited`, where the file is not edited as the answer says.
            skipped[path] = "editing is not finished"
    if skipped and not parts:
        raise MergeError("\n".join(["no file was answered.", *describe_skipped(choice, skipped)]))
    return GroupAnswer(combined(parts), skipped)


def describe_skipped(choice: str, skipped: Mapping[str, str]) -> list[str]:
    """One line for each reason."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for path, why in skipped.items():
        by_reason[why].append(path)
    lines = []
    for why, paths in by_reason.items():
        names = ", ".join(paths[:_MAX_NAMED])
        if len(paths) > _MAX_NAMED:
            names += f" and {len(paths) - _MAX_NAMED:,} more"
        lines.append(one_line(f"`{choice}` does not fit {count(len(paths), 'file')} ({why}): {names}"))
    return lines


def _not_recommended(plan: Plan, decisions: Decisions, paths: Collection[str]) -> list[str]:
    """Among files with a recommendation, those without one. A proposal that would be vetoed must not slip in."""
    questions = review_plan(plan, decisions).plan.questions
    without = [path for path in paths if path in questions and not questions[path].recommended]
    return without if len(without) < len(paths) else []


def _is_option(plan: Plan, path: str, choice: str) -> bool:
    if choice == "edited":
        return True
    if choice == "delete" and path in plan.questions:
        # A file that both sides keep is deleted only where it is named alone.
        return choice in plan.questions[path].offered
    if choice == "proposal":
        # Where there is no proposal, `edits_for` would still join guesses that nothing has shown.
        return choice in plan.options(path)
    return plan.edits_for(path, choice) is not None


def _describe_options(plan: Plan, path: str) -> str:
    question = plan.questions.get(path)
    offered = question.offered if question else plan.options(path)
    return f"choose from {', '.join(offered)}"
