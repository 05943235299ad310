"""Making a conflicted lock file again with the fork's own command, once its manifests are merged.

The command never gets a merge of the lines, because a tool trusts a file that looks up to date. It starts from one
side's whole file, or from one that it must resolve anew. So its result is consistent, and only its pins need checking.
"""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from merge_system.config.settings import LockFile
from merge_system.decide.decisions import Decisions, Plan, chosen, has_markers
from merge_system.decide.lock_files.attempts import REGENERATED, Failed, RunRecord, failure, is_due, withdrawn
from merge_system.decide.lock_files.pins import Pins, differences, lines_as_pins, read_pins, unused_patches
from merge_system.decide.lock_files.starts import from_both
from merge_system.git.index import store_file, unstaged_paths
from merge_system.git.objects import Entry, Tree, edited
from merge_system.git.repo import encode
from merge_system.git.temporary_checkout import checked_out
from merge_system.git.worktree import name_some
from merge_system.plan.file_kinds import is_manifest
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.system.processes import minimal_environment, run_command
from merge_system.text.patterns import matcher

_STARTS = {"fork": "the fork's file", "upstream": "upstream's file", "both": "both files"}


class _Made(NamedTuple):
    """`rewritten` has the manifests that the command changed, so that the file may not fit the merged ones."""

    entry: Entry
    rewritten: list[str]


class _CheckedLock(NamedTuple):
    entry: Entry
    faults: list[str]
    raised: list[str]


def with_locks(plan: Plan, decisions: Decisions, announce: Callable[[str], object]) -> Decisions:
    for path, rule in lock_commands(plan).items():
        decisions = _with_lock(plan, decisions, path, rule, announce)
    return decisions


def lock_commands(plan: Plan) -> dict[str, LockFile]:
    """The conflicted files that a configured command makes again. The last matching rule wins."""
    found = {}
    for rule in plan.config.lock_files:
        matches = matcher((rule.match,))
        for path, question in plan.questions.items():
            if question.file.ask == "conflict" and path not in plan.standing.answers and matches(path):
                found[path] = rule
    return dict(sorted(found.items()))


def raised_pins(decisions: Decisions) -> Iterator[str]:
    """A line for each settled lock file that has a newer version than a side pinned."""
    for path, answer in decisions.answers.items():
        if answer.choice == REGENERATED and (pins := RunRecord.read(answer.reason).raised):
            yield f"Making {path} again raised {pins}."


def _with_lock(
    plan: Plan, decisions: Decisions, path: str, rule: LockFile, announce: Callable[[str], object]
) -> Decisions:
    tree, folder = plan.result(decisions), path[: path.rfind("/") + 1]
    names = sorted(name for name in tree if name != path and name.startswith(folder) and is_manifest(name))
    manifests = [(name, tree[name]) for name in names]
    # The digest tells a later command whether the manifests have changed since.
    stamp = f"`{rule.command}`, on manifests {hashlib.sha256(encode(repr(manifests))).hexdigest()[:8]}"
    if not is_due(decisions, path, stamp):
        return decisions
    decisions = withdrawn(plan, decisions, path)
    still_open = plan.open_questions(decisions)
    if waiting := [name for name in names if name in still_open]:
        return decisions.then(Decisions(problems={path: f"{path} is made again once {waiting[0]} is answered."}))
    try:
        entry, faults, raised = _best(plan, tree, path, rule, announce)
    except Failed as reason:
        return decisions.then(Decisions(problems={path: f"{path} stays a question: {stamp}, {reason}"}))
    record = RunRecord(stamp, name_some(raised) if raised else "")
    if not faults:
        return decisions.then(chosen(REGENERATED, {path: entry}, record.text, "config"))
    problem = (
        f"{path} was made again ({record.text}), but without {name_some(faults)}. "
        "The working file has that result. Fix it with the tool, or accept it with the answer `edited`."
    )
    return decisions.then(Decisions(edits={path: entry}, problems={path: problem}))


