"""Firefox as people have it, driven by Selenium. Playwright can drive only a build of its own."""

import contextlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from dwell.store.postgres import conda
from tests.support import pages

# Only loopback is reached: all else goes to a proxy that is not there.
_OFFLINE = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.http_port": 9,
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.ssl_port": 9,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
    "general.smoothScroll": False,
}
# The little of Playwright's clock that the snippet and these tests use.
_CLOCK = """() => {
    let now = 0;
    let timers = [];
    performance.now = () => now;
    const add = (repeats) => (action, delay = 0, ...values) => {
        timers.push({ at: now + delay, every: repeats && delay, run: () => action(...values) });
    };
    const real = { setTimeout, setInterval };
    // WebDriver's own scripts need the real timers.
    const ofPage = () => !/moz-nullprincipal|chrome:/.test(new Error().stack);
    for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
        window[name] = (...given) => (ofPage() ? add(repeats)(...given) : real[name](...given));
    }
    window.runClock = (milliseconds) => {
        const end = now + milliseconds;
        for (let next; (next = timers.sort((a, b) => a.at - b.at)[0])?.at <= end; ) {
            now = Math.max(now, next.at);
            if (next.every) next.at = now + next.every;
            else timers.shift();
            next.run();
        }
        now = end;
    };
    window.jumpClock = (milliseconds) => { now += milliseconds; runClock(0) };
    window.pageErrors = [];
    addEventListener("error", (event) => pageErrors.push(event.message));
}"""


@contextlib.contextmanager
def running():
    # In a thread, since installing needs an event loop and Playwright's may be running.
    with ThreadPoolExecutor(1) as thread:
        driver_path = thread.submit(conda.programs, "geckodriver", 0).result() / "geckodriver"
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        program = program or thread.submit(conda.programs, "firefox", 157).result() / "firefox"
    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(program)
    options.add_argument("-headless")
    for preference in _OFFLINE.items():
        options.set_preference(*preference)
    with webdriver.Firefox(options, webdriver.FirefoxService(str(driver_path))) as driver:
        yield driver


@contextlib.contextmanager
def new_tab(driver):
    first = driver.current_window_handle
    driver.switch_to.new_window("tab")
    try:
        yield
    finally:
        driver.close()
        driver.switch_to.window(first)


class Page:
    """Those calls of Playwright's page that the snippet's tests make."""

    def __init__(self, driver):
        self.driver, self.scripts = driver, [f"({_CLOCK})()"]
        self.clock = self

    def add_init_script(self, script):
        self.scripts.append(script)

    def goto(self, url):
        self.driver.get(url)

    def evaluate(self, source, value=None):
        run = "const found = window.eval(arguments[0]);"
        run += "return typeof found == 'function' ? found(arguments[1]) : found"
        return self.driver.execute_script(run, source, value)

    def set_viewport_size(self, size):
        self.driver.set_window_size(**size)
        width, height = self.driver.execute_script("return [innerWidth, innerHeight]")
        self.driver.set_window_size(2 * size["width"] - width, 2 * size["height"] - height)

    def run_for(self, milliseconds):
        self.evaluate(f"runClock({milliseconds})")

    def fast_forward(self, milliseconds):
        self.evaluate(f"jumpClock({milliseconds})")


class Reader(pages.Reader):
    def __init__(self, driver, publisher):
        self.publisher, self.page, self._pointer = publisher, Page(driver), 0
        self.page.set_viewport_size({"width": 1200, "height": 800})

    @property
    def errors(self):
        return self.page.evaluate("window.pageErrors ?? []")

    def close(self):
        self.page.goto("about:blank")

    def open(self, html, path="/a", tag=pages.TAG, shown=True):
        scripts = ";".join([*self.page.scripts, f"window.shown = {json.dumps(shown)}"])
        first = f"<script>{scripts};{pages.VISIBILITY}</script>"
        doctype, _, rest = html.partition(">")
        super().open(f"{doctype}>{first}{rest}", path, tag, shown)
        self.page.scripts.pop()

    def _move_pointer(self, x, y):
        actions = ActionBuilder(self.page.driver, duration=0)
        actions.pointer_action.move_to_location(x, y)
        actions.perform()

    def _turn_wheel(self, pixels):
        """Firefox scrolls a screen at most for one turn."""
        for done in range(0, abs(pixels), 500):
            step = min(500, abs(pixels) - done) * (1 if pixels > 0 else -1)
            wheel = ActionChains(self.page.driver, duration=0)
            wheel.scroll_from_origin(ScrollOrigin.from_viewport(300, 300), 0, step).perform()
            self.page.evaluate(
                "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
            )


@contextlib.contextmanager
def reading(driver):
    with (
        contextlib.closing(pages.Publisher()) as publisher,
        contextlib.closing(Reader(driver, publisher)) as reader,
    ):
        yield reader
        assert reader.errors == []
