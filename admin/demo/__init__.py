"""A small news site with simulated readers."""
