"""Which process works on which run."""
