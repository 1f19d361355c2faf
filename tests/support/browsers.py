"""Chromium: the system's if there is one, or else Playwright's."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

from tests.support import samples


@contextlib.contextmanager
def chromium():
    installed = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=next(installed, None),
            args=[
                # Real pages name outside hosts. None of them resolves.
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
                # Set here, as a context's is not used for a closing page's last beacon.
                f"--user-agent={samples.CHROME}",
            ],
            ignore_default_args=["--disable-back-forward-cache"],
        )
        yield browser
        browser.close()
