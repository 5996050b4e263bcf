"""Checking a value by a JSON Schema."""
