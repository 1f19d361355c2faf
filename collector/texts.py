"""Limits on the short texts that describe a view or an article, from beacons and files alike."""

from collections.abc import Mapping

TITLE = 500
BYLINE = 300
LABEL = 64  # a source, a device, or a trait's name or value
TRAITS = 10

Trait = str | int | float | bool | None


def tidy(text: str | None, limit: int) -> str | None:
    """Cut to the limit, and drop the NULs that Postgres cannot store."""
    return (text.replace("\0", "").strip()[:limit] or None) if text else None


def label(text: str | None) -> str | None:
    """A name to group by: in lower case, and with nothing unprintable."""
    return tidy("".join(filter(str.isprintable, text.lower())), LABEL) if text else None


def traits(given: Mapping[str, Trait] | None) -> dict[str, str] | None:
    if not given:
        return None
    pairs = (
        (tidy(name, LABEL), tidy(str(value).lower() if type(value) is bool else str(value), LABEL))
        for name, value in given.items()
        if value is not None
    )
    return {name: value for name, value in pairs if name and value} or None
