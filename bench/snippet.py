"""The snippet on a long page under constant scrolling, by Chromium's own counters."""

import contextlib
import statistics
import time

from playwright.sync_api import Browser

from tests.support import browsers, pages

ROUNDS = 5
SECONDS = 10


def run() -> None:
    """Medians of rounds taken in turn, since the difference is small beside the noise."""
    print("| Page | Scroll events | Layouts | Script, ms a second |\n|---|---|---|---|")
    with browsers.chromium() as browser:
        rounds = [(_scroll(browser, ""), _scroll(browser, pages.TAG)) for _ in range(ROUNDS)]
    for name, results in zip(
        ("Without the snippet", "With it"), zip(*rounds, strict=True), strict=True
    ):
        scrolls = statistics.median(scrolls for scrolls, _ in results)
        layouts = max(spent["LayoutCount"] for _, spent in results)
        script = statistics.median(1000 * spent["ScriptDuration"] / SECONDS for _, spent in results)
        print(f"| {name} | {scrolls:,} | {layouts:.0f} | {script:.2f} |")


def _scroll(browser: Browser, tag: str) -> tuple[int, dict[str, float]]:
    with contextlib.closing(pages.Publisher()) as publisher, browser.new_context() as context:
        counting = "<script>n = 0; addEventListener('scroll', () => n++)</script>"
        publisher.pages["/a"] = pages.document(pages.article(height=200_000)) + counting + tag
        page = context.new_page()
        page.goto(publisher.origin + "/a")
        tools = context.new_cdp_session(page)
        tools.send("Performance.enable")

        def counters() -> dict[str, float]:
            return {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}

        page.mouse.move(300, 300)
        before, end = counters(), time.monotonic() + SECONDS
        while time.monotonic() < end:
            page.mouse.wheel(0, 40)
        after = counters()
        assert bool(publisher.requests) == bool(tag)
        return page.evaluate("n"), {name: after[name] - before[name] for name in after}
