"""The reading modes, and how each is shown and explained."""

from typing import NamedTuple


class Mode(NamedTuple):
    label: str
    colour: str
    meaning: str


# Okabe and Ito's palette, which colour-blind readers can tell apart.
LEGEND = {
    "bounce": Mode("Bounce", "#999999", "left within 10 s, or never touched the page"),
    "shallow": Mode("Shallow", "#D55E00", "stayed, but barely moved past the top"),
    "scan": Mode("Scan", "#E69F00", "went through far faster than anyone reads"),
    "idle": Mode("Idle", "#CC79A7", "left it open, mostly untouched"),
    "read": Mode("Read", "#56B4E9", "went through at a reading pace"),
    "long_read": Mode("Long read", "#0072B2", "read at length, often past the end"),
}
MODES = tuple(LEGEND)
