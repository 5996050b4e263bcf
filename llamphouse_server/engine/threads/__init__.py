"""Threads as protocols use them: with no run, branched, or sent whole by the caller."""
