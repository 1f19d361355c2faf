"""API tokens, sign-in links and browsers' sessions. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, Row, bindparam, delete, exists, func, insert, select, update

from .errors import NotFoundError
from .sites import Site
from .tables import sites, tokens

LINK_LIFE = timedelta(days=7)
# It is printed by a server, so it may land in a log.
FIRST_LINK_LIFE = timedelta(hours=1)
_FIRST_LINK = "first sign-in"

_GRANT = select(*tokens.c["id", "site_id", "writes"]).where(
    tokens.c.digest == bindparam("digest"), tokens.c.link_until.is_(None)
)


@dataclass(frozen=True)
class Grant:
    id: int
    site_id: int | None  # None for every site
    writes: bool

    def covers(self, site: Site) -> bool:
        return self.site_id in (None, site.id)


def create(
    connection: Connection,
    site: Site | None,
    *,
    writes: bool = False,
    name: str | None = None,
    link_life: timedelta | None = None,
) -> str:
    """With `link_life`, the secret opens nothing, but `sign_in` takes it once in that time."""
    secret = _secret()
    row = {
        "digest": _digest(secret),
        "site_id": site.id if site else None,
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
    """A link's secret, in place of the last such one, until a link has been used."""
    if connection.scalar(select(exists().where(tokens.c.signed_in_at.is_not(None)))):
        return None
    connection.execute(
        delete(tokens).where(tokens.c.name == _FIRST_LINK, tokens.c.link_until.is_not(None))
    )
    return create(connection, None, name=_FIRST_LINK, link_life=FIRST_LINK_LIFE)


def sign_in(connection: Connection, secret: str) -> str | None:
    """The token for a browser to keep: a new one for a link, or else the valid token given."""
    session = _secret()
    exchange = update(tokens).where(
        tokens.c.digest == _digest(secret), tokens.c.link_until > func.now()
    )
    changes = {"digest": _digest(session), "link_until": None, "signed_in_at": func.now()}
    if connection.execute(exchange.values(changes)).rowcount:
        return session
    return secret if check(connection, secret) else None


def sign_out(connection: Connection, token: str) -> None:
    """End a session that a link began. An API token stays, since programs may be using it."""
    connection.execute(
        delete(tokens).where(tokens.c.digest == _digest(token), tokens.c.signed_in_at.is_not(None))
    )


def check(connection: Connection, token: str) -> Grant | None:
    row = connection.execute(_GRANT, {"digest": _digest(token)}).first()
    return Grant(*row) if row else None


def ids(connection: Connection) -> set[int]:
    return set(connection.scalars(select(tokens.c.id)))


def listing(connection: Connection) -> Sequence[Row]:
    columns = tokens.c["id", "name", "writes", "link_until", "signed_in_at", "created_at"]
    query = select(*columns, sites.c.name.label("site"))
    return connection.execute(query.outerjoin(sites).order_by(tokens.c.id)).all()


def revoke(connection: Connection, token_id: int) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.id == token_id)).rowcount:
        raise NotFoundError(f"There is no token {token_id}. See: dwellctl token list")


def _secret() -> str:
    return "dwell_" + secrets.token_urlsafe(32)


def _digest(token: str) -> bytes:
    # A token is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).digest()
