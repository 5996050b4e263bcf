"""The faces. Each translates one protocol to the engine, and holds no rule of its own."""
