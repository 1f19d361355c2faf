"""The body of `POST /v1/beacon`."""

from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from msgspec import Meta

from ..core import dimensions, texts
from ..core.records import Pixels, Seconds, Seq

MAX_BYTES = 2 * 1024 * 1024
MAX_BEACONS = 500


class RefusedError(Exception):
    """A request that gets something other than 204."""

    def __init__(self, status: int, reason: str, retry_after: int | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.retry_after = retry_after


class Beacon(msgspec.Struct, gc=False):
    """One view's running totals. Unknown fields are ignored."""

    v: Literal[1]
    view: UUID
    seq: Seq
    url: str
    elapsed: Annotated[float, Meta(ge=0, le=366 * 86_400)]
    dwell: Seconds
    visible: bool
    engaged: Seconds | None = None
    depth: Pixels | None = None
    top: Pixels | None = None
    viewport: Pixels | None = None
    length: Pixels | None = None
    gated: bool | None = None
    canonical: str | None = None
    referrer: str | None = None
    title: str | None = None
    author: str | None = None
    section: str | None = None
    published_at: str | None = None
    reader: str | int | None = None
    traits: dict[str, Any] | None = None  # odd ones are dropped, and must not cost the view

    def __post_init__(self) -> None:
        # At once, so that a huge object is not held while the request waits.
        self.traits = self.traits and texts.traits(self.traits)
        for dimension in _DIMENSIONS:
            if not isinstance(getattr(self, dimension.name), str):
                setattr(self, dimension.name, None)

    def dimension_values(self) -> dimensions.Values:
        """Of the dimensions that are declared with no field above."""
        given = [(each, text) for each in _DIMENSIONS if (text := getattr(self, each.name))]
        return dimensions.values(given) if given else None


_DIMENSIONS = [dimension for dimension in dimensions.without_column() if dimension.in_beacon]
_Whole: Any = msgspec.defstruct(
    "Beacon", [(each.name, Any, None) for each in _DIMENSIONS], bases=(Beacon,), gc=False
)
_decoder = msgspec.json.Decoder(_Whole | list[_Whole])


def decode(body: bytes) -> list[Beacon]:
    try:
        decoded = _decoder.decode(texts.whole_characters(body))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RefusedError(400, f"Not a beacon: {error if body else 'the body is empty'}") from None
    if isinstance(decoded, Beacon):
        return [decoded]
    if len(decoded) > MAX_BEACONS:
        raise RefusedError(413, f"A request takes {MAX_BEACONS} beacons at most.")
    return decoded
