"""`merge sync`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from merge_system.cli import COMMAND_NAMES, DEFAULT_COMMAND, as_agent, completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import (
    PATH,
    accept_option,
    base_option,
    decisions_option,
    diff_option,
    no_commit_option,
    no_gates_option,
    no_input_option,
    no_model_option,
    output_option,
    prefix_option,
)
from merge_system.cli.printing import print_text
from merge_system.cli.rebase import check_rebase_options, rebase_option, run_rebase
from merge_system.cli.step import check_step_options, run_steps, step_option
from merge_system.errors import MergeError
from merge_system.text.display import block

if TYPE_CHECKING:
    from merge_system.decide.steps import Step


@command(DEFAULT_COMMAND)
@click.argument("ref", required=False, shell_complete=completers.refs)
@click.option("--dry-run", is_flag=True, help="Plan and scan; change nothing, and run none of upstream's code.")
@click.option("--gates", is_flag=True, help="With --dry-run: also run gates, lock-file and regenerate commands.")
@click.option(
    "--fork",
    metavar="REV",
    help="With --dry-run: plan for REV, which needs no checkout.",
    shell_complete=completers.refs,
)
@click.option("-m", "--message", default="", help="The merge commit's message.")
@click.option("--squash", is_flag=True, help="Commit with one parent, and record REF's commit for next time.")
@click.option(
    "--worktree",
    type=PATH,
    metavar="DIR",
    help="Merge in a new checkout at DIR, to adopt or discard.",
    shell_complete=completers.folders,
)
@click.option("--show-prompts", is_flag=True, help="Print what a model would be sent; send and change nothing.")
@rebase_option
@step_option
@prefix_option
@base_option
@output_option
@no_commit_option
@no_gates_option
@decisions_option
@accept_option
@no_input_option
@no_model_option
@diff_option
def sync(
    invocation: Invocation,
    ref: str | None,
    dry_run: bool,
    gates: bool,
    fork: str | None,
    message: str,
    squash: bool,
    worktree: Path | None,
    show_prompts: bool,
    rebase: bool,
    step: str | None,
    output: Path | None,
    no_commit: bool,
    no_gates: bool,
    no_input: bool,
    no_model: bool,
    decisions: Path | None,
    accept_recommended: bool,
    diff: bool,
) -> int:
    """Merge REF into the current branch. `merge REF` is the same. The default is the config's upstream, fetched."""
    from msgspec.structs import replace

    from merge_system.apply.run import Request
    from merge_system.cli.init import offer_setup
    from merge_system.commands import sync as syncing
    from merge_system.report.folder import write_folder

    _refuse_mistyped_command(invocation, ref)
    check_step_options()
    check_rebase_options()
    if show_prompts:
        return _show_prompts(invocation, ref, fork)
    _check_options(dry_run, worktree, fork, gates, no_gates)
    if not no_input and not invocation.is_agent:
        offer_setup(invocation)
    worktree = worktree and invocation.folder / worktree
    skipped: list[str] = []
    steps = _steps(decisions and invocation.locate(decisions), accept_recommended, skipped.append)
    with invocation.session(read_only=dry_run, no_gates=no_gates, may_consult=not no_model) as session:
        if output:
            output.mkdir(parents=True, exist_ok=True)
        words = invocation.words_for(ref)
        session, ref = session.named_or_fetched(ref, fork, read_only=dry_run)
        request = Request(ref, message, not no_commit, squash, session.fetched.get(ref, ""))
        if invocation.is_agent:
            agent = as_agent.agent_in(session)
            outcome = syncing.dry_run(session, ref, fork, [], gates=gates) if dry_run else agent.sync(request)
            return as_agent.show_ending(invocation, agent, replace(outcome, words=words), commit=not no_commit)
        if step is not None:
            outcome = run_steps(session, request, fork, step, steps, dry_run=dry_run, gates=gates)
        elif rebase:
            outcome = run_rebase(session, request, fork, steps, dry_run=dry_run, gates=gates)
        elif dry_run:
            outcome = syncing.dry_run(session, ref, fork, steps, gates=gates)
        elif worktree:
            outcome = syncing.sync_in_worktree(session, worktree, request, steps)
        else:
            outcome = syncing.sync(session, request, steps)
        outcome = replace(outcome, words=words, remarks=(*dict.fromkeys(skipped), *outcome.remarks))
        status = invocation.show(write_folder(outcome, output) if output else outcome, diff=diff, worktree=worktree)
        if no_input or output or worktree:
            return status
        return invocation.offer_walk(session, outcome, commit=not no_commit)


def _steps(sheet: Path | None, accept_recommended: bool, remark: Callable[[str], object]) -> "list[Step]":
    from merge_system.decide import steps as deciding
    from merge_system.decide.sheet import read_sheet

    steps = [read_sheet(sheet, remark)] if sheet else []
    if accept_recommended:
        steps.append(deciding.accept_recommended)
    return steps


def _check_options(dry_run: bool, worktree: Path | None, fork: str | None, gates: bool, no_gates: bool) -> None:
    if worktree and dry_run:
        raise MergeError("a dry run changes nothing, so it needs no --worktree. Leave one out.")
    if fork and not dry_run:
        raise MergeError("--fork goes with --dry-run. To merge into that branch, check it out.")
    if gates and no_gates:
        raise MergeError("--gates and --no-gates contradict each other. Leave one out.")


def _refuse_mistyped_command(invocation: Invocation, ref: str | None) -> None:
    from difflib import get_close_matches

    if ref is None:
        return
    close = get_close_matches(ref, COMMAND_NAMES, n=1, cutoff=0.75)
    if close and not invocation.repo.find_commit(ref):
        raise MergeError(f"'{ref}' is neither a commit nor a command. Did you mean `merge {close[0]}`?")


def _show_prompts(invocation: Invocation, ref: str | None, fork: str | None) -> int:
    from merge_system.ai.model.lane import Lane
    from merge_system.config.settings import Model
    from merge_system.decide.decisions import Decisions

    with invocation.session(read_only=True) as session:
        session, ref = session.named_or_fetched(ref, fork, read_only=True)
        plan = session.plan(ref, fork)
        lane = Lane(plan, plan.config.model or Model("openai", ""), Decisions())
    prompts = [{"path": path, **prompt._asdict()} for path, prompt in lane.first_prompts()]
    lines = ["=== {path}: to the {role} ===\n{system}\n\n{text}\n".format(**prompt) for prompt in prompts]
    lines += [f"Withheld: {path}: {reason}" for path, reason in lane.withheld.items()]
    invocation.progress("")
    text = "\n".join(lines) or "Nothing would be sent."
    if invocation.as_json:
        invocation.say(text, prompts=prompts, withheld=lane.withheld)
    else:
        # `say` would add -C to what looks like a command, and the prompts are shown exactly as they are sent.
        print_text(block(text))
    return 0
