"""An article's identity: one URL for all the ways in which people link to it."""

import fnmatch
import functools
import re
import unicodedata
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from . import private
from .errors import DwellError
from .sites import Site

MAX_GIVEN = 16_000
MAX_KEPT = 2_600  # what fits in a Postgres index
MAX_PARTS = 200
_LONGEST_FOREIGN_HOST = 64
# Views of a page that was not found are kept under its URL with this fragment, so that they stay
# apart from any story that was once there.
BROKEN = "#(broken)"

_CAMPAIGNS = ("utm_source", "mtm_source", "pk_source", "ref", "source")
_TRACKING = re.compile(
    r"(utm|mtm|pk|piwik|hsa|mc|at|ns|itm|oly|vero|gad|wt|ga|_branch|_hs|__hs)[_.].*|.*cl(k)?id"
    r"|_ga|_gl|_gac|_hsenc|_hsmi|__hs[a-z]+|_sp|_kx|__twitter_impression|__s|ck_subscriber_id"
    r"|[gw]braid|gclsrc|srsltid|igsh(id)?|mibextid|mkt_tok|epik|li_fat_id|s_cid|s_kwcid|ef_id"
    r"|cmp|cmpid|icid|ncid|ocid|smid|smtyp|xtor|guccounter|guce_referrer(_sig)?|amp|amp_.*|usqp"
    r"|ref|ref_src|ref_url|referr?er|source"
    # Newsletters, recommendation widgets, social apps, translators and bot checks.
    r"|(sc|vgo|dm|bsft|trk|mailing|sfmc|elq|ml|hubs|adgroup|fb_action|_x_tr|__cf|cf_chl)_.*"
    r"|tblci|dicbo|ob_?orig_?url|obclick|xmt|rdt_cid|sccid|_openstat|_ke|elqtrack(id)?|__readwise.*"
    r"|ito|intcmp|mbid|wtmc|sr_share|share_id|shared?_?(from|type|source)|taid|twclkid|dmcid"
    r"|isappinstalled|ysclid|mkt_cid|spm|_bhiiv|triedredirect|guce_.*|soc_(src|trk)|tsrc|yptr"
    r"|(is_?)?web_?view|(is|in|from)_?app|hide_?(header|nav|footer)|sfnsn|replytocom|amp;.*"
)
# These choose the page on some sites. With such a value, they only say how it is shown.
_PRESENTATION = re.compile(
    r"(app|platform|device|client|os|view|output|outputtype|display)"
    r"=(ios|android|iphone|ipad|app|mobile|desktop|webview|amp)|(app|print)=(1|true|yes|)|m=[01]"
    r"|share=(twitter|x|facebook|linkedin|reddit|pinterest|tumblr|telegram|email|jetpack-.*)"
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


class ForeignHostError(DwellError):
    def __init__(self, host: str, site: Site) -> None:
        remedy = f"add it with: dwellctl site add {site.name} --alias {host}"
        super().__init__(f"{host} is not a host of {site.name} ({remedy})")
        self.host = host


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


def within(site: Site, url: str | None) -> Link | None:
    """A URL under the site's own rules, if it is a valid one on any of its hosts."""
    try:
        link = parse(url) if url else None
    except DwellError:
        return None
    return _without_ignored(link, site) if link and link.host in site.hosts else None


def article_on(site: Site, url: str | None) -> str | None:
    link = within(site, url)
    return link.article if link else None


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
        raise ForeignHostError(link.host, site)
    return _without_ignored(link, site)


def _without_ignored(link: Link, site: Site) -> Link:
    if not (site.ignored_parameters and "?" in link.article):
        return link
    address, mark, fragment = link.article.partition("#")
    path, _, query = address.partition("?")
    ignored = _any_of(site.ignored_parameters).match
    kept = "&".join(pair for pair in query.split("&") if not ignored(unquote(pair.split("=")[0])))
    return link._replace(article=f"{path}{'?' if kept else ''}{kept}{mark}{fragment}")


@functools.lru_cache(maxsize=1_000)
def _any_of(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(_as_expression(name) for name in names), re.IGNORECASE)


def _as_expression(pattern: str) -> str:
    """The regular expression for a text in which only `*` is special."""
    return fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", pattern))


def is_home(article: str) -> bool:
    return article.split("/", 3)[3] == ""


def other_of(site: Site) -> str:
    """The article under which views count whose own is past the day's limit on new ones."""
    return f"https://{site.name}/(other)"


def is_excluded(article: str, paths: tuple[str, ...]) -> bool:
    """Whether an article's URL is one of these paths, or lies under one."""
    if not paths:
        return False
    path = "/" + article.removesuffix(BROKEN).split("/", 3)[3]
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
    return article_on(site, typed(given, site.name)), cms_id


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
    kept = sorted(
        (_composed(name), _composed(value)) for name, value in safe if _names_a_page(name, value)
    )
    query = urlencode(kept, quote_via=quote, safe="/:,", errors="surrogateescape")
    article = f"https://{host}{path}{'?' if query else ''}{query}"
    article += BROKEN * url.endswith(BROKEN)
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


def spelled_pattern(pattern: str) -> str:
    """A pattern of paths or of URLs, spelled as articles' URLs are. A folder's takes it all in."""
    if not (given := pattern.replace("\0", "").strip()):
        raise DwellError("The pattern is empty. Give one such as '/junk/*'")
    if not given.startswith(("/", "*")):
        host, slash, rest = re.sub(r"(?i)^(https?://)?(www\.)?", "", given).partition("/")
        given = (
            f"https://{host}{slash}{rest}" if re.search(r"\.\w|^localhost$", host) else f"/{given}"
        )
    given += "*" * bool(re.fullmatch(r"(https://[^/]+)?/[^/]+(/[^/]+)*/", given))
    return quote(_composed(given), safe="/?#%!$&'()*+,;=:@", errors="surrogateescape")


def _names_a_page(name: str, value: str) -> bool:
    pair = f"{name}={value}".lower()
    return not (_TRACKING.fullmatch(name.lower()) or _PRESENTATION.fullmatch(pair))


def _encoded(segment: str) -> str:
    text = _composed(unquote(segment, errors="surrogateescape"))
    return quote(text, safe="!$&'()*+,;=:@", errors="surrogateescape")


def _composed(text: str) -> str:
    """Some systems write an accent apart from its letter."""
    return unicodedata.normalize("NFC", text)
