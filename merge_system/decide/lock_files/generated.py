"""Making conflicted generated files again with the commands under `regenerate`, once their sources are merged.

A command starts from the fork's version of each such file. If the result lacks something of upstream's, it runs again
from upstream's, which shows whether the sources call for that, or whether the command only kept what it found.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence

from merge_system.config.settings import Regenerate
from merge_system.decide.decisions import Decisions, Plan, chosen, has_markers
from merge_system.decide.lock_files.attempts import REGENERATED, Failed, failure, is_due, withdrawn
from merge_system.git.index import store_file
from merge_system.git.objects import Entry, Tree, edited
from merge_system.git.repo import encode
from merge_system.git.temporary_checkout import checked_out
from merge_system.plan.containment import nonblank_lines
from merge_system.plan.sides import SIDE_NAMES, Side
from merge_system.system.processes import minimal_environment, run_command
from merge_system.text.patterns import matcher

Outputs = Mapping[str, Entry]


def with_generated(plan: Plan, decisions: Decisions, announce: Callable[[str], object]) -> Decisions:
    """In the config's order, so that one command's output can be the next one's source."""
    commands = generator_commands(plan)
    for rule in plan.config.regenerate:
        paths = [path for path, own in commands.items() if own is rule]
        if paths:
            decisions = _with_outputs(plan, decisions, rule, paths, announce)
    return decisions


def generator_commands(plan: Plan) -> dict[str, Regenerate]:
    """The conflicted files that a command makes again. The last matching rule wins."""
    found = {}
    for rule in plan.config.regenerate:
        matches = matcher((rule.match,))
        for path, question in plan.questions.items():
            if question.file.ask == "conflict" and path not in plan.standing.answers and matches(path):
                found[path] = rule
    return found


def _with_outputs(
    plan: Plan, decisions: Decisions, rule: Regenerate, conflicted: Sequence[str], announce: Callable[[str], object]
) -> Decisions:
    tree = plan.result(decisions)
    is_source = _source_test(plan, rule)
    sources = sorted((path, entry) for path, entry in tree.items() if is_source(path))
    # The digest tells a later command whether the sources have changed since.
    stamp = f"`{rule.command}`, on sources {hashlib.sha256(encode(repr(sources))).hexdigest()[:8]}"
    paths = [path for path in conflicted if is_due(decisions, path, stamp)]
    if not paths:
        return decisions
    paths += _merged_by_git(plan, decisions, rule, stamp)
    for path in paths:
        decisions = withdrawn(plan, decisions, path)
    asked = [path for path in paths if path in conflicted]
    if waiting := _waiting_for(plan, decisions, is_source):
        return decisions.then(_problems(asked, f"is made again once {waiting} is answered."))
    try:
        made = _make(plan, plan.result(decisions), rule, paths, announce)
    except Failed as reason:
        return decisions.then(_problems(asked, f"stays a question: {stamp}, {reason}"))
    return decisions.then(chosen(REGENERATED, made, stamp, "config"))


def _problems(paths: Iterable[str], said: str) -> Decisions:
    return Decisions(problems={path: f"{path} {said}" for path in paths})


def _source_test(plan: Plan, rule: Regenerate) -> Callable[[str], bool]:
    """What this command or a later one writes is not its source."""
    rules = plan.config.regenerate
    is_output = matcher(tuple(later.match for later in rules[rules.index(rule) :]))
    is_named = matcher(rule.sources or ("*",))
    return lambda path: bool(is_named(path)) and not is_output(path)


def _waiting_for(plan: Plan, decisions: Decisions, is_source: Callable[[str], bool]) -> str | None:
    """A source that is still in conflict. One that is only to be confirmed has its merged text already."""
    for path, question in plan.open_questions(decisions).items():
        if is_source(path) and question.file.ask != "review":
            return path
    return None


def _merged_by_git(plan: Plan, decisions: Decisions, rule: Regenerate, stamp: str) -> list[str]:
    """The command's other outputs that both sides changed. They must fit those that are made again."""
    matches = matcher((rule.match,))
    paths = []
    for path, file in plan.files.items():
        if file.change.category != "C" or path in plan.questions or path in plan.standing.answers:
            continue
        is_hand_edited = path in decisions.edits and path not in decisions.answers
        if matches(path) and not is_hand_edited and is_due(decisions, path, stamp):
            paths.append(path)
    return paths


def _make(plan: Plan, tree: Tree, rule: Regenerate, paths: Sequence[str], announce: Callable[[str], object]) -> Outputs:
    def run_from(side: Side) -> Outputs:
        announce(f"Running `{rule.command}` for {rule.match}, from {SIDE_NAMES[side]}'s version")
        return _run(plan, tree, rule, _versions(plan, paths, side))

    from_fork = run_from("fork")
    if all(_has_change(plan, path, "upstream", from_fork[path]) for path in paths):
        return from_fork
    from_upstream = run_from("upstream")
    made = {}
    for path in paths:
        differing = _lines(plan, from_fork[path]) ^ _lines(plan, from_upstream[path])
        if differing.isdisjoint(_changed_lines(plan, path, "upstream")):
            made[path] = from_fork[path]
        elif differing.isdisjoint(_changed_lines(plan, path, "fork")):
            made[path] = from_upstream[path]
        else:
            raise Failed(f"keeps what it finds in {path}, or does not write it, so one side's change would be lost.")
    return made


def _versions(plan: Plan, paths: Iterable[str], side: Side) -> Outputs:
    versions = {}
    for path in paths:
        change = plan.files[path].change
        entry = change.entry(side)
        if not (entry and change.merged and entry.is_file) or None in map(plan.survey.blobs.read, change.versions):
            raise Failed(f"was not run, because {path} is too large to check, or no plain file.")
        versions[path] = Entry(change.merged.mode, entry.oid)
    return versions


def _run(plan: Plan, tree: Tree, rule: Regenerate, starts: Outputs) -> Outputs:
    survey = plan.survey
    with checked_out(survey.repo, survey.write_tree(edited(tree, starts))) as checkout, tempfile.TemporaryFile() as log:
        for path in starts:
            # `make` and its like skip a file that is newer than its sources.
            os.utime(checkout.cwd / path, (1, 1))
        status = run_command(rule.command, checkout.cwd, rule.timeout, minimal_environment(rule.env), log)
        if status != 0:
            raise Failed(failure(status, rule, log))
        made = {}
        for path, start in starts.items():
            file = checkout.cwd / path
            if not file.is_file():
                raise Failed(f"left no file {path}.")
            made[path] = Entry(start.mode, store_file(survey.repo, file, path))
            # `tool | filter > file` exits with 0 even where the tool is missing.
            if _lines(plan, start) and not _lines(plan, made[path]):
                raise Failed(f"left {path} empty.")
            if has_markers(plan, path, made[path]):
                raise Failed(f"wrote conflict markers to {path}.")
        return made


def _lines(plan: Plan, entry: Entry | None) -> set[bytes]:
    return set(nonblank_lines(plan.survey.blobs.content(entry)))


def _changed_lines(plan: Plan, path: str, side: Side) -> set[bytes]:
    change = plan.files[path].change
    return _lines(plan, change.base) ^ _lines(plan, change.entry(side))


def _has_change(plan: Plan, path: str, side: Side, result: Entry) -> bool:
    """Whether `result` agrees with the side on every line that it added or removed."""
    differing = _lines(plan, result) ^ _lines(plan, plan.files[path].change.entry(side))
    return differing.isdisjoint(_changed_lines(plan, path, side))
