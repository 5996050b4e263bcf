"""Models: one module a provider, behind one interface."""
