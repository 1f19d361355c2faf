"""The heavy commands of the fault run. None may cost a beacon its 204."""

import json
import time
import uuid

from dwell.models.modes import mixture_files, starter
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import observation

ARCHIVE = "archive.example"  # which is pruned, and so cannot change its zone
KINDS = [
    "change_the_zone",
    "change_the_model",
    "import_views",
    "prune",
    "close_many_views",
    "forget",
    "correct",
]
_ZONES = ["Asia/Tehran", "America/Denver", "Pacific/Auckland"]
_DAYS = 30


class Commands:
    """Both sites start with `history` imported views."""

    def __init__(self, dwellctl, engine, history, chance):
        self._dwellctl, self._engine, self._history = dwellctl, engine, history
        self._changes = self._prunes = 0
        dwellctl("site", "add", ARCHIVE)
        for host in "news.example", ARCHIVE:
            self._import(host, history, chance)

    def change_the_zone(self, chance):
        self._changes += 1
        self._dwellctl("site", "add", "news.example", "--timezone", _ZONES[self._changes % 3])

    def change_the_model(self, chance):
        known = starter.mixture()
        moved = type(known)(known.weights, known.means + chance.random() / 4, known.covariances)
        (self._dwellctl.folder / "modes.json").write_text(json.dumps(mixture_files.to_json(moved)))
        self._dwellctl("modes", "import", "modes.json")

    def import_views(self, chance):
        """Of the same articles and days as the beacons, so that they want the same rollups."""
        self._import("news.example", self._history // 4, chance)

    def prune(self, chance):
        self._prunes += 1
        days = max(2, _DAYS // (1 + self._prunes))
        self._dwellctl("prune", "--older-than", f"{days}d", "--site", ARCHIVE)

    def close_many_views(self, chance):
        """They fall silent together, and the processes that take the beacons close them."""
        seen_at, ingest = time.time() - 70, Ingest(self._engine, clock=lambda: 0)
        for _ in range(0, self._history, 1000):
            silent = {"visible": True, "seq": 0, "seen_at": seen_at, "started_at": seen_at - 30}
            ingest.write(
                [
                    observation(
                        view=uuid.uuid4(),
                        url=f"https://{ARCHIVE}/{chance.randrange(3000)}",
                        **silent,
                    )
                    for _ in range(1000)
                ]
            )
        eventually(lambda: not stored.count(self._engine, "views WHERE visible AND seq = 0"), 180)

    def forget(self, chance):
        self._dwellctl("forget", f"reader{chance.randrange(20)}")

    def correct(self, chance):
        """An undo that wants the beacons' rollups, then a merge and a removal of busy articles."""
        self._import("news.example", self._history // 4, chance)
        number = self._dwellctl.json("import", "list")["imports"][0]["number"]
        self._dwellctl("import", "undo", number, "--yes")
        listed = self._dwellctl.json("top", "--site", ARCHIVE, "--since", "all")["articles"]
        self._dwellctl("articles", "merge", listed[0]["url"], listed[1]["url"], "--yes")
        self._dwellctl("articles", "remove", listed[2]["url"], "--yes")

    def _import(self, host, count, chance):
        now, rows = time.time(), ["url,started_at,dwell,engaged,depth,viewport,length,reader\n"]
        for _ in range(count):
            started = time.gmtime(now - 86_400 * _DAYS * chance.random() ** 2)
            rows.append(
                f"/{int(3000 ** chance.random())},{time.strftime('%FT%TZ', started)},"
                f"{chance.uniform(20, 200):.1f},15,1800,700,2200,reader{chance.randrange(20)}\n"
            )
        (self._dwellctl.folder / "views.csv").write_text("".join(rows))
        self._dwellctl("import", "views", "views.csv", "--site", host)
