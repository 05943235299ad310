"""Making a conflicted lock file again with the fork's own command, once its manifests are merged."""

import hashlib
import tempfile
from collections.abc import Callable

from merge_system.config import LockFile
from merge_system.decide.decisions import Decisions, Plan, chosen, combined
from merge_system.decide.questions import Question
from merge_system.git.checkout import checked_out
from merge_system.git.objects import Entry, Tree, edited
from merge_system.git.repo import decode, encode
from merge_system.isolated import minimal_environment, run_command
from merge_system.patterns import matcher
from merge_system.plan.nature import is_manifest

REGENERATED = "regenerated"


def regenerate_locks(plan: Plan, decisions: Decisions, announce: Callable[[str], object]) -> Decisions:
    parts = []
    still_open = plan.open_questions(decisions)
    for path, question in plan.questions.items() if plan.config.lock_files else ():
        rule = next((rule for rule in reversed(plan.config.lock_files) if matcher((rule.match,))(path)), None)
        earlier = decisions.answers.get(path)
        if (
            rule is None
            or question.file.ask != "conflict"
            or not (path in still_open or (earlier and earlier.choice == REGENERATED))
        ):
            continue
        folder = path[: path.rfind("/") + 1]
        tree = plan.result(decisions)
        manifests = sorted(
            (name, entry) for name, entry in tree.items() if name.startswith(folder) and is_manifest(name)
        )
        if waiting := [name for name, _ in manifests if name in still_open and name != path]:
            parts.append(Decisions(problems={path: f"{path} is made again once {waiting[0]} is answered."}))
            continue
        # The digest tells a later command whether the manifests have changed since.
        reason = f"`{rule.command}`, on manifests {hashlib.sha256(encode(repr(manifests))).hexdigest()[:8]}"
        if earlier is None or earlier.reason != reason:
            announce(f"Running `{rule.command}` for {path}")
            parts.append(_regenerate(plan, tree, question, rule, reason))
    return combined(parts)


def _regenerate(plan: Plan, tree: Tree, question: Question, rule: LockFile, reason: str) -> Decisions:
    """The command starts from the fork's pins and upstream's clean changes, so it moves no more than it must."""
    survey, path = plan.survey, question.path
    start = edited(tree, question.options["fork"])
    with checked_out(survey.repo, survey.write_tree(start)) as checkout, tempfile.TemporaryFile() as log:
        root = checkout.cwd
        status = run_command(rule.command, (root / path).parent, rule.timeout, minimal_environment(rule.env), log)
        log.seek(0)
        output = log.read()
        if status == 0 and (root / path).is_file():
            oid = survey.repo.text("hash-object", "-w", f"--path={path}", "--", str(root / path))
            return chosen(REGENERATED, {path: Entry(start[path].mode, oid)}, reason, "config")
    how = {None: f"took more than {rule.timeout} s", 0: "left no such file"}.get(status, f"failed with status {status}")
    return Decisions(problems={path: f"`{rule.command}` {how}, so {path} stays a question.\n{decode(output[-1500:])}"})
