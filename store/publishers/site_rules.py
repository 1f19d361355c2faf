"""What a site leaves out: paths, networks and parameters. Each list is added to, or taken from."""

import ipaddress
import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, update

from ...core.errors import DwellError
from ...core.sites import Network, Site
from ..tables import sites

Given = Sequence[str]


def exclude_paths(connection: Connection, site: Site, paths: Given, undone: Given) -> None:
    for path in paths:
        if not path.startswith("/") or "?" in path or not path.strip("/*"):
            raise DwellError(
                f"{path!r} is no path to exclude. Give one such as /account or /*/print"
            )
    _change(connection, site, "excluded_paths", paths, undone)


def exclude_networks(connection: Connection, site: Site, networks: Given, undone: Given) -> None:
    lists = ([*map(_network, each)] for each in (networks, undone))
    _change(connection, site, "excluded_networks", *lists)


def ignore_parameters(connection: Connection, site: Site, names: Given, undone: Given) -> None:
    for name in names:
        if not re.fullmatch(r"[^\s=&?#]{1,100}", name):
            raise DwellError(f"{name!r} is no parameter's name. Give one such as variant or 'ab_*'")
    lists = ([name.lower() for name in each] for each in (names, undone))
    _change(connection, site, "ignored_parameters", *lists)


def _network(given: str) -> Network:
    try:
        network = ipaddress.ip_network(given.strip(), strict=False)
    except ValueError:
        network = None
    if not (network and network.prefixlen):
        raise DwellError(f"{given!r} is no network to exclude. Give one such as 192.0.2.0/24")
    return network


def _change(
    connection: Connection, site: Site, name: str, added: Sequence[Any], undone: Sequence[Any]
) -> None:
    held = getattr(site, name)
    if unknown := [entry for entry in undone if entry not in held]:
        listed = " ".join(map(str, held)) or "none"
        raise DwellError(f"{unknown[0]} is not among the {name.replace('_', ' ')}: {listed}")
    kept = sorted({*held, *added} - set(undone), key=str)
    connection.execute(update(sites).filter_by(id=site.id).values({name: kept}))
