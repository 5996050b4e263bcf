"""The `llamphouse` command, one module a subcommand."""
