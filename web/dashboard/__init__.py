"""The dashboard: pages drawn on the server from the same answers that the API gives."""
