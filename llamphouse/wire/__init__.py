"""What the SDK and the server both speak: JSON, HTTP, server-sent events and signatures."""
