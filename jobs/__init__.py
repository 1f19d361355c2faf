"""One queue, one schedule and one runner, for all background work."""
