"""Reading tables as people really save them, and writing them safely."""
