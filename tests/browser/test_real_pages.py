"""Finding the body of real pages, against the text that their collectors marked."""

from tests.support import real_pages


def test_the_body_is_found_on_nine_in_ten_real_pages(reader, real_data):
    overlaps = {}
    for path in sorted((real_data / "pages").glob("*.html")):
        reader.publisher.requests.clear()
        real_pages.open_page(reader, path)
        top, bottom = real_pages.text_span(reader.page, path)
        view = reader.finish()
        found_top, found_bottom = view.get("top", 0), view.get("top", 0) + view["length"]
        shared = max(0, min(bottom, found_bottom) - max(top, found_top))
        overlaps[path.stem] = round(shared / (max(bottom, found_bottom) - min(top, found_top)), 2)
    missed = {name: overlap for name, overlap in overlaps.items() if overlap < 0.7}
    print(f"found {len(overlaps) - len(missed)} of {len(overlaps)}; missed {missed}")
    assert len(overlaps) >= 28
    assert len(missed) <= 0.1 * len(overlaps), missed
