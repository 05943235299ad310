"""Doing a sync in a checkout of its own, to be adopted whole or file by file, or thrown away."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from merge_system.apply.branch_move import LedgerNote, Move, make_move, require_no_move, tree_with
from merge_system.apply.post_merge import check_move, run_post_merge_hook
from merge_system.apply.run import Request, open_state
from merge_system.apply.state import exclusive, keep_commit, load_state
from merge_system.apply.transplant import transplanted
from merge_system.apply.user_edits import read_checkout
from merge_system.commands.session import Session
from merge_system.commands.undo import whole
from merge_system.commands.undo.partial import vetoes_added_by
from merge_system.config.settings import CONFIG_PATH, find_config
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.git import history, worktree
from merge_system.git.linked_worktrees import add_worktree, origin_of, remove_worktree
from merge_system.git.objects import SUBMODULE, Edits, diff_trees, difference, edited, list_tree, throwaway_commit
from merge_system.git.repo import Repo, open_repo, split_nul
from merge_system.history.ledger.entries import Operation, RunId
from merge_system.pipeline import Review
from merge_system.report.outcome import Outcome
from merge_system.scan.runner import Reported
from merge_system.text.display import one_line


def merge_in_sandbox(session: Session, folder: Path, request: Request, steps: list[Step]) -> Outcome:
    """The rules are those of the user's checkout, which is only read."""
    repo = session.repo
    worktree.require_checkout(repo)
    # HEAD, FETCH_HEAD and `@{upstream}` mean something else in another working tree.
    upstream = repo.commit(request.ref)
    config = find_config(repo, session.config)
    config.parse()
    branch = worktree.current_branch(repo).removeprefix("refs/heads/")
    sandbox = add_worktree(repo, folder.absolute())
    try:
        request = replace(request, message=request.message or f"Merge {request.ref} into {branch}", upstream=upstream)
        outcome = replace(session, repo=sandbox, plans={}).merge(request, steps, config)
    except BaseException:
        # Gates take long, and the user may have begun to work there.
        with suppress(MergeError, OSError):
            if load_state(sandbox) or not sandbox.run("status", "--porcelain"):
                discard(repo, folder, force=False)
        raise
    if outcome.stage == "up_to_date":
        remove_worktree(repo, sandbox)
        return outcome
    name = shlex.quote(str(folder))
    hint = (
        f"This is a sandbox: work on it with `merge -C {name} …`, then `merge adopt {name}` or `merge discard {name}`."
    )
    return replace(outcome, remarks=(*outcome.remarks, hint))


def _open(repo: Repo, folder: Path) -> Repo:
    sandbox = open_repo(folder) if folder.is_dir() else None
    if sandbox is None or sandbox.common_dir != repo.common_dir or origin_of(sandbox) is None:
        raise MergeError(f"{folder} is no sandbox of this repository. `merge REF --worktree DIR` makes one.")
    if sandbox.git_dir == repo.git_dir:
        raise MergeError(f"this is the sandbox itself. Give the command in {origin_of(sandbox)}.")
    return sandbox


def _start_of(repo: Repo, sandbox: Repo) -> str:
    if not (bases := history.merge_bases(repo, "HEAD", sandbox.commit("HEAD"))):
        raise MergeError(f"this branch shares no history with {sandbox.cwd}. Check out the one that it was made from.")
    return bases[0]


def adopt(session: Session, folder: Path) -> Outcome:
    """The sandbox's merge, with any commit made there since. It is verified first, whoever committed it."""
    repo, sandbox = session.repo, _open(session.repo, folder)
    require_no_move(repo)
    inside = replace(session, repo=sandbox, plans={}).with_gates("continue")
    if inside.open_state():
        raise MergeError(f"the merge in {folder} is not committed. Finish it there with `merge resume`, or name files.")
    remarks: tuple[str, ...] = ()
    if dirty := diff_trees(sandbox, "HEAD", worktree.capture(sandbox, list_tree(sandbox, "HEAD"))).edits:
        remarks = (f"Left out, and kept in {folder}: uncommitted changes to {worktree.name_some(dirty)}.",)
    tip, head = sandbox.commit("HEAD"), repo.commit("HEAD")
    if history.is_ancestor(repo, tip, head):
        raise MergeError(f"this branch already has all that is in {folder}. `merge discard` removes it.")
    start = _start_of(repo, sandbox)
    config = session.config or next(filter(Path.exists, [repo.cwd / CONFIG_PATH]), None)
    checked = replace(inside, config=config).verify(f"{start}..{tip}", None, None)
    if checked.exit_status:
        return replace(checked, remarks=(*remarks, "Nothing was adopted."))
    if start != head:
        merged = session.merge(Request(tip[:10], f"Adopt the sync in {folder.name}", upstream=tip), [])
        return replace(merged, remarks=(*remarks, *merged.remarks))
    with exclusive(repo):
        whole.require_no_run(repo)
        rules = find_config(repo, session.config)
        move = Move("`merge adopt`", head, tip, check=rules if rules.parse().after_merge else None)
        make_move(repo, move)
        run_post_merge_hook(repo, squash=False)
        adopted = replace(checked, stage="committed", commit=tip, ref=str(folder), remarks=remarks)
        if not (failure := check_move(repo, move, session.runner)):
            return adopted
        return replace(adopted, stage="rolled_back", commit=None, remarks=(*remarks, failure))


