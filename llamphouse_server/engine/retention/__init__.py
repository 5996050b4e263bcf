"""Removing what is old, or one person's."""
