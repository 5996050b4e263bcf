"""Agents of other systems, which answer our runs. We keep the thread and the run."""
