"""The ledger's records of what a run has done."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from merge_system.apply.branch_move import LedgerNote
from merge_system.apply.state import RunState, load_state
from merge_system.decide.conflict_answers import BY_HAND
from merge_system.decide.decisions import Fix, Plan
from merge_system.decide.memory.resolved import BEGUN, Resolved, resolved_in, taken_back
from merge_system.decide.model_advice import Advice
from merge_system.decide.review import Review
from merge_system.git.history import Commit
from merge_system.git.objects import Tree, diff_trees, list_tree
from merge_system.git.repo import Repo
from merge_system.git.trailers import Waiver
from merge_system.history.ledger.entries import FIX_UNDONE, WAIVER_UNDONE, Operation, RunId
from merge_system.history.ledger.store import append, read_ledger
from merge_system.plan.sides import Sides, merged_commits


def run_id(state: RunState) -> RunId:
    return RunId(state.id, state.ref, state.sides.fork, state.sides.upstream)


def record_review(repo: Repo, state: RunState, review: Review, before: Tree, snapshots: tuple[str, str]) -> RunState:
    """Append what has changed. `state.logged` has a digest of the last operation on each file and each finding."""
    logged, new = dict(state.logged), []
    decided = (*_decisions(review), *_taken_back(review, logged), *_waivers_taken_back(review, logged))
    for operation in (*_resolutions(review.plan), *_proposals(review.plan), *decided, *_vetoes(review)):
        # For a veto or a waiver, `choice` is the finding's id.
        about = operation.choice if operation.kind in ("veto", "waive") else operation.path
        subject = f"{operation.kind} {about}"
        if _note_if_new(logged, subject, operation):
            new.append(replace(operation, before=before.get(operation.path)))
    new += _changed_fixes(repo, state, review, logged)
    files = _changed_files(review, logged)
    if new or files:
        attachments: dict[str, bytes] = {}
        for operation in new:
            if operation.saw:
                attachments |= _attachments(review.plan.advice[operation.path])
        append(repo, run_id(state), new, snapshots, attachments=attachments, files=files)
    return replace(state, logged=logged)


def _note_if_new(logged: dict[str, str], subject: str, item: Operation | Resolved) -> bool:
    digest = hashlib.sha256(ascii(item).encode()).hexdigest()[:12]
    is_new = logged.get(subject) != digest
    logged[subject] = digest
    return is_new


def _changed_files(review: Review, logged: dict[str, str]) -> list[Resolved]:
    files = resolved_in(review)
    for subject in logged:
        kind, _, path = subject.partition(" ")
        if kind == "file" and path not in files:
            files[path] = taken_back(review, path)
    return [file for path, file in files.items() if _note_if_new(logged, f"file {path}", file)]


def _last_edits(repo: Repo, state: RunState, final: str, confirmed: Collection[str] = ()) -> list[Resolved]:
    """What was done to the files after the last review, before a plain `git commit` or an abort.

    `confirmed` names the open questions that ended as they stand.
    """
    edits = diff_trees(repo, state.written, final).edits
    if not edits and not confirmed:
        return []
    known = next((run.files for run in read_ledger(repo).runs if run.run.id == state.id), {})
    written = list_tree(repo, state.written)
    files = []
    for path in dict.fromkeys((*edits, *confirmed)):
        before = written.get(path)
        file = known.get(path, Resolved(path, (before, before, before), before))
        if path in edits or (file.asked and file.choice in ("", BEGUN)):
            files.append(replace(file, result=edits.get(path, before), choice=BY_HAND, source="person"))
    return files


def _changed_fixes(repo: Repo, state: RunState, review: Review, logged: dict[str, str]) -> list[Operation]:
    """The repairs that were made or undone since the last record. `logged` is brought up to date."""
    fixes = review.decisions.fixes
    known = {subject.removeprefix("fix ") for subject in logged if subject.startswith("fix ")}
    made = [fix for name, fix in fixes.items() if name not in known]
    logged.update({f"fix {fix.id}": "" for fix in made})
    if known <= fixes.keys():
        return list(_fix_operations(made, []))
    for name in known - fixes.keys():
        del logged[f"fix {name}"]
    undone = [fix for name, fix in recorded_fixes(repo, state.sides).items() if name not in fixes]
    return list(_fix_operations(made, undone))


def _fix_operations(made: Iterable[Fix], undone: Iterable[Fix]) -> Iterator[Operation]:
    for fix in undone:
        for path, entry in fix.before.items():
            yield Operation("fix", "rule", FIX_UNDONE, path, fix.id, fix.description, fix.after[path], entry)
    for fix in made:
        for path, entry in fix.before.items():
            yield Operation("fix", "rule", "", path, fix.id, fix.description, entry, fix.after[path])


def record_fixes(
    repo: Repo, sides: Sides, made: Iterable[Fix], undone: Iterable[Fix], snapshots: tuple[str, str]
) -> None:
    """Made outside a run: in a merge that git began, or after the commit."""
    append(repo, _run_id_between(repo, sides.fork, sides.upstream), list(_fix_operations(made, undone)), snapshots)


def recorded_fixes(repo: Repo, sides: Sides) -> dict[str, Fix]:
    """By id, the oldest first: the repairs of this merge that were not undone."""
    run = read_ledger(repo).run_between(sides.fork, sides.upstream)
    fixes: dict[str, Fix] = {}
    for record in run.records if run else ():
        made: dict[str, Fix] = {}
        for item in record.operations:
            if item.kind != "fix" or record.shared:
                continue
            fixes.pop(item.choice, None)
            if item.name != FIX_UNDONE:
                fix = made.setdefault(item.choice, Fix(item.choice, item.reason, {}, {}))
                fix.before[item.path], fix.after[item.path] = item.before, item.after
        fixes |= made
    return fixes


def _resolutions(plan: Plan) -> Iterator[Operation]:
    for path, file in plan.files.items():
        if (steps := file.resolution.steps) and not file.ask:
            rules = ", ".join(dict.fromkeys(step.rule for step in steps))
            lines = sorted({step.line for step in steps})
            reason, after = file.resolution.reasons, plan.tree.get(path)
            yield Operation("resolve", "rule", rules, path, reason=reason, after=after, lines=tuple(lines))


def _proposals(plan: Plan) -> Iterator[Operation]:
    for path, advice in plan.advice.items():
        if not advice.exchanges:
            continue
        if advice.texts is None:
            outcome = "refused" if advice.attempts else "read"
        else:
            outcome = "held" if advice.held else "passed"
        models = ", ".join(dict.fromkeys(exchange.model for exchange in advice.exchanges))
        reason = advice.held or (advice.attempts[-1].faults[0] if advice.attempts else advice.concern)
        yield Operation("propose", "model", models, path, outcome, reason, saw=tuple(_attachments(advice)))


def _attachments(advice: Advice) -> dict[str, bytes]:
    """Each exchange with the model, as a file that is named for its content."""
    files = {}
    for exchange in advice.exchanges:
        content = json.dumps(msgspec.to_builtins(exchange)).encode()
        files[f"{exchange.role}-{hashlib.sha256(content).hexdigest()[:12]}.json"] = content
    return files


def _decisions(review: Review) -> Iterator[Operation]:
    plan, answers = review.plan, review.answers
    for path, answer in answers.items():
        given = plan.edits_for(path, answer.choice)
        after = given.get(path) if given is not None else review.result.get(path)
        name = plan.advice[path].model if answer.source == "model" and path in plan.advice else ""
        yield Operation("answer", answer.source, name, path, answer.choice, answer.reason, after=after)
    repaired = {item for fix in review.decisions.fixes.values() for item in fix.after.items()}
    for path, entry in review.decisions.edits.items():
        if (path, entry) in repaired:
            continue
        given = plan.edits_for(path, answers[path].choice) if path in answers else {path: plan.tree.get(path)}
        is_offered_lock = path not in answers and path in review.decisions.problems
        if given is not None and given.get(path) != entry and not is_offered_lock:
            yield Operation("edit", "person", path=path, after=entry)


def _taken_back(review: Review, logged: dict[str, str]) -> Iterator[Operation]:
    """Record the reset of a file that was never a question. For a question, the next answer is the record."""
    answers = review.answers
    for subject in logged:
        kind, _, path = subject.partition(" ")
        if kind == "answer" and path not in answers and path not in review.plan.questions:
            yield Operation("answer", "person", path=path, choice="reset", after=review.plan.tree.get(path))


def _waivers_taken_back(review: Review, logged: dict[str, str]) -> Iterator[Operation]:
    """Without this record, a later run would remember the waiver."""
    standing = {*review.decisions.waivers, *(reported.id for reported in review.scan.findings if reported.waiver)}
    for subject in logged:
        kind, _, name = subject.partition(" ")
        if kind == "waive" and name not in standing:
            yield Operation("waive", "person", WAIVER_UNDONE, choice=name)


def _vetoes(review: Review) -> Iterator[Operation]:
    for reported in review.scan.findings:
        finding = reported.finding
        if finding.severity == "veto":
            yield Operation("veto", "scanner", reported.scanner, finding.path, reported.id, finding.message)
        if reported.waiver:
            yield waive_operation(reported.waived_for(reported.waiver))


def waive_operation(waiver: Waiver) -> Operation:
    return Operation("waive", "person", waiver.scanner, waiver.path, waiver.id, waiver.reason, parts=waiver.parts or ())


def record_commit(repo: Repo, state: RunState, commit: str) -> RunState:
    if state.logged.get("apply") != commit:
        applied = Operation("apply", "person", reason=state.message)
        files = _last_edits(repo, state, commit, state.unmerged)
        append(repo, run_id(state), [applied], (state.sides.fork, commit), commit, files=files)
    return replace(state, logged={**state.logged, "apply": commit})


def record_abort(repo: Repo, state: RunState, before: str, reason: str = "") -> None:
    aborted = Operation("abort", "person", reason=reason)
    # After an interrupted write, the files are no one's work.
    files = [] if state.writing else _last_edits(repo, state, before)
    append(repo, run_id(state), [aborted], (before, state.sides.fork), files=files)


def record_discarded(repo: Repo, commits: Collection[str]) -> None:
    """The runs that made any of `commits` count as undone."""
    for run in read_ledger(repo).runs:
        if run.state == "committed" and run.commit in commits:
            undone = Operation("undo", "person", choice="reset", reason="its worktree was discarded")
            append(repo, run.run, [undone], (run.commit, run.run.fork), run.commit)


def record_waivers(repo: Repo, sides: Sides, waivers: Iterable[Waiver]) -> None:
    """Given outside a run: in a merge that git began, or after the commit."""
    operations = [waive_operation(waiver) for waiver in waivers]
    append(repo, _run_id_between(repo, sides.fork, sides.upstream), operations, ("HEAD", "HEAD"))


def note_on(repo: Repo, merge: Commit, operation: Operation) -> LedgerNote:
    """What is done to a finished merge."""
    known = read_ledger(repo).run_of(merge.oid)
    run = known.run if known else _run_id_between(repo, *merged_commits(merge)[:2])
    return LedgerNote(run, (operation,), merge.oid)


def _run_id_between(repo: Repo, fork: str, upstream: str) -> RunId:
    """A run that plain git committed may have no record yet. Another's merge gets the same id in every clone."""
    if (state := load_state(repo)) and (state.sides.fork, state.sides.upstream) == (fork, upstream):
        return run_id(state)
    known = read_ledger(repo).run_between(fork, upstream)
    return known.run if known else RunId(fork[:5] + upstream[:5], upstream[:10], fork, upstream)
