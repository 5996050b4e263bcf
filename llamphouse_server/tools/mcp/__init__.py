"""The tools of other people's MCP servers."""
