"""Agents whose `run()` is Python code."""
