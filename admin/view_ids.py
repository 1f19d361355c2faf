"""Ids for imported rows that have none, so that importing a file twice changes nothing.

They are a stored format: any change to how they are made would have old files import twice.
"""

import functools
import hashlib
import re
from collections import Counter
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode, urlsplit

import msgspec
import numpy as np

from ..store.postgres.batches import Columns

_CONTENT = (
    *("name_in_id", "started_at", "dwell", "engaged", "depth", "top", "viewport", "length"),
    *("device", "source_in_id", "gated", "reader", "traits"),
)
# The rules for articles' URLs move on. These, by which a URL enters an id, never do.
_LEFT_OUT = re.compile(
    r"(utm|mtm|pk|piwik|hsa|mc|at|ns|itm|oly|vero|gad|wt|ga|_branch|_hs|__hs)[_.].*|.*cl(k)?id"
    r"|_ga|_gl|_gac|_hsenc|_hsmi|__hs[a-z]+|_sp|_kx|__twitter_impression|__s|ck_subscriber_id"
    r"|[gw]braid|gclsrc|srsltid|igsh(id)?|mibextid|mkt_tok|epik|li_fat_id|s_cid|s_kwcid|ef_id"
    r"|cmp|cmpid|icid|ncid|ocid|smid|smtyp|xtor|guccounter|guce_referrer(_sig)?|amp|amp_.*|usqp"
    r"|ref|ref_src|ref_url|referr?er|source"
    r"|.*(token|secret|passw(or)?d|e-?mail|session_?id|sessid|signature|nonce|credential|api_?key)"
    r"|pwd|pass|auth|authorization|jwt|otp|sig|phone|mail|ip|unlocked_article_code"
)
_LEFT_OUT_IF_LONG = re.compile(r"code|key|sid|state|session|hash|ticket|gift")
_PRIVATE = re.compile(r"[^@\s/]@[\w-]+\.[\w.-]*[a-z]|^eyJ[\w-]+\.|^\d+\.\d+\.\d+\.\d+$", re.I)


@functools.lru_cache(maxsize=20_000)
def spelled(url: str, host: str) -> str:
    """A valid URL as it enters an id. It is only ever hashed."""
    parts = urlsplit(url)
    segments = re.sub(r"(?i);jsessionid=[^/]*", "", parts.path).rstrip("/").split("/")
    raw = (unquote_to_bytes(segment.encode(errors="surrogateescape")) for segment in segments)
    path = "/".join(quote(segment, safe="!$&'()*+,;=:@") for segment in raw) or "/"
    kept = sorted(
        (name, value)
        for name, value in parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
        if not (
            _LEFT_OUT.fullmatch(name.lower()) or _PRIVATE.search(name) or _PRIVATE.search(value)
        )
        and not (len(value) >= 20 and _LEFT_OUT_IF_LONG.fullmatch(name.lower()))
    )
    query = urlencode(kept, quote_via=quote, safe="/:,", errors="surrogateescape")
    return f"https://{host}{path}{'?' if query else ''}{query}"


def digests(batch: Columns, site_name: str) -> np.ndarray:
    encode, prefix = msgspec.msgpack.Encoder(order="sorted").encode, site_name.encode()
    each = (
        hashlib.blake2b(prefix + encode(row), digest_size=8).digest()
        for row in zip(*(batch[name] for name in _CONTENT), strict=True)
    )
    return np.frombuffer(b"".join(each), dtype="<u8")


def of(batch: Columns, its_digests: np.ndarray) -> list[str]:
    """`repeat` in the batch counts the identical rows before each in its file."""
    rows = zip(
        batch["view"], batch["started_at"], its_digests.tolist(), batch["repeat"], strict=True
    )
    # A UUID of version 8 that starts with the time, which keeps the index compact.
    return [
        given or f"{int(start * 1000):012x}80008{(digest + repeat) % 2**60:015x}"
        for given, start, digest, repeat in rows
    ]


class Repeats:
    """Identical rows in one file are distinct views, told apart by their order."""

    def __init__(self, all_digests: list[np.ndarray]) -> None:
        everything = np.concatenate([np.empty(0, "<u8"), *all_digests])
        everything.sort()
        self._repeated = np.unique(everything[1:][everything[1:] == everything[:-1]])
        self._seen: Counter[int] = Counter()

    def of_next(self, its_digests: np.ndarray) -> list[int]:
        repeats = [0] * len(its_digests)
        for row in np.flatnonzero(np.isin(its_digests, self._repeated)).tolist():
            repeats[row] = self._seen[int(its_digests[row])]
            self._seen[int(its_digests[row])] += 1
        return repeats
