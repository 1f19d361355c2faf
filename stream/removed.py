"""Keeping out what an operator has removed, when it comes again in a replay or a late beacon."""

from collections.abc import Sequence

from sqlalchemy import Engine

from ..core import urls
from ..core.records import Observation
from ..store.corrections import removals
from ..store.publishers import sites

# A device's clock stands still while it sleeps, so an old view can seem to have started later.
_LATE_SECONDS = 86_400


class Removed:
    def __init__(self, engine: Engine, times: dict[int, float]) -> None:
        self._engine = engine
        self._unread = times
        self._latest = max(times.values(), default=0)
        self._removed_at: dict[bytes, float] = {}

    def left_out_of(self, observations: Sequence[Observation]) -> Sequence[Observation]:
        earliest = self._latest and min(each.started_at for each in observations) - _LATE_SECONDS
        if self._latest <= earliest:
            return observations
        self._read_since(earliest)
        until = {url: self._until(url) for url in {each.url for each in observations}}
        gone = self._hosts_that_are_gone({urls.parse(url).host for url in until})
        return [
            each
            for each in observations
            if each.seen_at > until[each.url]
            and removals.digest(each.view) not in self._removed_at
            and not (gone and urls.parse(each.url).host in gone)
        ]

    def _read_since(self, moment: float) -> None:
        for removal, at in sorted(self._unread.items()):
            if at > moment:
                with self._engine.connect() as connection:
                    for digest in removals.digests_of(connection, removal):
                        self._removed_at[digest] = max(at, self._removed_at.get(digest, 0))
                del self._unread[removal]

    def _until(self, url: str) -> float:
        """When the URL or its site was last removed. Beacons from after that count afresh."""
        link = urls.parse(url)
        names = url, link.article, link.host
        return max(self._removed_at.get(removals.digest(name), 0) for name in names)

    def _hosts_that_are_gone(self, hosts: set[str]) -> set[str]:
        """Collectors go on taking a removed site's beacons for a moment."""
        if not (removed := {host for host in hosts if removals.digest(host) in self._removed_at}):
            return removed
        with self._engine.connect() as connection:
            return removed - sites.by_host(connection).keys()
