"""Simulated readers who arrive now, and post to the collector as the snippet would."""

import asyncio
import contextlib
import http.client
import json
import random
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Engine, select

from ...store.tables import articles
from ...store.tables import views as view_rows
from ...store.traffic import views
from . import audience, news_site

HEAD_START_SECONDS = 1200
_USER_AGENTS = {
    "mobile": "Mozilla/5.0 (Linux; Android 15) Mobile (simulated)",
    "desktop": "Mozilla/5.0 (X11; Linux x86_64) (simulated)",
}


@dataclass
class _Reading:
    visit: audience.Visit
    began: float
    view: str = field(default_factory=lambda: str(uuid.uuid4()))
    seq: int = 0
    next_beat: float = 0

    def beacon(self, now: float) -> dict[str, Any]:
        visit, elapsed = self.visit, now - self.began
        share = min(1, elapsed / visit.dwell) if visit.dwell else 1
        self.seq += 1
        self.next_beat = min(visit.dwell, 10 if elapsed < 10 else elapsed + 15)
        return {
            "v": 1,
            "view": self.view,
            "seq": self.seq,
            "url": f"http://{news_site.HOST}{visit.story.path}",
            "referrer": visit.referrer,
            "reader": visit.reader,
            "traits": visit.traits,
            "elapsed": elapsed,
            "dwell": share * visit.dwell,
            "engaged": share * visit.engaged,
            "depth": visit.viewport + share * (visit.depth - visit.viewport),
            "top": audience.BODY_TOP,
            "viewport": visit.viewport,
            "length": visit.length,
            "gated": visit.gated,
            "visible": share < 1,
        }


async def run(port: int) -> None:
    """Post beacons until cancelled."""
    stories, chance = news_site.stories(), random.Random()
    readings: list[_Reading] = []
    # Some readers came before the demo did, so that it starts busy.
    next_arrival = time.monotonic() - HEAD_START_SECONDS
    while True:
        now = time.monotonic()
        while next_arrival <= now:
            readings.append(_Reading(audience.visit(stories, chance), next_arrival))
            next_arrival += chance.expovariate(audience.ARRIVALS_A_SECOND)
        due = [reading for reading in readings if now - reading.began >= reading.next_beat]
        for device, user_agent in _USER_AGENTS.items():
            if beacons := [r.beacon(now) for r in due if r.visit.device == device]:
                await asyncio.to_thread(_post, port, user_agent, beacons)
        readings = [reading for reading in readings if now - reading.began < reading.visit.dwell]
        await asyncio.sleep(0.5)


def real_views(engine: Engine, limit: int = 3) -> list[dict[str, Any]]:
    """The latest views by people."""
    query = (
        select(view_rows, articles.c.url, articles.c.title)
        .join_from(view_rows, articles, articles.c.id == view_rows.c.article_id)
        .where(view_rows.c.traits.is_(None), view_rows.c.seq > views.IMPORTED_SEQ)
        .order_by(view_rows.c.started_at.desc())
        .limit(limit)
    )
    with engine.connect() as connection:
        return [dict(row) for row in connection.execute(query).mappings()]


def _post(port: int, user_agent: str, beacons: list[dict[str, Any]]) -> None:
    connection = http.client.HTTPConnection(news_site.HOST, port, timeout=10)
    # Like the snippet, it counts on a later beacon to make up for a lost one.
    with contextlib.closing(connection), contextlib.suppress(OSError):
        connection.request("POST", "/v1/beacon", json.dumps(beacons), {"user-agent": user_agent})
        connection.getresponse().read()
