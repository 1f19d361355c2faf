"""The server, connections to it, and how statements are sent."""
