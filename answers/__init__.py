"""Questions in, typed results out. Nothing here knows HTTP or a terminal."""
