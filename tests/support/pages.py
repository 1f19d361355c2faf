"""A publisher's site on loopback, and a reader who drives a real page with a controlled clock."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from dwell.collector import snippet
from dwell.core import descriptions

SNIPPET = Path(snippet.__file__).with_name("dwell.min.js")
TAG = "<script defer src=/dwell.js></script>"
SENTENCE = "The tide comes in twice a day, and the harbour fills with small boats. "

# Automated tabs are always visible, so the test stands in for the window manager.
VISIBILITY = """
window.shown ??= true;
Object.defineProperty(document, "visibilityState", {
    get: () => (shown ? "visible" : "hidden"),
    configurable: true,
});
"""


def article(height=4000, sentence=SENTENCE, attributes=""):
    paragraphs = f"<p style='margin:0;height:200px'>{sentence * 4}</p>" * (height // 200)
    return f"<div class='text' {attributes}>{paragraphs}</div>"


def document(body, head="<title>A</title>"):
    return f"<!doctype html><meta charset=utf-8>{head}<body style='margin:0'>{body}"


def linked_data(item):
    return f"<script type=application/ld+json>{json.dumps(item)}</script>"


def told(beacon):
    """What the collector takes a beacon to say about its page."""
    fields = (beacon.get(name) for name in ("title", "author", "section", "published_at"))
    hints = msgspec.convert(beacon["hints"], descriptions.Hints)
    return descriptions.with_markup(descriptions.Telling(*fields, hints))


def described(beacon):
    zone = ZoneInfo("Europe/Paris")
    return descriptions.choose(**told(beacon)._asdict(), host="news.example", zone=zone)


class Publisher(ThreadingHTTPServer):
    """Serves pages and the snippet, and keeps every request that is not a GET."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.statuses, self.headers, self.requests = {}, {}, {}, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.other_origin = f"http://localhost:{self.server_port}"
        self.taking_beacons = True
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # the browser hangs up when a test ends


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        page = SNIPPET.read_text() if path.endswith("/dwell.js") else self.server.pages.get(path)
        self.send_response(404 if page is None else self.server.statuses.get(path, 200))
        kind = "javascript" if path.endswith(".js") else "html"
        for header in {
            "content-type": f"text/{kind}; charset=utf-8",
            **self.server.headers,
        }.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((page or "").encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.server.taking_beacons:
            self.server.requests.append((self.command, self.headers["host"] + self.path, body))
            self.send_response(204)
            self.end_headers()

    do_OPTIONS = do_POST

    def log_message(self, *arguments):
        pass


class Reader:
    def __init__(self, browser, publisher, **context):
        self.publisher = publisher
        settings = {"viewport": {"width": 1200, "height": 800}}
        self.context = browser.new_context(**settings | context)
        # Playwright's clock replaces all of `performance`, and forgets how the page was loaded.
        self.context.add_init_script("window.realPerformance = performance")
        self.context.clock.install(time=time.time() - 60)
        self.context.add_init_script(
            "performance.getEntriesByType = (type) => realPerformance.getEntriesByType(type)"
        )
        self.context.clock.pause_at(time.time())
        self.page = self.context.new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self._pointer = 0

    def close(self):
        self.context.close()

    def open(self, html, path="/a", tag=TAG, shown=True):
        self.publisher.pages[path.partition("?")[0].partition("#")[0]] = html + tag
        self.page.add_init_script(f"window.shown = {json.dumps(shown)};" + VISIBILITY)
        self.page.goto(self.publisher.origin + path)

    def wait(self, seconds):
        self.page.clock.run_for(round(seconds * 1000))

    def read(self, seconds, scroll=0):
        """An input every two seconds, which scrolls by so many pixels if asked to."""
        for start in range(0, seconds, 2):
            if scroll:
                self.scroll(scroll)
            else:
                self._pointer += 1
                self._move_pointer(300 + self._pointer % 2, 300)
            self.wait(min(2, seconds - start))

    def scroll(self, pixels):
        self._move_pointer(300, 300)
        self._turn_wheel(pixels)

    def _move_pointer(self, x, y):
        self.page.mouse.move(x, y)

    def _turn_wheel(self, pixels):
        self.page.evaluate(
            "() => { window.scrolled = new Promise((done) =>"
            " addEventListener('scrollend', () => done(), {capture: true, once: true})) }"
        )
        self.page.mouse.wheel(0, pixels)
        self.page.evaluate("scrolled")

    def show(self, shown=True):
        self.page.evaluate(
            "(value) => { shown = value;"
            " document.dispatchEvent(new Event('visibilitychange', {bubbles: true})) }",
            shown,
        )

    def hide(self):
        self.show(False)

    def beacons(self):
        """All that have been sent, once the last has had time to arrive."""
        seen = -1
        while seen != len(self.publisher.requests):
            seen = len(self.publisher.requests)
            time.sleep(0.15)
        sent = [json.loads(body) for method, _, body in self.publisher.requests if method == "POST"]
        return sorted(sent, key=lambda beacon: (beacon["view"], beacon["seq"]))

    def views(self):
        """Each view's last beacon, oldest view first."""
        return list({beacon["view"]: beacon for beacon in self.beacons()}.values())

    def finish(self):
        """Hide the page, and return its only view."""
        self.hide()
        (view,) = self.views()
        return view


@contextlib.contextmanager
def reading(browser, **context):
    with (
        contextlib.closing(Publisher()) as publisher,
        contextlib.closing(Reader(browser, publisher, **context)) as reader,
    ):
        yield reader
        assert reader.errors == []
