"""A site, as every part knows it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Site:
    id: int
    name: str
    timezone: ZoneInfo
    hosts: frozenset[str]
    excluded_paths: tuple[str, ...] = ()
