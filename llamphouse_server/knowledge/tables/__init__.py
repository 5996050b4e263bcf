"""Table chat and SQL chat: files and databases that an agent may query, and never change."""
