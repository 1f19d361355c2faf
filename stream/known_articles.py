"""Each observation's article, found or created, and described as its beacons describe it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from ..core import urls
from ..core.errors import DwellError
from ..core.records import Observation
from ..core.sites import Site
from ..store.intake import allowances
from ..store.publishers import article_names, articles, sites

OTHER_PATH = "/(other)"
_OTHER = {"title": "Other pages, past the day's limit on new ones"}

_description = attrgetter("url", *articles.FROM_PAGES)


class KnownArticle(NamedTuple):
    site_id: int
    id: int
    told: list  # what this process last wrote of its FROM_PAGES

    def is_news(self, given: list) -> bool:
        return given != self.told and any(
            new and new != old for new, old in zip(given, self.told, strict=True)
        )


class KnownArticles:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, KnownArticle] = {}

    def __len__(self) -> int:
        return len(self._known)

    def at(self, urls: Iterable[str]) -> Iterator[KnownArticle]:
        """The articles at URLs that `learn` has met."""
        return map(self._known.__getitem__, urls)

    def learn(self, observations: Sequence[Observation]) -> None:
        """Know each one's article from now on. Only those that there is news of are written."""
        changed = {
            url
            for url, *given in set(map(_description, observations))
            if url not in self._known or self._known[url].is_news(given)
        }
        if changed:
            self._describe([each for each in observations if each.url in changed])

    def _describe(self, observations: list[Observation]) -> None:
        rows: dict[int, dict] = {}
        with self._engine.begin() as connection:
            found = _find_or_create(connection, observations)
            for observation in sorted(observations, key=attrgetter("seen_at")):
                site_id, article, is_other = found[observation.url]
                row = rows.setdefault(article, {"id": article, "site_id": site_id})
                row["described_at"] = datetime.fromtimestamp(observation.seen_at, UTC)
                for name in articles.FROM_PAGES:
                    given = _OTHER.get(name) if is_other else getattr(observation, name)
                    row[name] = given or row.get(name)
            articles.describe(connection, list(rows.values()))
        latest = {observation.url: observation for observation in observations}
        for url, (site_id, article, is_other) in found.items():
            told = [rows[article][name] for name in articles.FROM_PAGES]
            _, *unheeded = _description(latest[url])
            self._known[url] = KnownArticle(site_id, article, unheeded if is_other else told)


def _find_or_create(
    connection: Connection, observations: list[Observation]
) -> dict[str, tuple[int, int, bool]]:
    """For each URL its site, its article, and whether that is "other", past the day's limit."""
    known_sites = sites.by_host(connection)
    by_site: defaultdict[Site, dict[str, str]] = defaultdict(dict)
    for url in dict.fromkeys(observation.url for observation in observations):
        # Anyone with access to the topic can write to it, so the URL is checked again.
        link = urls.parse(url)
        if link.host not in known_sites:
            raise DwellError(sites.unknown_host(link.host))
        by_site[known_sites[link.host]][url] = link.article
    day, found = datetime.fromtimestamp(observations[-1].seen_at, UTC).date(), {}
    for site in sorted(by_site, key=attrgetter("id")):
        names, other = by_site[site], f"https://{site.name}{OTHER_PATH}"
        known = article_names.look_up(connection, site.id, "url", list(names.values()))
        if new := [name for name in dict.fromkeys(names.values()) if name not in known]:
            allowed = allowances.take(connection, site.id, "articles", day, len(new))
            new[allowed:] = [other] * (allowed < len(new))
            known |= article_names.create(connection, site.id, "url", new)
        for url, name in names.items():
            found[url] = site.id, (known.get(name) or known[other]).id, name not in known
    return found
