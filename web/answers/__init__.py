"""The objects that queries return, to the API, the dashboard and the CLI alike."""
