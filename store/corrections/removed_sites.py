"""Removing a site with all its data. Without its hosts it is gone, and the rest can follow."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection, Engine, delete, func, select, update

from ...core.sites import Site
from ..tables import feeds, hosts, metadata, set_aside, sites, tokens
from . import epochs, removals


def begin(connection: Connection, site: Site) -> None:
    epochs.advance(connection)
    removals.add(connection, removals.digests(site.hosts))
    for table in hosts, feeds:
        connection.execute(delete(table).filter_by(site_id=site.id))
    # Its name is free at once. No host has a space in it.
    connection.execute(update(sites).filter_by(id=site.id).values(name=f"removed {site.id}"))
    without = func.array_remove(tokens.c.site_ids, site.id)
    connection.execute(update(tokens).values(site_ids=without))
    connection.execute(delete(tokens).where(func.cardinality(tokens.c.site_ids) == 0))


def drop_set_aside(connection: Connection, site: Site) -> None:
    """The records that name no other site. By their bytes, since they may not decode."""
    own = {host.encode() for host in site.hosts}
    for entry in connection.execute(select(*set_aside.c["id", "record"])).all():
        named = set(re.findall(rb'"url":"https://([^/"]+)', entry.record))
        if named and named <= own:
            connection.execute(delete(set_aside).filter_by(id=entry.id))


def waiting(connection: Connection) -> Sequence[int]:
    return connection.scalars(select(sites.c.id).except_(select(hosts.c.site_id))).all()


def finish(engine: Engine) -> None:
    """No beacon waits for this, since nothing writes to a site that has no host."""
    with engine.connect() as connection:
        ids = waiting(connection)
    for table in reversed(metadata.sorted_tables):
        key = table.c.id if table is sites else table.c.get("site_id")
        if ids and key is not None:
            with engine.begin() as connection:
                connection.execute(delete(table).where(key.in_(ids)))
