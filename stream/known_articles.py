"""Each observation's article, found or created, and described as its beacons describe it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from ..core import urls
from ..core.errors import DwellError
from ..core.records import Observation
from ..core.sites import Site
from ..store.intake import allowances
from ..store.publishers import articles, sites

OTHER_PATH = "/(other)"

_description = attrgetter("url", *articles.FROM_PAGES)


class Article(NamedTuple):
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
        self._known: dict[str, Article] = {}

    def __len__(self) -> int:
        return len(self._known)

    def of(self, observations: list[Observation]) -> list[Article]:
        # Only the articles that some beacon has news of are written.
        changed = {
            url
            for url, *given in set(map(_description, observations))
            if url not in self._known or self._known[url].is_news(given)
        }
        if changed:
            self._describe(
                [observation for observation in observations if observation.url in changed]
            )
        return [self._known[observation.url] for observation in observations]

    def _describe(self, observations: Iterable[Observation]) -> None:
        rows: dict[str, dict] = {}
        names: dict[str, str] = {}
        with self._engine.begin() as connection:
            known_sites = sites.by_host(connection)
            for observation in sorted(observations, key=attrgetter("seen_at")):
                # Anyone with access to the topic can write to it, so the URL is checked again.
                link = urls.parse(observation.url)
                if link.host not in known_sites:
                    raise DwellError(sites.unknown_host(link.host))
                names[observation.url] = link.article
                row = rows.setdefault(link.article, {"url": link.article})
                row["site_id"] = known_sites[link.host].id
                row["described_at"] = datetime.fromtimestamp(observation.seen_at, UTC)
                for name in articles.FROM_PAGES:
                    row[name] = getattr(observation, name) or row.get(name)
            allowed = _within_allowance(connection, rows, known_sites.values())
            distinct = list({row["url"]: row for row in allowed.values()}.values())
            ids = {row.url: row.id for row in articles.describe(connection, distinct)}
        for given, url in names.items():
            told = [rows[url][name] for name in articles.FROM_PAGES]
            self._known[given] = Article(rows[url]["site_id"], ids[allowed[url]["url"]], told)


def _within_allowance(
    connection: Connection, rows: dict[str, dict], known_sites: Iterable[Site]
) -> dict[str, dict]:
    """The rows, with one for "other" in the place of each new article past the day's limit."""
    allowed, new = dict(rows), articles.unknown(connection, list(rows))
    for site in sorted(set(known_sites), key=attrgetter("id")) if new else ():
        if own := [url for url in new if rows[url]["site_id"] == site.id]:
            day = rows[own[0]]["described_at"].date()
            other = dict.fromkeys(articles.FROM_PAGES) | {
                "url": f"https://{site.name}{OTHER_PATH}",
                "title": "Other pages, past the day's limit on new ones",
            }
            for url in own[allowances.take(connection, site.id, "articles", day, len(own)) :]:
                allowed[url] = rows[url] | other
    return allowed
