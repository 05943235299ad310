"""Models and coding agents: what they may do, the model lane, and the MCP server."""
