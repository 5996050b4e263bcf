"""The nouns and the errors. Nothing here does I/O."""
