"""What became of beacons on their way in."""
