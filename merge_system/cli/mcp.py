"""`merge mcp`."""

from contextlib import closing
from importlib.util import find_spec

import click

from merge_system.cli.invocation import Invocation, command
from merge_system.errors import MergeError


@command("mcp")
@click.option("--may-commit", is_flag=True, help="Let the agent commit its own results, at any trust level.")
def mcp(invocation: Invocation, may_commit: bool) -> int:
    """Serve a coding agent over stdio. It may propose; the scanners judge, and it can waive nothing."""
    if find_spec("mcp") is None:
        raise MergeError('the MCP SDK is not installed. In merge\'s source folder, run: pip install ".[mcp]"')
    from merge_system.ai.mcp.server import serve
    from merge_system.ai.mcp.tools import Tools
    from merge_system.system.parallel import stop_forking

    stop_forking()
    invocation.is_watched = False
    with (
        invocation.session() as session,
        closing(Tools(session, lambda: invocation.session(read_only=True), may_commit=may_commit)) as tools,
    ):
        serve(tools)
    return 0
