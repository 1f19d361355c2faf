"""Simulated beacons: skewed over thousands of articles, several a view, one a request."""

import json
import random
import time
import uuid
from collections.abc import Iterator
from itertools import accumulate

from tests.support.samples import CHROME

HOST = "news.example"
ARTICLES = 3_000
BEACONS_A_VIEW = 4
# A view's beacons are this far apart, so that no batch can save work by holding two of them.
OPEN_VIEWS = 50_000

_PHONE = "Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 Chrome/140.0.0.0 Mobile Safari/537.36"
_REFERRERS = {
    "": 25,
    "https://www.google.com/": 35,
    "https://t.co/x": 5,
    "https://www.facebook.com/": 8,
    f"https://{HOST}/": 15,
    f"https://{HOST}/2026/story-{{}}": 9,
    "https://blog-{}.example/": 3,
}
_POPULARITY = list(accumulate(1 / rank for rank in range(1, ARTICLES + 1)))


def beacons(views: int, seed: int = 0, open_views: int = OPEN_VIEWS) -> Iterator[dict]:
    """Every beacon of so many views, interleaved as those of readers reading side by side are."""
    chance = random.Random(seed)
    for first in range(0, views, open_views):
        group = [_view(chance) for _ in range(min(open_views, views - first))]
        for seq in range(1, BEACONS_A_VIEW + 1):
            share = seq / BEACONS_A_VIEW
            for view in group:
                so_far = {name: round(view[name] * share, 1) for name in ("dwell", "engaged")}
                so_far |= {"depth": round(view["depth"] * share), "elapsed": so_far["dwell"]}
                yield view | so_far | {"seq": seq, "visible": seq < BEACONS_A_VIEW}


def story(number: int | str) -> str:
    return f"https://{HOST}/2026/story-{number}"


def request(beacon: dict) -> bytes:
    body = json.dumps(beacon, separators=(",", ":"))
    reader, agent = int(beacon["view"][-4:], 16), CHROME if beacon["viewport"] > 800 else _PHONE
    return (
        f"POST /v1/beacon HTTP/1.1\r\nHost: stats.{HOST}\r\nUser-Agent: {agent}\r\n"
        f"Origin: https://{HOST}\r\nX-Forwarded-For: 2001:db8::{reader % 2000:x}\r\n"
        f"Content-Type: text/plain\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def _view(chance: random.Random) -> dict:
    article, other = chance.choices(range(ARTICLES), cum_weights=_POPULARITY, k=2)
    (referrer,) = chance.choices(list(_REFERRERS), list(_REFERRERS.values()))
    dwell = min(chance.lognormvariate(3.8, 1.1), 3000)
    signed_in = {"reader": f"r{chance.randrange(50_000)}", "traits": {"subscriber": "yes"}}
    return (signed_in if chance.random() < 0.15 else {}) | {
        "v": 1,
        "view": str(uuid.UUID(int=time.time_ns() // 10**6 << 80 | chance.getrandbits(80))),
        "url": story(article),
        "canonical": story(article),
        "referrer": referrer.format(other),
        "title": f"Story number {article} has a headline of the usual length",
        "author": f"Desk {article % 40}",
        "section": f"Section {article % 8}",
        "published_at": "2026-10-25T09:00:00Z",
        "dwell": dwell,
        "engaged": dwell * chance.uniform(0.1, 0.8),
        "depth": chance.lognormvariate(7.7, 0.6),
        "top": 300,
        "viewport": chance.choice([700, 700, 900]),
        "length": 1500 + article % 50 * 100,
    }
