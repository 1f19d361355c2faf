"""Simulated readers. Each of their views carries the trait `simulated`."""

import math
import random
from dataclasses import dataclass

from .news_site import FRONT_PAGE, HOST, Story

BODY_TOP = 260
_READERS = 400
# At the busiest hour, which is the one in which the demo starts.
ARRIVALS_A_SECOND = 0.12

# For each way of reading: seconds a word, the engaged share of them, and the share of body seen.
_HABITS = {
    "bounce": (0.012, 0.4, 0.1),
    "shallow": (1.5, 0.02, 0.1),
    "scan": (0.07, 0.6, 1.0),
    "idle": (1.2, 0.05, 0.8),
    "read": (0.25, 0.4, 1.05),
    "long_read": (0.55, 0.4, 1.7),
}
_REFERRERS = {
    "https://www.google.com/": 4,
    "https://bsky.app/": 2,
    "https://www.reddit.com/": 1,
    f"http://{HOST}{FRONT_PAGE}": 3,
    "": 2,
}


@dataclass(frozen=True)
class Visit:
    """How one simulated view will have gone when it ends."""

    story: Story
    reader: str
    traits: dict[str, str]
    device: str
    referrer: str
    viewport: int
    length: int
    dwell: float
    engaged: float
    depth: int
    gated: bool


def visit(stories: list[Story], chance: random.Random) -> Visit:
    def around(typical: float, spread: float) -> float:
        return chance.lognormvariate(math.log(typical), spread)

    reader = chance.randrange(_READERS)
    (story,) = chance.choices(stories, [story.popularity for story in stories])
    (referrer,) = chance.choices(list(_REFERRERS), list(_REFERRERS.values()))
    if chance.random() < 0.1:
        referrer = f"http://{HOST}{chance.choice([s for s in stories if s != story]).path}"
    on_phone, subscriber = reader % 5 < 3, reader % 7 == 0
    grip = min(1.0, story.grip + 0.2 * subscriber)
    odds = [4 - 3 * grip, 0.1, 2 - grip, 0.8, 0.3 + 3 * grip, 2.5 * grip**2]
    gated = story.paywalled and not subscriber and chance.random() < 0.4
    (habit,) = ["bounce"] if gated else chance.choices(list(_HABITS), odds)
    pace, engaged_share, seen = _HABITS[habit]

    words = len(story.text.split())
    viewport, length = (720, words * 7) if on_phone else (900, words * 5)
    dwell = round(around(pace * words, 0.35), 1)
    return Visit(
        story=story,
        reader=f"simulated-{reader}",
        traits={"simulated": "yes", "subscriber": "yes" if subscriber else "no"},
        device="mobile" if on_phone else "desktop",
        referrer=referrer,
        viewport=viewport,
        length=length,
        dwell=dwell,
        engaged=round(min(dwell, around(engaged_share * dwell + 1, 0.3)), 1),
        depth=max(viewport, round(BODY_TOP + length * around(seen, 0.2))),
        gated=gated,
    )
