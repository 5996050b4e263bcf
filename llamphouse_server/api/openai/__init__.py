"""What OpenAI's Assistants, Chat Completions and Responses APIs have in common."""
