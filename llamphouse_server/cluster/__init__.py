"""What only several processes need: Redis, and sharing a port."""
