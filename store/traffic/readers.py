"""Reader ids are kept only as a hash under the installation's key."""

import hashlib
from collections.abc import Callable

from sqlalchemy import Connection, select

from ..tables import installation

# From a reader's id to 32 hexadecimal digits.
Hasher = Callable[[str], str]


def key(connection: Connection) -> bytes:
    return connection.execute(select(installation.c.reader_key)).scalar_one()


def hasher(key: bytes) -> Hasher:
    return lambda reader: hashlib.blake2b(reader.encode(), key=key, digest_size=16).hexdigest()
