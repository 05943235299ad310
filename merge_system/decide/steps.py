"""What a person decides on the command line, as steps that add to a merge's decisions."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec.structs import replace

from merge_system.decide.claims import confirmed, is_confirmed
from merge_system.decide.decisions import Decisions, Plan, chosen, combined, hand_edits, is_hand_edited, reset
from merge_system.decide.group_answers import answer_where_it_fits, describe_skipped
from merge_system.decide.lock_files.generated import with_generated
from merge_system.decide.lock_files.regenerate import with_locks
from merge_system.decide.questions import Remembered
from merge_system.decide.review import review_plan
from merge_system.errors import MergeError
from merge_system.git.objects import Edits
from merge_system.git.trailers import AS_RECOMMENDED, Waiver
from merge_system.scan.folding import sharing_a_fault
from merge_system.scan.runner import Reported, Scan
from merge_system.system.progress import quiet
from merge_system.text.names import is_under

Step = Callable[[Plan, Decisions], Decisions]


def decide(
    plan: Plan, decisions: Decisions, steps: Iterable[Step], announce: Callable[[str], object] | None
) -> Decisions:
    """Without `announce`, which names each configured command before it starts, none is run."""
    for step in steps:
        decisions = decisions.then(step(plan, decisions))
    if announce is None:
        return decisions
    return with_generated(plan, with_locks(plan, decisions, announce), announce)


def answering(names: list[str], choice: str, reason: str, remark: Callable[[str], object] = quiet) -> Step:
    """`names` are what the user's argument may mean, the likeliest first: a path, a folder or a group.

    `remark` is told of the files that the answer does not fit.
    """

    def step(plan: Plan, decisions: Decisions) -> Decisions:
        for name in names:
            paths = _paths_to_answer(plan, decisions, name, choice)
            if not paths:
                continue
            if choice == "reset":
                return reset(plan, decisions, paths)
            made, skipped = answer_where_it_fits(plan, decisions, choice, dict.fromkeys(paths, reason))
            for line in describe_skipped(choice, skipped):
                remark(line)
            return made
        raise MergeError(f"no question is open about '{names[-1]}'. `merge status` lists them.")

    return step


def _paths_to_answer(plan: Plan, decisions: Decisions, name: str, choice: str) -> list[str]:
    if name in plan.files or name in decisions.answers:
        return [name]
    if any(question.group == name and question.recommended for question in plan.open_questions(decisions).values()):
        # A group is what the report showed, where a question whose recommendation is vetoed stands alone.
        plan = review_plan(plan, decisions).plan
    named = []
    for path, question in plan.questions.items():
        if name in (".", question.group, *question.file.change.names) or path.startswith(f"{name}/"):
            named.append(path)
    if choice == "reset" and len(named) > 1:
        raise MergeError(f"`reset` takes one file, and '{name}' names {len(named):,}.")
    open_questions = plan.open_questions(decisions)
    still_open = [path for path in named if path in open_questions]
    # Earlier answers in a folder or group are replaced only where nothing in it is open, and never by ".".
    if still_open or name == ".":
        return still_open
    return named


def accept_recommended(plan: Plan, decisions: Decisions, only: Collection[str] | None = None) -> Decisions:
    """Takes none that would be vetoed. Files that a person has begun to edit are left to that person."""
    if not any(question.recommended for question in plan.open_questions(decisions).values()):
        return Decisions()
    parts = []
    for path, question in review_plan(plan, decisions).questions.items():
        if not question.recommended or path in decisions.edits or (only is not None and path not in only):
            continue
        edits = question.options[question.recommended]
        if any(is_hand_edited(plan, decisions, plan.survey.blobs, name) for name in edits):
            continue
        if question.remembered:
            parts.append(_as_remembered(question.remembered, edits))
            continue
        reason = f"{AS_RECOMMENDED} by {question.by_model}" if question.by_model else AS_RECOMMENDED
        if question.drafted:
            parts.append(Decisions(question.taken_unseen(reason), edits=dict(edits)))
            continue
        parts.append(chosen(question.recommended, edits, reason))
    return combined(parts)


def _as_remembered(remembered: Remembered, edits: Edits) -> Decisions:
    """It covers only the losses that the earlier run accepted."""
    answers = dict(remembered.answers)
    if not remembered.is_firm:
        answers = {path: replace(given, source="person", reason=AS_RECOMMENDED) for path, given in answers.items()}
    return Decisions(answers, edits=dict(edits))


def confirming(names: Sequence[list[str]]) -> Step:
    """Each entry of `names` has what one argument may mean: a choice's id, a file or a folder. None stands for all."""

    def step(plan: Plan, decisions: Decisions) -> Decisions:
        waiting = review_plan(plan, decisions).unconfirmed
        if not waiting:
            raise MergeError("no choice waits to be confirmed.")
        named = [] if names else waiting
        for readings in names:
            name = readings[-1]
            found = [item for item in waiting if item.id == name.lower() or is_under(item.finding.path, readings)]
            if not found:
                raise MergeError(f"no choice that waits has the id or path '{name}'. `merge status` lists them.")
            named += found
        return confirmed(decisions, named)

    return step


