"""A publisher's server on loopback, which answers with its pages and notes what it is asked."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PARAGRAPHS = [
    f"Paragraph {n} says that the tide comes in twice a day, and why it does so." for n in range(6)
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
PAGE = f"<html><title>Tides</title><body><nav>Home</nav><article>{BODY}</article></body></html>"


@contextlib.contextmanager
def web_server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            answer = server.pages.get(self.path, PAGE)
            redirects = answer.startswith(("/", "http"))
            self.send_response(302 if redirects else 200 if answer else 404)
            self.send_header(
                *(("location", answer) if redirects else ("content-type", "text/html"))
            )
            self.end_headers()
            time.sleep(self.path == "/slow")
            with contextlib.suppress(OSError):
                self.wfile.write(answer.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.pages = [], {}
        server.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
