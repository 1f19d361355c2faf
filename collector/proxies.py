"""Whose request it is, when proxies stand in front."""

import functools
import ipaddress
import re
from collections.abc import Sequence

from ..core.errors import DwellError

LOOPBACK = ("127.0.0.0/8", "::1")
_WITH_PORT = re.compile(r"\[(.{1,45})\](?::\d+)?|([\d.]{7,15}):\d+")


class Proxies:
    def __init__(self, trusted: Sequence[str] = LOOPBACK) -> None:
        try:
            self._networks = [ipaddress.ip_network(entry, strict=False) for entry in trusted]
        except ValueError as error:
            raise DwellError(
                f"DWELL_TRUSTED_PROXIES: {error}. Give a list such as 10.0.0.0/8,127.0.0.1"
            ) from None
        self._trusts = functools.lru_cache(maxsize=5_000)(self._is_trusted)

    def client(self, peer: str, forwarded_for: bytes) -> str | None:
        """The nearest address that is not a trusted proxy's. None if there is no such address."""
        if not self._trusts(peer):
            return peer
        if forwarded_for:
            # Each proxy appends its peer, so all that is left of a stranger is hearsay.
            for hop in reversed(forwarded_for.decode("latin-1").split(",")):
                if not self._trusts(address := _without_port(hop.strip()[:55])):
                    return address
        return None

    def _is_trusted(self, address: str) -> bool:
        try:
            parsed = ipaddress.ip_address(address.removeprefix("::ffff:"))
        except ValueError:
            return False
        return any(parsed in network for network in self._networks)


def _without_port(hop: str) -> str:
    """Some proxies, such as Azure's, add the port."""
    found = _WITH_PORT.fullmatch(hop)
    return found[1] or found[2] if found else hop[:45]
