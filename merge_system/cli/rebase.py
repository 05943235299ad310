"""The option `--rebase` of `merge sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from merge_system.errors import MergeError

if TYPE_CHECKING:
    from merge_system.apply.run import Request
    from merge_system.commands.session import Session
    from merge_system.decide.steps import Step
    from merge_system.report.outcome import Outcome

rebase_option = click.option(
    "--rebase", is_flag=True, help="Replay the fork's commits on REF, in place of a merge commit."
)

# The options that cannot go with --rebase, and why.
_REFUSED = {
    "--message": "which keeps each commit's message",
    "--squash": "which keeps each commit",
    "--worktree": "which rewrites the current branch. To try it on a copy, use `git worktree add`",
    "--decisions": "which has a sheet for each stop. Give that to `merge resume`",
    "--show-prompts": "in which a patch's prompts depend on the answers before it",
    "--prefix": "which needs upstream at the top of the fork",
    "--base": "which replays every commit that REF lacks",
}


def check_rebase_options() -> None:
    context = click.get_current_context()
    if not context.params["rebase"]:
        return
    for parameter in context.command.params:
        name = parameter.opts[-1]
        if name in _REFUSED and context.params[parameter.name or ""]:
            raise MergeError(f"{name} does not go with --rebase, {_REFUSED[name]}.")


def run_rebase(
    session: Session, request: Request, fork: str | None, steps: list[Step], *, dry_run: bool, gates: bool
) -> Outcome:
    from merge_system.commands import rebase

    if dry_run:
        return rebase.dry_run(session, request.ref, fork, steps, gates=gates)
    return rebase.rebase(session, request, steps)