def _best(plan: Plan, tree: Tree, path: str, rule: LockFile, announce: Callable[[str], object]) -> _CheckedLock:
    """Of the results from each start, the one that departs least from the sides."""
    checker, failures = _LockChecker(plan, path), []
    made: list[tuple[str, _Made]] = []
    verdicts: list[_CheckedLock] = []
    for name, start in _starts(plan, path):
        announce(f"Running `{rule.command}` for {path}, from {_STARTS[name]}")
        try:
            made.append((name, _run(plan, edited(tree, {path: start}), path, rule)))
        except Failed as reason:
            failures.append(reason)
        verdicts = [checker.verdict(result, dict(made)) for _, result in made]
        if not made and len(failures) == len(SIDES):
            # The command fails on each side's own file, so a mix of the two will fare no better.
            break
        if any(not verdict.faults and not verdict.raised for verdict in verdicts):
            break
    if not verdicts:
        raise failures[0]
    return min(verdicts, key=lambda verdict: (bool(verdict.faults), len(verdict.faults) + len(verdict.raised)))


def _starts(plan: Plan, path: str) -> Iterator[tuple[str, Entry]]:
    change, blobs = plan.files[path].change, plan.survey.blobs
    base, fork, upstream = map(blobs.read, change.versions)
    if not (change.fork and change.upstream and change.merged) or base is None or fork is None or upstream is None:
        raise Failed("was not run, because the file is too large to check, or no plain file.")
    yield "fork", Entry(change.merged.mode, change.fork.oid)
    yield "upstream", Entry(change.merged.mode, change.upstream.oid)
    for both in from_both(path, base, fork, upstream):
        yield "both", blobs.add(both, change.merged.mode)


def _run(plan: Plan, tree: Tree, path: str, rule: LockFile) -> _Made:
    survey = plan.survey
    with checked_out(survey.repo, survey.write_tree(tree)) as checkout, tempfile.TemporaryFile() as log:
        file = checkout.cwd / path
        status = run_command(rule.command, file.parent, rule.timeout, minimal_environment(rule.env), log)
        if status == 0 and file.is_file():
            entry = Entry(tree[path].mode, store_file(survey.repo, file, path))
            # Only a side's own file may come back as it went in.
            own_ids = [version.oid for version in plan.files[path].change.versions if version]
            is_whole = entry != tree[path] or entry.oid in own_ids
            if is_whole and not has_markers(plan, path, entry):
                return _Made(entry, [name for name in unstaged_paths(checkout) if name != path and is_manifest(name)])
        raise Failed(failure(status, rule, log))


class _LockChecker:
    def __init__(self, plan: Plan, path: str) -> None:
        self._change, self._blobs = plan.files[path].change, plan.survey.blobs
        self._pins = cache(lambda entry: read_pins(path, self._blobs.content(entry)))

    def _lines(self, entry: Entry | None) -> Pins:
        return lines_as_pins(self._blobs.content(entry))

    def _newly_unused_patches(self, result: Entry) -> set[str]:
        unused = unused_patches(self._blobs.content(result))
        for side in SIDES:
            unused -= unused_patches(self._blobs.content(self._change.entry(side)))
        return unused

    def verdict(self, result: _Made, made: dict[str, _Made]) -> _CheckedLock:
        """`made` has the results so far, by their start."""
        change = self._change
        is_known = all(map(self._pins, (change.fork, change.upstream, result.entry)))
        read: Callable[[Entry | None], Pins] = self._pins if is_known else self._lines
        faults = [f"the command's own change to {name}" for name in result.rewritten]
        faults += (f"the patch of {name}" for name in sorted(self._newly_unused_patches(result.entry)))
        raised = []
        for side in SIDES:
            versions = (change.base, change.entry(side), change.entry(other(side)), result.entry)
            for kind, name, said in differences(*map(read, versions), is_fork=side == "fork"):
                # What the fork runs today must not move to a version that nobody chose.
                if kind == "raised" or (kind, side) == ("floated", "upstream"):
                    raised.append(said)
                # A package is no longer needed if the tool drops it from the side's own file too.
                elif kind != "absent" or side not in made or name in read(made[side].entry):
                    faults.append(f"{SIDE_NAMES[side]}'s {said}")
        return _CheckedLock(result.entry, faults, list(dict.fromkeys(raised)))
