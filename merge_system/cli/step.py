"""The option `--step` of `merge sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from merge_system.errors import MergeError

if TYPE_CHECKING:
    from merge_system.apply.run import Request
    from merge_system.commands.session import Session
    from merge_system.decide.steps import Step
    from merge_system.report.outcome import Outcome

step_option = click.option(
    "--step", metavar="GLOB", help="Merge each tag that matches GLOB on the way to REF, oldest first, and then REF."
)

# By the name of their parameter: the options that cannot go with --step, and why.
_REFUSED = {
    "rebase": "--step makes a merge commit for each release, and --rebase makes none",
    "no_commit": "each step is committed before the next begins, which --no-commit prevents",
    "message": "each step's commit names its own release, so --step takes no --message",
    "worktree": "--step works on the current branch, so it takes no --worktree",
    "show_prompts": "--show-prompts shows the prompts of one merge, and --step makes several",
}


def check_step_options() -> None:
    given = click.get_current_context().params
    if given["step"] is None:
        return
    for name, reason in _REFUSED.items():
        if given.get(name):
            raise MergeError(f"{reason}. Leave one out.")


def run_steps(
    session: Session, request: Request, fork: str | None, glob: str, steps: list[Step], *, dry_run: bool, gates: bool
) -> Outcome:
    from merge_system.commands.step import begin
    from merge_system.commands.step_preview import preview

    if dry_run:
        return preview(session, request, fork, glob, steps, gates=gates)
    return begin(session, request, glob, steps)
