"""Tools that are Python files in the workspace, each approved by hash and run in a sandbox."""
