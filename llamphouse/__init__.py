"""Durable agents for Python apps."""
