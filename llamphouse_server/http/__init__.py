"""The built-in ASGI server, and a toolkit for apps that run on it or on any other."""
