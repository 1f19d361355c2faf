"""API tokens. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Row, delete, insert, select

from .errors import NotFoundError
from .sites import Site
from .tables import sites, tokens


@dataclass(frozen=True)
class Grant:
    site_id: int | None  # None for every site
    writes: bool

    def covers(self, site: Site) -> bool:
        return self.site_id in (None, site.id)


def create(connection: Connection, site: Site | None, *, writes: bool = False) -> str:
    token = "dwell_" + secrets.token_urlsafe(32)
    site_id = site.id if site else None
    connection.execute(insert(tokens).values(digest=_digest(token), site_id=site_id, writes=writes))
    return token


def check(connection: Connection, token: str) -> Grant | None:
    query = select(tokens.c.site_id, tokens.c.writes).where(tokens.c.digest == _digest(token))
    row = connection.execute(query).first()
    return Grant(*row) if row else None


def listing(connection: Connection) -> Sequence[Row]:
    query = select(*tokens.c["id", "writes", "created_at"], sites.c.name.label("site"))
    return connection.execute(query.outerjoin(sites).order_by(tokens.c.id)).all()


def revoke(connection: Connection, token_id: int) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.id == token_id)).rowcount:
        raise NotFoundError(f"There is no token {token_id}. See: dwellctl token list")


def _digest(token: str) -> bytes:
    # A token is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode()).digest()
