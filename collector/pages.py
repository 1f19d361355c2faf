"""What is the same in every beacon of one page: its site, its article and its description."""

import msgspec

from ..core import bylines, descriptions, fates, mirrors, private, stories, texts, urls
from ..core.descriptions import Description, Hints, Telling
from ..core.errors import DwellError
from ..core.sites import Site
from ..store.publishers import sites
from . import tally
from .beacons import Beacon, RefusedError

_MAX_HINT_BYTES = 16_000
_SHORT_BYLINE = 80  # a longer one takes too long to part a second time
_UNDESCRIBED = Description(None, None, (), None, None)


class ForeignError(RefusedError):
    """Refused by the sites as last loaded, which may be out of date."""

    def __init__(self, reason: str) -> None:
        super().__init__(403, reason)


class Page(msgspec.Struct, gc=False):
    site: Site
    link: urls.Link
    outcome: tally.Outcome
    article: str
    alias: str | None
    is_broken: bool
    is_mirrored: bool
    description: Description  # whose authors are left out where a short byline gives them


def resolve(beacon: Beacon, origin: str, known_sites: dict[str, Site]) -> Page:
    site, link, is_mirrored = _locate(beacon, origin, known_sites)
    told = descriptions.with_markup(
        Telling(
            beacon.title, beacon.author, beacon.section, beacon.published_at, _hints(beacon.hints)
        )
    )
    hints = told.hints
    if descriptions.is_not_found(told.title, hints):
        article = link.article.removesuffix(urls.BROKEN) + urls.BROKEN
    else:
        article = stories.shown(
            link.article,
            urls.article_on(site, beacon.canonical and mirrors.original(beacon.canonical)),
            urls.article_on(site, hints.prev and mirrors.original(hints.prev)),
            is_story=bool(hints.article or told.published_at or beacon.length),
        )
    is_broken = article.endswith(urls.BROKEN)  # which a beacon may also spell out itself
    is_own = not (is_broken or (is_mirrored and mirrors.is_translator(beacon.url)))
    return Page(
        site,
        link,
        tally.Outcome(site.id, _fate(site, link, article, hints)),
        article,
        alias=None if is_broken else stories.alias(link.article, article),
        is_broken=is_broken,
        is_mirrored=is_mirrored,
        description=_describe(told, site, link) if is_own else _UNDESCRIBED,
    )


def _locate(beacon: Beacon, origin: str, known: dict[str, Site]) -> tuple[Site, urls.Link, bool]:
    """The site, the page's URL on it, and whether a mirror showed it."""

    def is_on_a_site(url: str) -> bool:
        return url.startswith("http") and urls.host_or_none(url) in known

    url = beacon.url
    is_mirrored = mirrors.is_mirror(url) and not is_on_a_site(url)
    if is_mirrored:
        url = next(filter(is_on_a_site, map(mirrors.original, [url, beacon.canonical or ""])), url)
    try:
        link = urls.parse(url)
    except DwellError as error:
        # The reason is kept for the status page, so it must not quote the URL.
        reason = str(error).replace(repr(url.strip()[:100]), "The beacon's url")
        raise RefusedError(400, reason) from None
    site = known.get(link.host)
    if site is None:
        raise ForeignError(sites.unknown_host(link.host))
    is_own = origin in ("", "null") or urls.host_or_none(origin) in site.hosts
    if not (is_own or (is_mirrored and mirrors.is_mirror(origin))):
        raise ForeignError(f"The request's Origin is not a host of {site.name}.")
    return site, urls.within(site, url) or link, is_mirrored


def _hints(raw: msgspec.Raw) -> Hints:
    try:
        return msgspec.json.decode(raw, type=Hints) if 0 < len(raw) < _MAX_HINT_BYTES else Hints()
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Hints()


def _fate(site: Site, link: urls.Link, article: str, hints: Hints) -> str:
    if link.preview:
        return fates.PREVIEW
    if any(urls.is_excluded(url, site.excluded_paths) for url in (link.article, article)):
        return fates.EXCLUDED
    if hints.framed_by and urls.host_or_none(hints.framed_by) in site.hosts:
        return fates.FRAMED
    return fates.ACCEPTED


def _describe(told: Telling, site: Site, link: urls.Link) -> Description:
    def kept(text: str | None, limit: int) -> str | None:
        # Past the limit too, which could cut an address in two.
        given = texts.tidy(text, 2 * limit) or ""
        # Such a text is about one reader's visit, and not about the page that others see.
        if private.MARK in link.article or (link.personal and private.has_address(given)):
            return None
        return texts.tidy(private.without_addresses(given), limit)

    chosen = descriptions.choose(**told._asdict(), host=link.host, zone=site.timezone)
    author = kept(chosen.author, texts.BYLINE)
    named = (kept(name, texts.BYLINE) for name in chosen.authors[: texts.AUTHORS])
    authors = [name for name in named if name and author]
    is_implied = len(author or "") < _SHORT_BYLINE and authors == bylines.names(author)
    return Description(
        kept(chosen.title, texts.TITLE),
        author,
        () if is_implied else tuple(authors),
        kept(chosen.section, texts.BYLINE),
        chosen.published_at,
    )
