"""JSON-RPC, for the protocols that are built on it."""
