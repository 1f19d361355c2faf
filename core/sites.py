"""A site, as every part knows it."""

import ipaddress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True)
class Site:
    id: int
    name: str
    timezone: ZoneInfo
    hosts: frozenset[str]
    excluded_paths: tuple[str, ...] = ()
    ignored_parameters: tuple[str, ...] = ()
    excluded_networks: tuple[Network, ...] = ()

    def is_staff(self, address: str) -> bool:
        try:
            parsed = ipaddress.ip_address(address.removeprefix("::ffff:"))
        except ValueError:
            return False
        return any(parsed in network for network in self.excluded_networks)
