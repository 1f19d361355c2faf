"""Places that show a site's own pages under another address: translators, caches and apps.

A scraper's copy or a staging server has the same canonical link, so the link alone is not enough.
"""

import re

_TRANSLATOR = re.compile(
    r"https?://([\w-]+\.translate\.goog|translate\.googleusercontent\.com|papago\.naver\.net"
    r"|(www\.)?translatetheweb\.com|translated\.turbopages\.org)(/|$)"
)
_CACHE = re.compile(
    r"https://([\w-]+\.(cdn\.ampproject\.org|bing-amp\.com)|webcache\.googleusercontent\.com)(/|$)"
)
_APP = re.compile(
    r"(capacitor|ionic|app|tauri)://"
    r"|https://(localhost|appassets\.androidplatform\.net|tauri\.localhost)(/|$)"
)
_IN_HOST = re.compile(r"https://([\w-]+)\.translate\.goog(/.*)?", re.DOTALL)
_IN_PATH = re.compile(r"https://[\w-]+\.(?:cdn\.ampproject\.org|bing-amp\.com)/[cv]/(?:s/)?(.+)")


def is_mirror(url: str) -> bool:
    return any(kind.match(url) for kind in (_TRANSLATOR, _CACHE, _APP))


def is_translator(url: str) -> bool:
    return bool(_TRANSLATOR.match(url))


def original(url: str) -> str:
    """The URL that a mirror's address spells out, or else the same one."""
    if found := _IN_HOST.fullmatch(url):
        # Each dot has become a hyphen, and each hyphen two.
        host = "-".join(part.replace("-", ".") for part in found[1].split("--"))
        return f"https://{host}{found[2] or ''}"
    found = _IN_PATH.fullmatch(url)
    return f"https://{found[1]}" if found else url
