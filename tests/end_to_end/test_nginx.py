"""The documented nginx configuration, in front of a real server."""

import contextlib
import grp
import os
import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from dwell.store.postgres import conda
from tests.support import certificates
from tests.support.processes import Running, eventually, free_port
from tests.support.samples import beacon

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.fixture(scope="session")
def programs():
    """Installed before Playwright starts its event loop."""
    return conda.programs("nginx", 1)


@contextlib.contextmanager
def running_nginx(programs, folder, servers):
    """With the error log that a distribution gives it, which is its output here."""
    scratch = " ".join(
        f"{kind}_temp_path {folder}/{kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    # As root, nginx wants a group that Debian does not have.
    user = f"user root {grp.getgrgid(0).gr_name};" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid {folder}/pid; error_log stderr notice;\n"
        f"events {{}} http {{ {scratch}\n{servers} }}"
    )
    command = [programs / "nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
    nginx = Running(command, dict(os.environ), folder / "nginx.log")
    try:
        eventually(lambda: nginx.process.poll() is not None or (folder / "pid").exists())
        assert nginx.process.poll() is None, nginx.output
        yield nginx
    finally:
        nginx.stop()


def front(folder, port, upstream):
    """deploy/nginx.conf, on this port and in front of that address."""
    own = certificates.make(folder, "nginx")
    text = re.sub(r"/etc/\S+/fullchain.pem", own.path, (DEPLOY / "nginx.conf").read_text())
    text = re.sub(r"/etc/\S+/privkey.pem", own.key, text)
    text = text.replace("127.0.0.1:8000", upstream.removeprefix("http://"))
    return text.replace("listen 443", f"listen 127.0.0.1:{port}")


@pytest.fixture(params=["alone", "before the gateway", "under a path"])
def proxied(request, programs, dwellctl, site, tmp_path):
    """The server, nginx, and the address that readers use."""
    port = free_port()
    origin = f"https://127.0.0.1:{port}" + "/stats" * (request.param == "under a path")
    server = dwellctl.start(
        "serve", "--port", 0, DWELL_PUBLIC_URL=origin, DWELL_TRUSTED_PROXIES="127.0.0.1"
    )
    upstream, gateway = server.address, ""
    if request.param == "before the gateway":
        upstream = f"127.0.0.1:{free_port()}"
        gateway = (
            (DEPLOY / "compose-nginx.conf").read_text().replace("listen 8000", f"listen {upstream}")
        )
        gateway = re.sub(r"http://\$\w+:8000", server.address, gateway)
    servers = front(tmp_path, port, upstream) + gateway
    if request.param == "under a path":
        servers = servers.replace("location / ", "location /stats/ ").replace(
            "//dwell;", "//dwell/;"
        )
    with running_nginx(programs, tmp_path, servers) as nginx:
        yield server, nginx, origin


def test_the_link_live_events_and_client_addresses_pass_through(proxied, browser):
    server, nginx, origin = proxied

    def post(address, sent, **headers):
        # Only 127.0.0.1 is nginx's own, so the other loopback addresses stand for readers.
        transport = httpx.HTTPTransport(verify=False, local_address=address)
        with httpx.Client(transport=transport, trust_env=False) as client:
            return client.post(f"{origin}/v1/beacon", json=sent, headers=headers).status_code

    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(server.wait_for(r"https\S+/sign-in#\S+")[0])
        expect(page.locator("#tag")).to_contain_text(f'src="{origin}/dwell.js"')
        assert context.cookies()[0]["secure"]
        assert post("127.0.0.2", beacon(visible=True, title="Through nginx")) == 204
        expect(page.locator("#articles .headline")).to_have_text("Through nginx")

    flood = [beacon()] * 500
    assert any(
        post("127.0.0.2", flood, **{"x-forwarded-for": f"203.0.113.{n}"}) == 429 for n in range(60)
    )
    assert post("127.0.0.3", beacon()) == 204
    assert server.stop() == 0
    assert post("127.0.0.2", beacon()) == 502
    assert "127.0.0.2" not in server.output + nginx.output