def adopt_files(session: Session, folder: Path, names: Sequence[list[str]]) -> tuple[str, list[str], list[Reported]]:
    """An ordinary commit, so the next sync still brings the rest. Returns it, its files, and what they break."""
    repo, sandbox = session.repo, _open(session.repo, folder)
    inside = replace(session, repo=sandbox, plans={}).with_gates("recall")
    start = _start_of(repo, sandbox)
    outcome = (
        inside.status() if inside.open_state() else inside.verify(f"{start}..{sandbox.commit('HEAD')}", None, None)
    )
    assert outcome is not None
    review, sides = outcome.review, outcome.review.plan.survey.sides
    chosen = _chosen_changes(review, names, folder)
    if (state := open_state(sandbox)) and (unstaged := read_checkout(sandbox, state).left_out.keys() & chosen.keys()):
        raise MergeError(
            f"{worktree.name_some(unstaged)} has unstaged changes in {folder}. Stage them there, or take them back."
        )
    with exclusive(repo):
        whole.require_no_run(repo)
        blobs, head, before = review.plan.survey.blobs, list_tree(repo, "HEAD"), repo.commit("HEAD")
        fork = review.plan.survey.fork
        edits = {path: transplanted(blobs, path, fork.get(path), new, head.get(path)) for path, new in chosen.items()}
        if not (edits := difference(head, edited(head, edits))):
            raise MergeError("this branch already has those files as the sandbox has them.")
        blobs.save(edits.values())
        target = tree_with(repo, edits)
        # What is not adopted counts as lost, and is not.
        broken = [v for v in vetoes_added_by(session, sides.fork, sides.upstream, target) if not v.finding.loss]
        subject = f"Adopt {one_line(worktree.name_some(edits))} from the sync with {sides.upstream[:10]}"
        run = RunId("", sides.upstream[:10], sides.fork, sides.upstream)
        taken = [Operation("answer", "person", "", p, "adopt", before=head.get(p), after=e) for p, e in edits.items()]
        note = LedgerNote(run, (*taken, Operation("apply", "person", reason=subject)))
        make_move(repo, Move("`merge adopt`", before, target, subject, notes=(note,)))
        commit = repo.commit("HEAD")
    return commit, sorted(edits), broken


def _chosen_changes(review: Review, names: Sequence[list[str]], folder: Path) -> Edits:
    """What the sync does to the named files and folders."""
    changes, files = difference(review.plan.survey.fork, review.result), review.plan.files
    chosen: list[str] = []
    for readings in names:
        found = ([path for path in changes if name in (".", path) or path.startswith(f"{name}/")] for name in readings)
        if not (paths := next(filter(None, found), None)):
            raise MergeError(f"the sync in {folder} does not change {readings[-1]}.")
        chosen += paths
    # A renamed file goes from its old place as it comes to its new one.
    chosen += [name for path in chosen if path in files for name in files[path].change.names if name in changes]
    if held := {*review.questions, *(veto.finding.path for veto in review.scan.vetoes)}.intersection(chosen):
        raise MergeError(f"{worktree.name_some(held)} still has a question or a veto in {folder}.")
    return {path: changes[path] for path in chosen}


def discard(repo: Repo, folder: Path, *, force: bool) -> list[str]:
    """Returns the refs under which its commits and edits are saved."""
    sandbox = _open(repo, folder)
    untracked = split_nul(sandbox.run("ls-files", "--others", "--exclude-standard", "-z"))
    # A submodule's repository lies within the sandbox's own, and would go with all its commits.
    modules = (path for path, entry in list_tree(sandbox, "HEAD").items() if entry.mode == SUBMODULE)
    untracked += [f"{path}/.git" for path in modules if (sandbox.cwd / path / ".git").exists()]
    if untracked and not force:
        raise MergeError(f"{folder} has untracked files: {worktree.name_some(untracked)}. Move them, or pass --force.")
    with exclusive(sandbox):
        saved = whole.abort(sandbox) if open_state(sandbox) else []
        tip = sandbox.commit("HEAD")
        committed = list_tree(sandbox, tip)
        for index_only in (True, False):
            if diff_trees(repo, tip, files := worktree.capture(sandbox, committed, index_only=index_only)).edits:
                tip = throwaway_commit(repo, files, tip, message="Uncommitted changes in a sandbox")
        if not history.is_ancestor(repo, tip, "HEAD"):
            saved.append(keep_commit(repo, tip))
    remove_worktree(repo, sandbox)
    return saved
