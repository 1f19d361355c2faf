"""Where a view came from."""

import functools
import re

from . import texts, urls
from .sites import Site
from .urls import Link

_SEARCH = re.compile(
    r"(google|bing|yahoo|yandex|duckduckgo|baidu|ecosia|qwant|startpage|kagi|sogou|naver|daum|so"
    r"|ask|aol|ya)\.(com?\.)?[a-z]+|(m\.)?(baidu|sogou)\.com|(cn|www\d)\.bing\.com"
    r"|([a-z]+\.)?search\.(yahoo|brave|naver|daum|seznam|aol)\..+|(html|lite)\.duckduckgo\.com"
    r"|com\.google\.android\.googlequicksearchbox"
)
_SOCIAL = re.compile(
    r"(.+\.)?((facebook|instagram|messenger|whatsapp|twitter|x|linkedin|reddit|youtube|tiktok"
    r"|snapchat|tumblr|quora|discord|vk|weibo|nextdoor)\.com|pinterest\.(com?\.)?[a-z]+"
    r"|threads\.(net|com)|t\.co|t\.me|lnkd\.in|bsky\.app|telegram\.org|line\.me|ok\.ru"
    r"|mastodon\.[a-z]+|news\.ycombinator\.com|weixin\.qq\.com)"
    r"|com\.(facebook|instagram|twitter|linkedin|reddit|pinterest|whatsapp)(\..+)?|org\.telegram\..+"
)
# Apps often withhold the referrer, but their click ids give them away.
_BY_CLICK_ID = {
    "gclid": "search",
    "msclkid": "search",
    "yclid": "search",
    "fbclid": "social",
    "ttclid": "social",
    "twclid": "social",
}


def trace(link: Link, referrer: str | None, site: Site) -> tuple[str, str | None]:
    """A view's source, and all that is kept of its referrer: a host, or the site's own article.

    The source is the campaign's if the link has one, or search, social, internal, direct or other.
    """
    host = urls.host_or_none(referrer) if referrer else None
    if host in site.hosts:
        article = urls.article_on(site, referrer)
        kind = "internal"
        kept = article if article and not urls.is_excluded(article, site.excluded_paths) else host
    elif host:
        kind, kept = kind_of(host), host
    else:
        known = (_BY_CLICK_ID[name] for name in link.click_ids if name in _BY_CLICK_ID)
        kind, kept = min(known, default="direct"), None
    return texts.label(link.campaign) or kind, kept


@functools.lru_cache(maxsize=5_000)
def kind_of(host: str) -> str:
    if _SEARCH.fullmatch(host):
        return "search"
    return "social" if _SOCIAL.fullmatch(host) else "other"
