"""How a client reaches the engine: a child's stdio, or HTTP."""
