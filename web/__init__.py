"""The query API and the HTTP server."""
