"""What the collector takes from a request's headers."""

import msgspec
from starlette.types import Scope

from .proxies import Proxies


class Head(msgspec.Struct, gc=False):
    size: int | None  # of the body, unless it comes in chunks
    origin: str
    peer: str
    address: str | None  # None for a trusted proxy's own request
    user_agent: bytes


def take(scope: Scope, proxies: Proxies) -> Head:
    """Empties the scope's headers, so that a waiting request holds less."""
    size, origin, user_agent, hops = 0, b"", b"", []
    for name, value in scope["headers"]:
        if name == b"content-length":
            size = int(value)
        elif name == b"origin":
            origin = value
        elif name == b"user-agent":
            user_agent = value
        elif name == b"x-forwarded-for":
            hops.append(value)
        elif name == b"transfer-encoding":  # the parser refuses it beside a length
            size = None
    scope["headers"].clear()
    peer = scope["client"][0]
    address = proxies.client(peer, b",".join(hops))
    return Head(size, origin.decode("latin-1"), peer, address, user_agent)
