"""From a valid beacon to an observation: its site, article and source, and nothing personal."""

from ..store import sites
from ..store.errors import DwellError
from . import sources, tally, texts, urls
from .beacons import Beacon, RefusedError
from .records import Observation
from .registry import Registry


class ForeignError(RefusedError):
    """Refused by the sites as last loaded, which may be out of date."""

    def __init__(self, reason: str) -> None:
        super().__init__(403, reason)


def observe(
    beacon: Beacon, registry: Registry, origin: str | None, device: str, received_at: float
) -> Observation | str:
    """Or the reason for which the beacon is no view."""
    try:
        link = urls.parse(beacon.url)
    except DwellError as error:
        raise RefusedError(400, str(error)) from None
    site = registry.sites.get(link.host)
    if site is None:
        raise ForeignError(sites.unknown_host(link.host))
    if origin and origin != "null" and urls.host_or_none(origin) not in site.hosts:
        raise ForeignError(f"The request's Origin is not a host of {site.name}.")
    if link.preview:
        return tally.PREVIEW
    article = urls.article_on(site.hosts, beacon.canonical) or link.article
    if site.excluded_paths and any(
        urls.is_excluded(u, site.excluded_paths) for u in (link.article, article)
    ):
        return tally.EXCLUDED
    source, referrer = sources.trace(link, beacon.referrer, site.hosts, site.excluded_paths)
    reader = None if beacon.reader is None else str(beacon.reader).strip()
    return Observation(
        view=beacon.view,
        seq=beacon.seq,
        url=article,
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
        reader=registry.hash_reader(reader) if reader else None,
        traits=beacon.traits or None,
        title=texts.tidy(beacon.title, texts.TITLE),
        author=texts.tidy(beacon.author, texts.BYLINE),
        section=texts.tidy(beacon.section, texts.BYLINE),
        published_at=texts.moment(beacon.published_at, site.timezone),
    )
