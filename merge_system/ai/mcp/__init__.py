"""The MCP server, through which a coding agent works on a merge."""
