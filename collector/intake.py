"""From a valid beacon to an observation: its site, article and source, and nothing personal."""

from operator import attrgetter

from ..core import fates, mirrors, sources
from ..core.records import Observation
from . import pages, tally
from .beacons import Beacon
from .pages import Page
from .registry import Registry
from .request_head import Head

_MAX_PAGES = 10_000
# Long texts are mostly one of a kind, and would let strangers fill the memory.
_MAX_PAGE_CHARACTERS = 900

_said_of_page = attrgetter("url", "canonical", "title", "author", "section", "published_at")


class Intake:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._sites = registry.sites
        self._pages: dict[tuple, Page] = {}

    def observe(
        self, beacon: Beacon, head: Head, device: str, received_at: float
    ) -> tuple[tally.Outcome, Observation | None]:
        """There is no observation of what is dropped, such as a preview."""
        page = self._page(beacon, head.origin)
        site, description, given = page.site, page.description, beacon.referrer
        if page.outcome.name != fates.ACCEPTED:
            return page.outcome, None
        if site.excluded_networks and site.is_staff(head.address or head.peer):
            return tally.Outcome(site.id, fates.STAFF), None
        given = mirrors.original(given) if given and page.is_mirrored else given
        source, referrer = sources.trace(page.link, given, site)
        # A reload keeps its referrer, but is no second click on that page.
        if beacon.revisit is True and referrer and "/" in referrer:
            referrer = referrer.split("/")[2]
        reader = None if beacon.reader is None else str(beacon.reader).strip()
        return page.outcome, Observation(
            view=beacon.view,
            seq=beacon.seq,
            url=page.article,
            alias=page.alias,
            started_at=received_at - beacon.elapsed,
            seen_at=received_at,
            visible=beacon.visible,
            dwell=beacon.dwell,
            engaged=beacon.engaged,
            depth=beacon.depth,
            top=beacon.top,
            viewport=beacon.viewport,
            length=0 if page.is_broken else beacon.length,
            gated=bool(beacon.gated),
            device=device,
            source=source,
            referrer=referrer,
            dimensions=beacon.dimensions,
            reader=self._registry.hash_reader(reader) if reader else None,
            traits=beacon.traits or None,
            title=description.title,
            author=description.author,
            authors=description.authors or None,
            section=description.section,
            published_at=description.published_at,
        )

    def _page(self, beacon: Beacon, origin: str) -> Page:
        if self._sites is not self._registry.sites or len(self._pages) > _MAX_PAGES:
            self._sites, self._pages = self._registry.sites, {}
        said = (origin, hash(bytes(beacon.hints)), not beacon.length, *_said_of_page(beacon))
        page = self._pages.get(said)
        if page is None:
            page = pages.resolve(beacon, origin, self._sites)
            if sum(len(str(part)) for part in said) <= _MAX_PAGE_CHARACTERS:
                self._pages[said] = page
        return page
