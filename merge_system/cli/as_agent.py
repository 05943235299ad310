"""The commands that an agent with a shell may give, and what it is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from merge_system.errors import MergeError

if TYPE_CHECKING:
    from merge_system.ai.mcp.shell import ShellAgent
    from merge_system.cli.invocation import Invocation
    from merge_system.commands.session import Session
    from merge_system.report.outcome import Outcome

_COMMON = ("folder", "as_json", "everything", "agent")
# By command, the parameters that an agent may give. A new command or option is refused until it is listed here.
_PERMITTED = {
    "sync": ("ref", "dry_run", "gates", "fork", "squash", "no_commit", "no_input", "no_model"),
    "status": ("question",),
    "answer": ("path", "choice", "reason", "explain"),
    "fix": ("ids", "dry_run"),
    "resume": ("no_commit", "no_input", "no_model"),
    "verify": ("target", "fork", "upstream"),
}
# These only read, or are started by git or by the agent's client, from which they inherit the variable.
_UNRESTRICTED = ("audit", "delta", "log", "trust", "doctor", "plugins", "completion", "file", "mcp")


def require_permitted(context: click.Context) -> None:
    name = context.command.name
    if name in _UNRESTRICTED or (name == "hook" and context.params["action"] == "run"):
        return
    if name not in _PERMITTED:
        raise MergeError(f"an agent may not run `merge {name}`. Nothing was changed. Leave that to a person.")
    for param in context.command.params:
        is_given = context.get_parameter_source(param.name or "") != ParameterSource.DEFAULT
        if is_given and param.name not in (*_COMMON, *_PERMITTED[name]):
            raise MergeError(f"an agent may not give {param.opts[-1]}. Nothing was changed. Leave that to a person.")


def agent_in(session: Session) -> ShellAgent:
    from merge_system.ai.mcp.shell import ShellAgent

    return ShellAgent(session)


def show(invocation: Invocation, agent: ShellAgent, outcome: Outcome, **fields: object) -> int:
    """Returns the exit status."""
    from msgspec.structs import replace

    from merge_system.ai.mcp.shell import redacted

    remarks = agent.describe(outcome)
    shown = replace(redacted(outcome), remarks=(*outcome.remarks, *remarks), is_for_agent=True)
    return invocation.show(shown, overview=False, more={"agent": agent.report(outcome) | fields})


def show_ending(invocation: Invocation, agent: ShellAgent, outcome: Outcome, *, commit: bool) -> int:
    """A clear merge that was to be committed, and is only staged, needs a person."""
    status = show(invocation, agent, outcome)
    return 1 if commit and outcome.stage == "staged" else status
