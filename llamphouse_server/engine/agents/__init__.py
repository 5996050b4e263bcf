"""Which agents a caller has, and what a run gets of one."""
