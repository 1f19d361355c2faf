"""Views and their readers, row by row."""
