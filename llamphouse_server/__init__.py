"""The engine and its faces. Apps import `llamphouse`, never this package."""
