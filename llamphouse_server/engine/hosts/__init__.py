"""The ways to a tool's code."""
