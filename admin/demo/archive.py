"""Older stories for the forecast to learn from, which needs more than the demo has written.

Each is a simulated cut of one of the demo's own, so the forecast validates better than it would
on a real site.
"""

import random
from dataclasses import replace

from .news_site import Story

_CUTS_A_STORY = 8


def stories(originals: list[Story], chance: random.Random) -> list[Story]:
    return [
        replace(
            story,
            slug=f"{story.slug}-{cut}",
            title=f"{story.title} (simulated cut {cut})",
            section="Archive",
            text="\n\n".join(part for part in story.paragraphs if chance.random() < 0.7)
            or story.text,
            popularity=1,
            paywalled=False,
        )
        for story in originals
        for cut in range(1, _CUTS_A_STORY + 1)
    ]
