"""The documented nginx configuration, in front of a real server."""

import grp
import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from dwell.store import conda
from tests.support.processes import Running, eventually, free_port
from tests.support.samples import beacon

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"


@pytest.fixture(scope="session")
def programs():
    """Installed before Playwright starts its event loop."""
    return conda.programs("nginx", 1)


@pytest.fixture
def proxied(programs, dwellctl, site, tmp_path):
    """The server, and the address of nginx."""
    port = free_port()
    origin = f"https://127.0.0.1:{port}"
    server = dwellctl.start(
        "serve", "--port", 0, DWELL_PUBLIC_URL=origin, DWELL_TRUSTED_PROXIES="127.0.0.1"
    )
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run(
        [programs / "openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True
    )
    text = re.sub(r"/etc/letsencrypt/live/[^/]+", str(tmp_path), CONFIGURATION.read_text())
    text = text.replace("127.0.0.1:8000", server.address.removeprefix("http://"))
    text = text.replace("listen 443", f"listen 127.0.0.1:{port}")
    scratch = " ".join(
        f"{kind}_temp_path {tmp_path}/{kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    # As root, nginx wants a group that Debian does not have.
    user = f"user root {grp.getgrgid(0).gr_name};" if os.geteuid() == 0 else ""
    (tmp_path / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid {tmp_path}/pid; error_log stderr;\n"
        f"events {{}} http {{ {scratch}\n{text} }}"
    )
    command = [programs / "nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]
    nginx = Running(command, dict(os.environ), tmp_path / "nginx.log")
    try:
        eventually(lambda: nginx.process.poll() is not None or (tmp_path / "pid").exists())
        assert nginx.process.poll() is None, nginx.output
        yield server, origin
    finally:
        nginx.stop()


def test_the_link_live_events_and_client_addresses_pass_through(proxied, browser):
    server, origin = proxied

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
    assert "127.0.0.2" not in server.output
