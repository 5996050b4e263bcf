"""What agents look things up in: documents, past conversations and tables."""
