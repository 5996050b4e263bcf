"""A2A: what our face, our push notifications and our client of other agents share."""
