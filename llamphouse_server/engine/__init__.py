"""Runs: accepting, executing, journalling and following them."""
