"""The commands that carry a sync from its plan to its commit."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from merge_system.cli.app import DEFAULT_COMMAND, Invocation, command, program
from merge_system.cli.options import PATH, no_gates_option, output_option
from merge_system.errors import MergeError
from merge_system.text.display import one_line

if TYPE_CHECKING:
    from merge_system.commands.session import Session
    from merge_system.report.outcome import Outcome

_decisions = click.option("--decisions", type=PATH, help="Take answers and waivers from this sheet.")
_accept = click.option("--accept-recommended", is_flag=True, help="Take each open question's recommendation.")
_no_commit = click.option("--no-commit", is_flag=True, help="When all is clear, leave the merge staged.")
_no_input = click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
_no_model = click.option("--no-model", is_flag=True, help="Call no model, though the config has one.")
_diff = click.option("--diff", is_flag=True, help="Show the changes to the files that are worth a look.")


@command(DEFAULT_COMMAND)
@click.argument("ref")
@click.option("--dry-run", is_flag=True, help="Plan and scan; change nothing, and run none of upstream's code.")
@click.option("--gates", is_flag=True, help="With --dry-run: also run gates and lock-file commands.")
@click.option("--fork", metavar="REV", help="With --dry-run: plan for REV, which needs no checkout.")
@click.option("-m", "--message", default="", help="The merge commit's message.")
@click.option("--squash", is_flag=True, help="Commit with one parent, and record REF's commit for next time.")
@click.option("--worktree", type=PATH, metavar="DIR", help="Merge in a new checkout at DIR, to adopt or discard.")
@click.option("--show-prompts", is_flag=True, help="Print what a model would be sent; send and change nothing.")
@output_option
@_no_commit
@no_gates_option
@_decisions
@_accept
@_no_input
@_no_model
@_diff
def sync(
    invocation: Invocation,
    ref: str,
    dry_run: bool,
    gates: bool,
    fork: str | None,
    message: str,
    squash: bool,
    worktree: Path | None,
    show_prompts: bool,
    output: Path | None,
    no_commit: bool,
    no_gates: bool,
    no_input: bool,
    no_model: bool,
    decisions: Path | None,
    accept_recommended: bool,
    diff: bool,
) -> int:
    """Merge REF into the current branch. `merge REF` is the same."""
    from merge_system.apply.run import Request
    from merge_system.cli.init import offer_setup
    from merge_system.decide import decisions as deciding
    from merge_system.decide.sheet import read_sheet
    from merge_system.report.folder import write_folder

    _refuse_mistyped_command(invocation, ref)
    if show_prompts:
        return _show_prompts(invocation, ref, fork)
    if worktree and dry_run:
        raise MergeError("a dry run changes nothing, so it needs no --worktree. Leave one out.")
    if fork and not dry_run:
        raise MergeError("--fork goes with --dry-run. To merge into that branch, check it out.")
    if gates and no_gates:
        raise MergeError("--gates and --no-gates contradict each other. Leave one out.")
    if not no_input:
        offer_setup(invocation)
    steps = [read_sheet(sheet)] if (sheet := invocation.locate(decisions)) else []
    steps += [deciding.accept_recommended] * accept_recommended
    with invocation.session(read_only=dry_run, no_gates=no_gates, may_consult=not no_model) as session:
        if output:
            output.mkdir(parents=True, exist_ok=True)
        request = Request(ref, message, not no_commit, squash)
        if dry_run:
            outcome = session.dry_run(ref, fork, steps, gates=gates)
        elif worktree:
            from merge_system.commands.worktree_sync import merge_in_sandbox

            outcome = merge_in_sandbox(session, invocation.folder / worktree, request, steps)
        else:
            outcome = session.merge(request, steps)
        status = invocation.show(write_folder(outcome, output) if output else outcome, diff=diff)
        if no_input or output or worktree:
            return status
        return _offer_walk(invocation, session, outcome, commit=not no_commit)


def _refuse_mistyped_command(invocation: Invocation, ref: str) -> None:
    from difflib import get_close_matches

    close = get_close_matches(ref, program.commands, n=1, cutoff=0.75)
    if close and not invocation.repo.find_commit(ref):
        raise MergeError(f"'{ref}' is neither a commit nor a command. Did you mean `merge {close[0]}`?")


def _show_prompts(invocation: Invocation, ref: str, fork: str | None) -> int:
    from merge_system.ai.model.lane import Lane
    from merge_system.config.settings import Model
    from merge_system.decide.decisions import Decisions

    with invocation.session(read_only=True) as session:
        plan = session.plan(ref, fork)
        lane = Lane(plan, plan.config.model or Model("openai", ""), Decisions())
    prompts = [{"path": path, **prompt._asdict()} for path, prompt in lane.first_prompts()]
    lines = ["=== {path}: to the {role} ===\n{system}\n\n{text}\n".format(**prompt) for prompt in prompts]
    lines += [f"Withheld: {path}: {reason}" for path, reason in lane.withheld.items()]
    invocation.progress("")
    invocation.say("\n".join(lines) or "Nothing would be sent.", prompts=prompts, withheld=lane.withheld)
    return 0


def _offer_walk(invocation: Invocation, session: "Session", outcome: "Outcome", *, commit: bool) -> int:
    if outcome.stage != "open" or not outcome.review.questions or not invocation.is_interactive:
        return outcome.exit_status
    from merge_system.cli.walk import offer_walk
    from merge_system.commands.open_merge import OpenMerge

    open_merge = OpenMerge(session, outcome)
    return (
        invocation.show(open_merge.outcome, overview=False)
        if offer_walk(open_merge, commit=commit)
        else outcome.exit_status
    )


@command("status")
@_diff
def status(invocation: Invocation, diff: bool) -> int:
    """Show what is open in the run in progress."""
    with invocation.session(read_only=True) as session:
        if outcome := session.status():
            return invocation.show(outcome, overview=False, diff=diff)
    invocation.say("No run of merge is in progress.", stage=None)
    return 0


@command("answer")
@click.argument("path")
@click.argument("choice", metavar="ANSWER")
@click.option("--reason", default="", help="Why; it is kept in the merge commit.")
def answer(invocation: Invocation, path: str, choice: str, reason: str) -> int:
    """Answer the question about a file, a folder or a group.

    \b
    fork, upstream             that side in each conflict; both sides' other changes stay
    fork-file, upstream-file   that side's whole file
    both, both-reversed        the fork's lines and then upstream's, or the other way round
    fork,upstream,both         one word for each conflict, in order
    keep, delete               for a file that one side lacks
    proposal                   what is recommended
    edited                     the file as you have edited it
    reset                      take back one file's answer and edits; a copy of the edits is saved
    """
    from msgspec.structs import replace

    from merge_system.decide.decisions import Decisions, Plan
    from merge_system.decide.steps import answering

    answered: set[str] = set()

    def step(plan: Plan, so_far: Decisions) -> Decisions:
        made = answering(invocation.readings(path), choice.lower(), reason)(plan, so_far)
        answered.update(made.answers)
        return made

    with invocation.session() as session:
        outcome = session.decide(step)
        losses = [item.finding for item in outcome.review.scan.covered if item.finding.path in answered]
        dropped = [one_line(f"Dropped in {loss.path}: {loss.message}") for loss in losses]
        invocation.show(replace(outcome, remarks=(*dropped, *outcome.remarks)), overview=False)
    return 0


@command("waive")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", required=True, help="Why the veto may go; it is kept in the merge commit.")
def waive(invocation: Invocation, ids: tuple[str, ...], reason: str) -> int:
    """Waive a veto by its id, or all vetoes of a file, of a commit, or of gate:NAME."""
    with invocation.session() as session:
        invocation.show(session.waive([invocation.readings(name) for name in ids], reason), overview=False)
    return 0


@command("resume")
@_decisions
@_accept
@_no_input
@_no_model
@_no_commit
@no_gates_option
def resume(
    invocation: Invocation,
    decisions: Path | None,
    accept_recommended: bool,
    no_commit: bool,
    no_gates: bool,
    no_input: bool,
    no_model: bool,
) -> int:
    """Take the answers and your edits, scan again, and commit when all is clear."""
    from merge_system.decide import decisions as deciding
    from merge_system.decide.steps import Step

    steps: list[Step] = [deciding.accept_recommended] * accept_recommended
    with invocation.session(no_gates=no_gates, may_consult=not no_model) as session:
        outcome = session.resume(steps, invocation.locate(decisions), commit=not no_commit)
        status = invocation.show(outcome, overview=False)
        return status if no_input else _offer_walk(invocation, session, outcome, commit=not no_commit)


COMMANDS = (sync, status, answer, waive, resume)
