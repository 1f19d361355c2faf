import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]


def test_pip_refuses_the_pythons_that_cannot_work():
    allowed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    versions = ["3.10.9", "3.11.0", "3.13.9", "3.14.0"]
    assert list(SpecifierSet(allowed).filter(versions)) == ["3.11.0", "3.13.9"]


@pytest.mark.parametrize(
    ("pretence", "cause"),
    [
        ("sys.version_info = (3, 14, 0)", "up to 3.13"),
        ("platform.system, platform.machine = lambda: 'Darwin', lambda: 'x86_64'", "Intel Mac"),
    ],
)
def test_the_set_up_script_says_why_before_it_installs_anything(tmp_path, pretence, cause):
    (tmp_path / "sitecustomize.py").write_text(f"import platform, sys\n{pretence}")
    env = {"PYTHON": sys.executable, "PYTHONPATH": str(tmp_path), "PIP_NO_INDEX": "1"}
    script = ["/bin/sh", ROOT / "scripts/create-venv.sh", tmp_path / "venv"]
    result = subprocess.run(script, env=env, capture_output=True, text=True)
    assert (result.returncode, cause in result.stderr) == (1, True)
    assert not (tmp_path / "venv").exists()
