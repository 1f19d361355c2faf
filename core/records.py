"""What the collector hands on, and its format on Kafka: `{"v": 1, "observations": […]}`."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

import msgspec
from msgspec import Meta

# Well under the 1 MB that brokers take by default, and small enough to bound a worker's memory.
MAX_RECORD_BYTES = 128 * 1024

MAX_SECONDS = 30 * 86_400
MAX_PIXELS = 10_000_000

Seq = Annotated[int, Meta(ge=0, lt=2**31)]
Seconds = Annotated[float, Meta(ge=0, le=MAX_SECONDS)]
Pixels = Annotated[float, Meta(ge=0, le=MAX_PIXELS)]
_Epoch = Annotated[float, Meta(ge=1e9, le=7e9)]


class Observation(msgspec.Struct, gc=False, omit_defaults=True, kw_only=True):
    """An accepted beacon. It holds no address, user agent, reader id or database id."""

    view: UUID
    seq: Seq
    url: str
    alias: str | None = None  # the page's own URL, if it is not the article's
    started_at: _Epoch
    seen_at: _Epoch
    visible: bool
    dwell: Seconds
    engaged: Seconds | None = None
    depth: Pixels | None = None
    top: Pixels | None = None
    viewport: Pixels | None = None
    length: Pixels | None = None
    gated: bool = False
    device: str | None = None
    source: str | None = None
    referrer: str | None = None
    dimensions: dict[str, str] | None = None  # those with no field of their own
    reader: str | None = None
    traits: dict[str, str] | None = None
    title: str | None = None
    author: str | None = None
    authors: tuple[str, ...] | None = None  # where parting the byline would not give them
    section: str | None = None
    published_at: datetime | None = None


class _Record(msgspec.Struct):
    v: Literal[1]
    observations: Sequence[Observation]


_decoder = msgspec.json.Decoder(_Record)


def encode(observations: Sequence[Observation]) -> Iterator[bytes]:
    """Pack observations into as few records as will hold them."""
    record = msgspec.json.encode(_Record(1, observations))
    if len(record) <= MAX_RECORD_BYTES or len(observations) == 1:
        yield record
        return
    step = max(1, len(observations) // (len(record) // MAX_RECORD_BYTES + 1))
    for start in range(0, len(observations), step):
        yield from encode(observations[start : start + step])


def decode(record: bytes) -> Sequence[Observation]:
    """Unpack a record. Raises ValueError for anything but a whole one of a known version."""
    try:
        return _decoder.decode(record).observations
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
