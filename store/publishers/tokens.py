"""API tokens, sign-in links and browsers' sessions. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import (
    Connection,
    Row,
    any_,
    bindparam,
    delete,
    exists,
    false,
    func,
    insert,
    literal,
    select,
    update,
)

from ...core.errors import NotFoundError
from ...core.sites import Site
from ..tables import sites, tokens

LINK_LIFE = timedelta(days=7)
# It is printed by a server, so it may land in a log.
FIRST_LINK_LIFE = timedelta(hours=1)
SESSION_LIFE = timedelta(days=180)
_FIRST_LINK = "first sign-in"

_IS_SESSION = tokens.c.signed_in_at.is_not(None)
_IN_FORCE = tokens.c.link_until.is_(None) & (
    ~_IS_SESSION | (tokens.c.signed_in_at > func.now() - SESSION_LIFE)
)
_GRANT = select(*tokens.c["id", "site_ids", "writes"]).where(
    tokens.c.digest == bindparam("digest"), _IN_FORCE
)


@dataclass(frozen=True)
class Grant:
    id: int
    site_ids: Sequence[int] | None  # None for every site
    writes: bool

    @property
    def every_site(self) -> bool:
        return self.site_ids is None

    def covers(self, site: Site) -> bool:
        return self.site_ids is None or site.id in self.site_ids


def create(
    connection: Connection,
    *only: Site,
    writes: bool = False,
    name: str | None = None,
    link_life: timedelta | None = None,
) -> str:
    """A secret for those sites or, given none, for every site.

    With `link_life` it opens nothing, but `sign_in` takes it once in that time.
    """
    secret = _secret()
    row = {
        "digest": _digest(secret),
        "site_ids": sorted({site.id for site in only}) or None,
        "writes": writes,
        "name": name,
        "link_until": link_life and func.now() + link_life,
    }
    connection.execute(insert(tokens).values(row))
    return secret


def link(origin: str, secret: str) -> str:
    # Browsers never send a fragment, so the secret stays out of proxies' logs.
    return f"{origin}/sign-in#{secret}"


def first_link(connection: Connection) -> str | None:
    """A link's secret, in place of the last such one, while no browser is signed in."""
    if connection.scalar(select(exists().where(_IS_SESSION, _IN_FORCE))):
        return None
    connection.execute(
        delete(tokens).where(tokens.c.name == _FIRST_LINK, tokens.c.link_until.is_not(None))
    )
    return create(connection, name=_FIRST_LINK, link_life=FIRST_LINK_LIFE)


def sign_in(connection: Connection, secret: str) -> str | None:
    """A new session's secret, for a link or an API token. A session only reads."""
    session = _secret()
    exchange = update(tokens).where(
        tokens.c.digest == _digest(secret), tokens.c.link_until > func.now()
    )
    changes = {"digest": _digest(session), "link_until": None, "signed_in_at": func.now()}
    if connection.execute(exchange.values(changes)).rowcount:
        return session
    values = {
        "digest": literal(_digest(session)),
        "parent_id": tokens.c.id,
        "site_ids": tokens.c.site_ids,
        "name": tokens.c.name,
        "writes": false(),
        "signed_in_at": func.now(),
    }
    token = select(*values.values()).where(
        tokens.c.digest == _digest(secret), _IN_FORCE, ~_IS_SESSION
    )
    begun = insert(tokens).from_select(list(values), token).returning(tokens.c.id)
    return session if connection.scalar(begun) else None


def sign_out(connection: Connection, token: str) -> None:
    connection.execute(delete(tokens).where(tokens.c.digest == _digest(token), _IS_SESSION))


def check(connection: Connection, token: str) -> Grant | None:
    row = connection.execute(_GRANT, {"digest": _digest(token)}).first()
    return Grant(*row) if row else None


def ids(connection: Connection) -> set[int]:
    return set(connection.scalars(select(tokens.c.id).where(_IN_FORCE)))


def listing(connection: Connection) -> Sequence[Row]:
    columns = tokens.c["id", "name", "writes", "link_until", "signed_in_at", "created_at"]
    names = select(sites.c.name).where(sites.c.id == any_(tokens.c.site_ids)).order_by(sites.c.name)
    query = select(*columns, func.array(names.scalar_subquery()).label("sites"))
    return connection.execute(query.where(~_IS_SESSION | _IN_FORCE).order_by(tokens.c.id)).all()


def revoke(connection: Connection, token_id: int) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.id == token_id)).rowcount:
        raise NotFoundError(f"There is no token {token_id}. See: dwellctl token list")


def _secret() -> str:
    return "dwell_" + secrets.token_urlsafe(32)


def _digest(token: str) -> bytes:
    # A token is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).digest()
