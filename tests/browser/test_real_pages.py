"""Finding the body of real pages, against the text that their collectors marked."""

import json

import pytest

from tests.support import real_pages


@pytest.mark.chromium_only
def test_the_body_is_found_on_92_in_100_real_pages(reader, real_data):
    overlaps = {}
    for path in sorted(real_data.glob("pages*/*.html")):
        real_pages.open_page(reader, path)
        top, bottom = real_pages.text_span(reader.page, path)
        view = real_pages.last_beacon(reader)
        assert len(json.dumps(view, ensure_ascii=False).encode()) < 2048, path.stem
        found_top, found_bottom = view.get("top", 0), view.get("top", 0) + view["length"]
        shared = max(0, min(bottom, found_bottom) - max(top, found_top))
        overlaps[path.stem] = round(shared / (max(bottom, found_bottom) - min(top, found_top)), 2)
    missed = {name: overlap for name, overlap in overlaps.items() if overlap < 0.7}
    print(f"found {len(overlaps) - len(missed)} of {len(overlaps)}; missed {missed}")
    assert len(overlaps) >= 78
    assert len(missed) <= 0.08 * len(overlaps), missed
