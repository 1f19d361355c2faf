"""An article's identity: one URL for all the ways in which people link to it."""

import fnmatch
import functools
import re
from collections.abc import Set
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode, urlsplit

from . import private
from .errors import DwellError
from .sites import Site

MAX_GIVEN = 16_000
MAX_KEPT = 2_600  # what fits in a Postgres index
MAX_PARTS = 200
_LONGEST_FOREIGN_HOST = 64

_CAMPAIGNS = ("utm_source", "mtm_source", "pk_source", "ref", "source")
_TRACKING = re.compile(
    r"(utm|mtm|pk|piwik|hsa|mc|at|ns|itm|oly|vero|gad|wt|ga|_branch|_hs|__hs)[_.].*|.*cl(k)?id"
    r"|_ga|_gl|_gac|_hsenc|_hsmi|__hs[a-z]+|_sp|_kx|__twitter_impression|__s|ck_subscriber_id"
    r"|[gw]braid|gclsrc|srsltid|igsh(id)?|mibextid|mkt_tok|epik|li_fat_id|s_cid|s_kwcid|ef_id"
    r"|cmp|cmpid|icid|ncid|ocid|smid|smtyp|xtor|guccounter|guce_referrer(_sig)?|amp|amp_.*|usqp"
    r"|ref|ref_src|ref_url|referr?er|source"
)
_PREVIEW_NAME = re.compile(r"(.*[-_])?preview([-_].*)?|customize_changeset_uuid")
_PREVIEW_PATH = re.compile(r"/wp-admin/|/node/preview/|/p/[0-9a-f]{8}(-[0-9a-f]+){4}$")
_HOST = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,252}|\[[0-9a-f:.]+\]")


class Link(NamedTuple):
    host: str
    article: str  # always https://, so that it can be shown and followed
    campaign: str | None
    click_ids: frozenset[str]
    preview: bool
    personal: bool  # its path held something private, or its query an address


def host_of(address: str) -> str:
    """The host of a URL or of `host:port`, in lower-case ASCII, without `www.`."""
    try:
        name = urlsplit(address if "://" in address else "//" + address.strip()).hostname or ""
        # Encoding takes the square of the length, and no real name in another script is so long.
        name = name if name.isascii() or len(name) <= _LONGEST_FOREIGN_HOST else ""
        name = f"[{name}]" if ":" in name else name.rstrip(".").encode("idna").decode()
    except ValueError:
        name = ""
    if not _HOST.fullmatch(name):
        raise DwellError(f"{address[:100]!r} has no valid host. Give one such as news.example")
    return name.removeprefix("www.")


def host_or_none(url: str) -> str | None:
    return _host_of_origin("/".join(url[:300].split("/", 3)[:3]))


@functools.lru_cache(maxsize=5_000)
def _host_of_origin(origin: str) -> str | None:
    try:
        return host_of(origin)
    except DwellError:
        return None


def article_on(hosts: Set[str], url: str | None) -> str | None:
    """The article that a URL names, if it is a valid one on any of these hosts."""
    try:
        link = parse(url) if url else None
    except DwellError:
        return None
    return link.article if link and link.host in hosts else None


def parse(url: str) -> Link:
    if len(url) > MAX_GIVEN:
        raise DwellError(f"The URL is over {MAX_GIVEN:,} characters long.")
    # Long URLs are mostly one of a kind, and would let strangers fill the cache.
    return _parse_cached(url) if len(url) < 500 else _parse(url)


def typed(url: str, host: str) -> str:
    """A whole URL from what people type, who leave out the scheme, or the host as well."""
    url = url.strip()
    if "://" in url.partition("?")[0]:
        return url
    return f"https://{host}{url}" if re.match("/(?!/)", url) else "https://" + url.lstrip("/")


def on_site(given: str, site: Site) -> Link:
    """A URL as typed, which must be on the site."""
    link = parse(typed(given, site.name))
    if link.host not in site.hosts:
        raise DwellError(
            f"{link.host} is not a host of {site.name} "
            f"(add it with: dwellctl site add {site.name} --alias {link.host})"
        )
    return link


def is_excluded(article: str, paths: tuple[str, ...]) -> bool:
    """Whether an article's URL is one of these paths, or lies under one."""
    if not paths:
        return False
    path = "/" + article.split("/", 3)[3]
    return bool(_excluded(paths).match(re.sub("//+", "/", path)))


@functools.lru_cache(maxsize=1_000)
def _excluded(paths: tuple[str, ...]) -> re.Pattern[str]:
    # Each pattern takes in what lies under it. fnmatch's translation cannot backtrack for long.
    spelled = ("/".join(map(_encoded, path.rstrip("/").split("/"))) for path in paths)
    patterns = (path + end for path in spelled for end in ("", "[/?]*"))
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


def either_name(given: str, site: Site) -> tuple[str | None, str]:
    """What someone's way of naming an article could mean: a URL on the site, or a CMS id."""
    cms_id = given.encode(errors="replace").decode().replace("\0", "")
    return article_on(site.hosts, typed(given, site.name)), cms_id


def origin_of(address: str) -> str:
    """Scheme, host and port as given. With no scheme it is HTTPS, except on this machine."""
    local = re.fullmatch(r"localhost|127(\.\d+){3}|\[::1\]", host_of(address))
    parts = urlsplit(
        address if "://" in address else f"{'http' if local else 'https'}://{address.strip()}"
    )
    if parts.scheme not in ("http", "https") or not re.fullmatch(
        r"[^@]*?(:\d{1,5})?", parts.netloc
    ):
        raise DwellError(
            f"{address[:100]!r} is no origin. Give one such as https://www.news.example"
        )
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _parse(url: str) -> Link:
    url = url.replace("\0", "").strip()
    if not url.lower().startswith(("http://", "https://")):
        raise DwellError(f"{url[:100]!r} is not a URL that starts with http:// or https://")
    if url.count("/") + url.count("&") > MAX_PARTS:
        raise DwellError(f"The URL has over {MAX_PARTS} parameters and parts of its path.")
    host = host_of(url)
    parts = urlsplit(url)
    path = re.sub(r"(?i);jsessionid=[^/]*", "", parts.path).rstrip("/")
    segments, in_account = private.path([_encoded(segment) for segment in path.split("/")])
    path = "/".join(segments) or "/"
    # surrogateescape keeps bytes that are not UTF-8 distinct.
    given = parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
    safe = private.query(given, in_account=in_account)
    kept = sorted(pair for pair in safe if not _TRACKING.fullmatch(pair[0].lower()))
    query = urlencode(kept, quote_via=quote, safe="/:,", errors="surrogateescape")
    article = f"https://{host}{path}{'?' if query else ''}{query}"
    if len(article) > MAX_KEPT:
        raise DwellError(
            f"The URL is over {MAX_KEPT:,} bytes long without its tracking parameters."
        )
    values = {name.lower(): value for name, value in safe}
    return Link(
        host=host,
        article=article,
        campaign=next((values[name] for name in _CAMPAIGNS if values.get(name)), None),
        click_ids=frozenset(name for name in values if name.endswith(("clid", "clkid"))),
        personal=private.MARK in segments or private.has_address(parts.query),
        preview=bool(_PREVIEW_PATH.match(path))
        or any(_PREVIEW_NAME.fullmatch(n.lower()) and v not in ("false", "0") for n, v in given),
    )


_parse_cached = functools.lru_cache(maxsize=20_000)(_parse)


def _encoded(segment: str) -> str:
    return quote(unquote_to_bytes(segment.encode(errors="surrogateescape")), safe="!$&'()*+,;=:@")
