"""An app's functions as tools: hints to schemas, JSON to values, and running a call."""
