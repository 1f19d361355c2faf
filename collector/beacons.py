"""The body of `POST /v1/beacon`."""

from operator import attrgetter
from types import SimpleNamespace
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from msgspec import Meta

from ..core import dimensions, texts
from ..core.dimensions import Values
from ..core.records import Pixels, Seconds, Seq

MAX_BYTES = 2 * 1024 * 1024
MAX_BEACONS = 500
_NO_HINTS = msgspec.Raw(b"")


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
    author: str | tuple[str, ...] | None = None
    section: str | None = None
    published_at: str | None = None
    hints: msgspec.Raw = _NO_HINTS  # read once for each page, and odd ones must not cost the view
    revisit: Any = None
    reader: str | int | None = None
    traits: dict[str, Any] | None = None  # odd ones are dropped, and must not cost the view
    dimensions: Any = None  # worked out from the fields of _DIMENSIONS, whatever is sent

    def __post_init__(self) -> None:
        # At once, so that a huge object is not held while the request waits.
        self.traits = self.traits and texts.traits(self.traits)
        self.dimensions = (
            None if _dimensions_of(self) == _NO_DIMENSIONS else self._take_dimensions()
        )

    def _take_dimensions(self) -> Values:
        given = [
            (each, text) for each in _DIMENSIONS if type(text := getattr(self, each.name)) is str
        ]
        for dimension in _DIMENSIONS:
            setattr(self, dimension.name, None)
        return texts.dimension_values(given)


# The decoder adds a field for each of these. A value that is not text must not cost the view.
_DIMENSIONS = [dimension for dimension in dimensions.without_column() if dimension.in_beacon]
_dimensions_of = attrgetter(*(dimension.name for dimension in _DIMENSIONS))
_NO_DIMENSIONS = _dimensions_of(SimpleNamespace(**dict.fromkeys(dimensions.ALL)))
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
