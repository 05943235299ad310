"""Agents for tests. Calling the MCP server's tools in the test's own process is much quicker than over stdio."""

import json
from contextlib import closing, contextmanager

from merge_system.ai.mcp.paging import compact
from merge_system.ai.mcp.server import answer_call
from merge_system.ai.mcp.tools import DATA, Tools
from merge_system.cli.invocation import Invocation


class Agent:
    """`send` takes a tool's name and arguments, and returns the reply's text. `heard` has all replies."""

    def __init__(self, send):
        self._send, self.heard = send, []

    def call(self, tool, **arguments):
        self.heard.append(self._send(tool, arguments))
        found = json.loads(self.heard[-1])
        assert "fault in merge" not in found.get("error", "")
        return found

    def items(self, tool, **arguments):
        found = self.call(tool, **arguments)[DATA]
        more = self.items(tool, **arguments | {"cursor": found["cursor"]}) if "cursor" in found else []
        return found["items"] + more

    def propose(self, path="", **arguments):
        return self.call("propose", **{"path": path, "reason": "it fits"} | arguments)

    def explain(self, path, reason="it is obsolete", **arguments):
        """Propose, and on an objection propose again with every finding named."""
        refused = self.propose(path, **arguments)
        assert refused["accepted"] == 0
        named = [{"id": item["id"], "reason": reason} for item in refused[DATA]["objections"]["items"]]
        return self.propose(path, explain=named, **arguments)


def tools_in(fork, may_commit):
    invocation = Invocation(fork.path, None, as_json=True, everything=False)
    with invocation.session() as session:
        return Tools(session, lambda: invocation.session(read_only=True), may_commit=may_commit)


def sender(tools):
    return lambda tool, arguments: compact(answer_call(tools, tool, arguments))


@contextmanager
def agent_in(fork, may_commit=False):
    with closing(tools_in(fork, may_commit)) as tools:
        yield Agent(sender(tools))


class LocalAgent(Agent):
    """One that has begun to merge `upstream`."""

    def __init__(self, fork, may_commit=False):
        super().__init__(sender(tools_in(fork, may_commit)))
        self.begun = self.call("begin", ref="upstream")
