"""Valid inputs, to be varied by keyword."""

import time
import uuid

from dwell.core.records import Observation

URL = "https://news.example/a"
CHROME = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)
# The paper's typical read.
READ = {"dwell": 87.0, "engaged": 30.0, "depth": 2385, "viewport": 700, "length": 2200}


def beacon(**changes):
    fixed = {"v": 1, "view": str(uuid.uuid4()), "seq": 1, "url": URL, "visible": False}
    return fixed | {"elapsed": 90.0} | READ | changes


def observation(**changes):
    now = time.time()
    fixed = {"view": uuid.uuid4(), "seq": 1, "url": URL, "visible": False}
    return Observation(**fixed | {"started_at": now - 90, "seen_at": now} | READ | changes)