def unconfirming(ids: Collection[str]) -> Step:
    """Takes back the confirmation of the choices with these ids, which then wait again."""

    def step(plan: Plan, decisions: Decisions) -> Decisions:
        choices = [choice for choice in review_plan(plan, decisions).scan.all_choices if choice.id in ids]
        if not any(map(is_confirmed, choices)):
            raise MergeError("that choice is not confirmed, so there is nothing to take back.")
        return confirmed(decisions, choices, is_confirmed=False)

    return step


def editing(path: str, content: bytes) -> Step:
    """The same as saving the working file."""

    def step(plan: Plan, decisions: Decisions) -> Decisions:
        known = plan.result(decisions).get(path) or plan.survey.fork.get(path) or plan.survey.upstream.get(path)
        if known is None or not known.is_file:
            raise MergeError(f"{path} is no regular file of this merge.")
        return hand_edits(plan, decisions, {path: plan.survey.blobs.add(content, known.mode)}, ())

    return step


def waivers_for(scan: Scan, names: Iterable[list[str]], reason: str) -> Decisions:
    """Each entry of `names` has what one argument may mean: a finding's id, or a file, commit or tag."""
    if not reason.strip():
        raise MergeError("a waiver needs a reason. Say why the change may go, with --reason.")
    waivers: dict[str, Waiver] = {}
    for readings in names:
        found = _findings_named(scan.findings, readings[-1].lower())
        found += _vetoes_named(scan.vetoes, readings)
        if not found:
            raise MergeError(f"no finding has the id, path or commit '{readings[-1]}'. `merge status` lists them.")
        waivers |= {reported.id: reported.waived_for(reason.strip()) for reported in found}
    return Decisions(waivers=waivers)


def without_waivers(scan: Scan, decisions: Decisions, names: Iterable[list[str]]) -> Decisions:
    """Takes back the waivers of the findings that `names` mean, as in `waivers_for`."""
    waived = [reported for reported in scan.findings if reported.waiver]
    undone: list[str] = []
    for readings in names:
        name = readings[-1].lower()
        found = _findings_named(waived, name) + _vetoes_named(waived, readings)
        # A waiver outlives its finding, which may come back.
        given = [name] if name in decisions.waivers else []
        for reported in found:
            given += waivers_of(decisions, reported)
        if not given:
            raise MergeError(f"this run has no waiver for '{readings[-1]}'. `merge status` lists what is waived.")
        undone += given
    return Decisions(undone=tuple(undone))


def waivers_of(decisions: Decisions, reported: Reported) -> list[str]:
    """The ids of the waivers that hold for a finding. It may have had another id when they were given."""
    parts = set(reported.part_ids)
    found = []
    for name, waiver in decisions.waivers.items():
        if name == reported.id or parts.intersection(waiver.parts or ()):
            found.append(name)
    return found


def _findings_named(findings: Sequence[Reported], name: str) -> list[Reported]:
    """Findings that share a fault are shown as one, under the id of the first."""
    for group in sharing_a_fault(findings):
        if group[0].id == name:
            return group
    return [reported for reported in findings if reported.id == name]


def _vetoes_named(vetoes: Sequence[Reported], readings: list[str]) -> list[Reported]:
    found = [veto for veto in vetoes if {veto.finding.path, *veto.finding.tags}.intersection(readings)]
    name = readings[-1].lower()
    if not re.fullmatch(r"[0-9a-f]{7,64}", name):
        return found
    named = [veto for veto in vetoes if veto.commit and veto.commit.startswith(name[: len(veto.commit)])]
    causes = {veto.finding.cause for veto in named}
    return found + [veto for veto in vetoes if veto.finding.cause in causes and veto.goes_with_cause]
