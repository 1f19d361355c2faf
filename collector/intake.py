"""From a valid beacon to an observation: its site, article and source, and nothing personal."""

from datetime import datetime
from operator import attrgetter

import msgspec

from ..core import fates, private, sources, texts, urls
from ..core.errors import DwellError
from ..core.records import Observation
from ..core.sites import Site
from ..store.publishers import sites
from . import tally
from .beacons import Beacon, RefusedError
from .registry import Registry

_MAX_PAGES = 10_000
# Long texts are mostly one of a kind, and would let strangers fill the memory.
_MAX_PAGE_CHARACTERS = 800

_said_of_page = attrgetter("url", "canonical", "title", "author", "section", "published_at")


class ForeignError(RefusedError):
    """Refused by the sites as last loaded, which may be out of date."""

    def __init__(self, reason: str) -> None:
        super().__init__(403, reason)


class _Page(msgspec.Struct, gc=False):
    """What is the same in every beacon of one page."""

    site: Site
    link: urls.Link
    article: str
    outcome: tally.Outcome
    title: str | None
    author: str | None
    section: str | None
    published_at: datetime | None


class Intake:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._sites = registry.sites
        self._pages: dict[tuple, _Page] = {}

    def observe(
        self, beacon: Beacon, origin: str, device: str, received_at: float
    ) -> tuple[tally.Outcome, Observation | None]:
        """There is no observation of a preview, or of an excluded path."""
        page = self._page(beacon, origin)
        if page.outcome.name != fates.ACCEPTED:
            return page.outcome, None
        site = page.site
        source, referrer = sources.trace(
            page.link, beacon.referrer, site.hosts, site.excluded_paths
        )
        reader = None if beacon.reader is None else str(beacon.reader).strip()
        return page.outcome, Observation(
            view=beacon.view,
            seq=beacon.seq,
            url=page.article,
            started_at=received_at - beacon.elapsed,
            seen_at=received_at,
            visible=beacon.visible,
            dwell=beacon.dwell,
            engaged=beacon.engaged,
            depth=beacon.depth,
            top=beacon.top,
            viewport=beacon.viewport,
            length=beacon.length,
            gated=bool(beacon.gated),
            device=device,
            source=source,
            referrer=referrer,
            dimensions=beacon.dimensions,
            reader=self._registry.hash_reader(reader) if reader else None,
            traits=beacon.traits or None,
            title=page.title,
            author=page.author,
            section=page.section,
            published_at=page.published_at,
        )

    def _page(self, beacon: Beacon, origin: str) -> _Page:
        if self._sites is not self._registry.sites or len(self._pages) > _MAX_PAGES:
            self._sites, self._pages = self._registry.sites, {}
        said = (origin, *_said_of_page(beacon))
        page = self._pages.get(said)
        if page is None:
            page = _resolve(beacon, origin, self._sites)
            if sum(len(text) for text in said if text) <= _MAX_PAGE_CHARACTERS:
                self._pages[said] = page
        return page


def _resolve(beacon: Beacon, origin: str, known_sites: dict[str, Site]) -> _Page:
    try:
        link = urls.parse(beacon.url)
    except DwellError as error:
        # The reason is kept for the status page, so it must not quote the URL.
        reason = str(error).replace(repr(beacon.url.strip()[:100]), "The beacon's url")
        raise RefusedError(400, reason) from None
    site = known_sites.get(link.host)
    if site is None:
        raise ForeignError(sites.unknown_host(link.host))
    if origin and origin != "null" and urls.host_or_none(origin) not in site.hosts:
        raise ForeignError(f"The request's Origin is not a host of {site.name}.")
    article = urls.article_on(site.hosts, beacon.canonical) or link.article
    excluded = any(urls.is_excluded(url, site.excluded_paths) for url in (link.article, article))
    outcome = fates.PREVIEW if link.preview else fates.EXCLUDED if excluded else fates.ACCEPTED
    return _Page(
        site,
        link,
        article,
        tally.Outcome(site.id, outcome),
        title=_description(beacon.title, texts.TITLE, link),
        author=_description(beacon.author, texts.BYLINE, link),
        section=_description(beacon.section, texts.BYLINE, link),
        published_at=texts.moment(beacon.published_at, site.timezone),
    )


def _description(text: str | None, limit: int, link: urls.Link) -> str | None:
    # Past the limit too, which could cut an address in two.
    given = texts.tidy(text, 2 * limit) or ""
    # Such a text is about one reader's visit, and not about the page that others see.
    if private.MARK in link.article or (link.personal and private.has_address(given)):
        return None
    return texts.tidy(private.without_addresses(given), limit)
