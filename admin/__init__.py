"""What operators do to data, and the demo."""
