import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest

from dwell.admin.demo import news_site
from tests.support import stored
from tests.support.processes import eventually

ROOT = Path(__file__).parents[2]


def test_the_demo_shows_my_reading_and_leaves_nothing_behind(dwellctl, browser, engine):
    demo = dwellctl.start("demo")
    home = Path(demo.wait_for(r"DWELL_HOME=(\S+)")[1])
    postmaster = psutil.Process(int((home / "postgres/postmaster.pid").read_text().split()[0]))
    family = [postmaster, *postmaster.children()]
    demo.wait_for(r"[1-9]\d* reading now")

    with browser.new_context() as context:
        dashboard, page = context.new_page(), context.new_page()
        dashboard.goto(demo.wait_for(r"The dashboard: +(\S+)")[1])
        dashboard.wait_for_selector("#articles .headline")
        page.goto(demo.wait_for(r"Read a story: +(\S+)")[1])
        demo.wait_for("You: The Slow Gazette.*no article body", seconds=10)
        page.click("text=Why buses come in threes")
        demo.wait_for("You: Why buses come in threes.*bounce", seconds=10)
        dashboard.click("nav >> text=Draft")
        dashboard.fill("textarea", news_site.stories()[0].text)

        def forecast():
            with dashboard.expect_response("**/draft*") as response:
                dashboard.click("button >> text=Forecast")
            return "Four readers in five" in response.value.text() or time.sleep(1)

        eventually(forecast, 90)
        assert dashboard.locator("#modes tbody tr").count() == 6
    week = dwellctl("summary", DWELL_HOME=str(home), DWELL_DATABASE_URL="")
    assert re.search(r"3\d,\d\d\d views", week)

    demo.process.send_signal(signal.SIGINT)
    assert demo.process.wait(30) == 0
    eventually(lambda: all(not p.is_running() or p.status() == "zombie" for p in family), 5)
    assert not home.exists()
    assert "Traceback" not in demo.output
    assert stored.count(engine, "sites") == 0, "the demo wrote to DWELL_DATABASE_URL"


def test_the_wheel_holds_every_source_file_under_one_namespace(tmp_path):
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    files = subprocess.check_output(listed, cwd=ROOT, text=True).splitlines()
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    packages = {name.split("/")[0] for name in files if name.endswith("__init__.py")}
    wanted = {
        f"dwell/{name}" for name in files if name.split("/")[0] in packages - {"tests", "bench"}
    }
    assert shipped == wanted


@pytest.mark.parametrize("answer", ["exit 1", "echo Python 3.9.6; test $1 = -V"])
def test_too_old_a_python_gets_the_remedy(tmp_path, answer):
    python = tmp_path / "python3"
    python.write_text(f"#!/bin/sh\n{answer}\n")
    python.chmod(0o755)
    script = ["sh", ROOT / "scripts/create-venv.sh", tmp_path / "venv"]
    result = subprocess.run(script, env={"PYTHON": python}, capture_output=True, text=True)
    assert result.returncode == 1
    assert "needs Python 3.11 or later" in result.stderr
