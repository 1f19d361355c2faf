"""What publishers have: sites, tokens and articles."""
