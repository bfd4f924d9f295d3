"""kshim installed from its wheel, away from the checkout, with the README's example and a plugin."""

import os
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    build = pytest.importorskip("hatchling.builders.wheel")
    folder = tmp_path_factory.mktemp("site")
    for project in (ROOT, ROOT / "examples/my_rule"):
        (wheel,) = build.WheelBuilder(str(project)).build(directory=str(folder), versions=["standard"])
        zipfile.ZipFile(wheel).extractall(folder)
    return folder


def run(site, *arguments, **variables):
    env = {**os.environ, "PYTHONPATH": str(site), **variables}
    return subprocess.run(
        [sys.executable, *arguments], env=env, cwd=site.parent, capture_output=True, text=True
    )


def test_no_host_is_a_dependency(site):
    metadata = message_from_bytes(next(site.glob("kshim-*/METADATA")).read_bytes())
    needed = [line for line in metadata.get_all("Requires-Dist") if "extra ==" not in line]
    assert needed and not [
        line for line in needed if line.startswith(("numba", "llvmlite", "numpy", "pyopencl"))
    ]


def test_the_wheel_finds_its_own_tables(site):
    done = run(
        site, "-c", "from kshim import documents as d, policy; print(d.COMPAT, len(policy.bugs()) > 20)"
    )
    assert done.stdout.split() == [str(site / "kshim/compat"), "True"]
    assert run(site, "-m", "kshim", "matrix", "--recorded", "--html", "page.html").returncode == 0


@pytest.mark.host("numba")
def test_the_readme_example_is_wrong_and_then_right(site):
    lines = run(site, ROOT / "examples/first_cure.py").stdout.splitlines()
    assert [line.split()[-1] for line in lines if line.startswith(" ")] == [
        "WRONG",
        "WRONG",
        "right",
        "right",
    ]


@pytest.mark.host("numba")
def test_a_rule_from_another_package(site):
    code = "import kshim, numba; print(numba.njit(fastmath=True)(lambda x: x / 49.0)(49.0) == 1)"
    assert run(site, "-c", code).stdout == "True\n"
    assert run(site, "-c", code, KSHIM_DISABLE="exact-division").stdout == "False\n"


SUITE = """
import sys, numba, numpy as np

def test_needs_the_cure():
    assert numba.njit(lambda a: a.flat[-1])(np.arange(12)[4:10]) == 9

def test_relies_on_the_bug():
    assert numba.njit(lambda a: a.flat[-2])(np.arange(12)[4:10]) == 2

def test_plain():
    print("imported:", "kshim" in sys.modules)
"""


@pytest.mark.host("numba")
def test_the_pytest_plugin(site):
    (site.parent / "test_mine.py").write_text(SUITE)
    idle = run(site, "-m", "pytest", "test_mine.py", "-s", "-k", "plain")
    assert "imported: False" in idle.stdout and "= kshim =" not in idle.stdout
    done = run(site, "-m", "pytest", "test_mine.py", "--kshim-compare")
    assert done.returncode == 1
    for line in (
        "negative-flat-index fired in test_mine.py::test_needs_the_cure and 1 more",
        "cured: test_mine.py::test_needs_the_cure: failed without kshim, passed with it",
        "harmed: test_mine.py::test_relies_on_the_bug: passed without kshim, failed with it",
        "1 of 3 tests have the same outcome",
    ):
        assert line in done.stdout
