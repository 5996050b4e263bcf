"""People who sign in to Compass: their roles, passwords and sessions."""
