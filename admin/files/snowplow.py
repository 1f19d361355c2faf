"""Snowplow's page-view table (snowplow_web_page_views or snowplow_unified_views), as it is."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import sources
from .tables import Options, heading_key

# For each of dwell's columns, Snowplow's names for it, the best first.
_COLUMNS = {
    "url": ["page_url"],
    "started_at": ["start_tstamp"],
    "dwell": ["absolute_time_in_s"],
    "view": ["page_view_id", "view_id"],
    "engaged": ["engaged_time_in_s"],
    "depth": ["vertical_pixels_scrolled"],
    "viewport": ["br_viewheight"],
    "length": ["doc_height"],
    "referrer": ["page_referrer"],
    "device": ["device_category", "device_class"],
    "reader": ["user_id"],
}
_TELLING = {"page_url", "start_tstamp", "absolute_time_in_s"}
# Unless an enrichment has read the user agent, it says only "Web" or "Unknown".
_DEVICES = {"phone": "mobile", "web": None, "unknown": None, "app": None}


def options_for(path: Path, options: Options, as_ours: sources.Recognize) -> Options | None:
    """The options that map Snowplow's columns, if the file is its table. The user's maps win."""

    def recognize(cells: Sequence[str]) -> int:
        """Count known headings. Without dwell's, other files would split at the wrong separator."""
        return len(_known(cells)) + as_ours(cells)

    with contextlib.closing(sources.read(path, recognize, options.encoding)) as chunks:
        first = next(chunks, None)
    header = _known(first.header if first else ())
    if not header >= _TELLING:
        return None
    found = {ours: [name for name in theirs if name in header] for ours, theirs in _COLUMNS.items()}
    renames = {ours: names[0] for ours, names in found.items() if names}
    return replace(options, renames=renames | dict(options.renames))


def adapt(columns: dict[str, list[Any]], options: Options) -> None:
    if options.renames.get("depth") in _COLUMNS["depth"]:
        # Snowplow follows the viewport's top edge, and dwell its bottom.
        pairs = zip(columns["depth"], columns["viewport"], strict=True)
        columns["depth"] = [(depth or 0) + height if height else None for depth, height in pairs]
    columns["device"] = [_DEVICES.get(name, name) for name in columns["device"]]


def _known(cells: Sequence[str]) -> set[str]:
    keys = {heading_key(cell[:100]) for cell in cells}
    return {name for names in _COLUMNS.values() for name in names if heading_key(name) in keys}
