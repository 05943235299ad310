"""`merge forget`: have a conflict asked again, though an earlier run settled it."""

from collections.abc import Collection

from merge_system.commands.answer import take_steps
from merge_system.commands.session import Session
from merge_system.decide.decisions import Decisions, Plan, is_hand_edited, reset
from merge_system.errors import MergeError
from merge_system.git.objects import diff_trees, present_objects
from merge_system.git.repo import Repo
from merge_system.history.ledger import memory
from merge_system.history.ledger.entries import Operation

_RUNS_FOR_RENAMES = 5


def forget(session: Session, names: list[list[str]]) -> list[Operation]:
    """Each entry of `names` has what one argument may mean. An open run gives up what it took from memory."""
    repo = session.repo
    all_readings = set()
    for readings in names:
        readings = [*_old_names(repo, readings), *readings]
        if not memory.to_forget(repo, readings):
            raise MergeError(f"nothing is remembered of '{readings[-1]}'. `merge log` lists the runs.")
        all_readings.update(readings)
    forgotten = memory.to_forget(repo, all_readings)
    operations = [operation for operations in forgotten.values() for operation in operations]
    if session.open_state():
        take_steps(session, lambda plan, decisions: _without(plan, decisions, operations))
    memory.forget(repo, forgotten)
    if session.open_state():
        # The sheet still recommends what is now forgotten.
        session.plans.clear()
        take_steps(session)
    return operations


def _old_names(repo: Repo, readings: Collection[str]) -> list[str]:
    """What the fork called these files when the latest runs began."""
    forks = list(dict.fromkeys(run.fork for run in memory.earlier_runs(repo)))[:_RUNS_FOR_RENAMES]
    names = []
    for fork in present_objects(repo, set(forks)):
        names += [old for old, new in diff_trees(repo, fork, "HEAD", renames=True).renames.items() if new in readings]
    return names


def _without(plan: Plan, decisions: Decisions, forgotten: Collection[Operation]) -> Decisions:
    """A file that has been edited or answered since stays as it is."""
    old_names = {item.path for item in forgotten if not item.choice}
    paths = []
    for path, answer in decisions.answers.items():
        names = plan.files[path].change.names if path in plan.files else [path]
        if answer.source == "remembered" and old_names.intersection(names):
            paths.append(path)
    for path in old_names & decisions.accepted.keys():
        if decisions.edits.get(path) == plan.remembered.edits.get(path):
            paths.append(path)
    untouched = [path for path in paths if path in decisions.accepted or not _is_edited(plan, decisions, path)]
    waivers = tuple(item.choice for item in forgotten if item.choice)
    return Decisions(withdrawn=reset(plan, decisions, untouched).withdrawn, undone=waivers)


def _is_edited(plan: Plan, decisions: Decisions, path: str) -> bool:
    return is_hand_edited(plan, decisions, plan.survey.blobs, path)
