"""The tools that run on the host. An agent has only those that it lists."""
