"""One module for each family of type hints, with its schema and its conversion side by side."""
