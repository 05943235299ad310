"""An agent that calls the MCP server's tools in the test's own process, which is quicker than over stdio."""

from merge_system.ai.mcp.server import answer_call
from merge_system.ai.mcp.tools import DATA, Tools
from merge_system.commands.session import Session
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet


class LocalAgent:
    def __init__(self, fork, may_commit=False):
        self._tools = Tools(Session(open_repo(fork.path), None, quiet), None, may_commit=may_commit)
        self.begun = self.call("begin", ref="upstream")

    def call(self, tool, **arguments):
        found = answer_call(self._tools, tool, arguments)
        assert "fault in merge" not in found.get("error", "")
        return found

    def propose(self, path, **arguments):
        return self.call("propose", **{"path": path, "reason": "it fits"} | arguments)

    def explain(self, path, reason="it is obsolete", **arguments):
        """Propose, and on an objection propose again with every finding named."""
        refused = self.propose(path, **arguments)
        assert refused["accepted"] == 0
        named = [{"id": item["id"], "reason": reason} for item in refused[DATA]["objections"]["items"]]
        return self.propose(path, explain=named, **arguments)
