"""The rollups: what they count, and reading and mending them."""
