import json

import pytest

from tools import suites

TESTS = """
import os, sys

def test_same():
    open("ran", "a").write("x")

def test_dies():
    os._exit(70)

def test_unpatched_only():
    assert "kshim" not in sys.modules
"""


def test_differences_are_found_past_a_crash_and_nothing_runs_twice(tmp_path, monkeypatch, capsys):
    (tmp_path / "test_sample.py").write_text(TESTS)
    monkeypatch.setenv("SAMPLE", str(tmp_path))
    monkeypatch.setattr(suites, "SUITES", {"sample": suites.Suite(("$SAMPLE/test_sample.py",))})
    for arm in ("off", "both"):
        status = suites.main([" Sample", f"--arm={arm}", f"--out={tmp_path}", "--json"])
        result = json.loads(capsys.readouterr().out)["sample"]
    assert (status, result["outcomes"]) == (1, {"passed": 1, "crashed": 1, "failed": 1})
    assert [(d["test"].split("::")[-1], d["off"], d["on"]) for d in result["differences"]] == [
        ("test_unpatched_only", "passed", "failed")
    ]
    assert (tmp_path / "ran").read_text() == "xx"


def test_only_what_does_not_pass_with_kshim_needs_a_run_without(tmp_path, monkeypatch, capsys):
    (tmp_path / "test_sample.py").write_text(TESTS)
    monkeypatch.setattr(suites, "SUITES", {"sample": suites.Suite((str(tmp_path / "test_sample.py"),))})
    assert suites.main(["sample", "--arm=needed", f"--out={tmp_path}", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)["sample"]
    assert (result["compared"], len(result["differences"]), (tmp_path / "ran").read_text()) == (3, 1, "x")


def test_an_unknown_suite_is_named(capsys):
    with pytest.raises(SystemExit):
        suites.main(["nope"])
    assert "no suite matches 'nope'" in capsys.readouterr().err


@pytest.mark.parametrize("explained, status", [({}, 1), ({"*::test_warns": "it is meant to"}, 0)])
def test_a_warning_fails_the_run_unless_it_is_explained(tmp_path, monkeypatch, capsys, explained, status):
    (tmp_path / "test_sample.py").write_text("""
import os
from kshim.core import journal

def test_warns():
    if "keep-pruned-values" in os.environ["KSHIM_ENABLE"]:
        journal.problem("a-rule", "a cause")
""")
    suite = suites.Suite((str(tmp_path / "test_sample.py"),), explained=explained)
    monkeypatch.setattr(suites, "SUITES", {"sample": suite})
    assert suites.main(["sample", "--forced", f"--out={tmp_path}"]) == status
    assert ("UNEXPLAINED a-rule: a cause" in capsys.readouterr().out) == bool(status)


def test_a_missing_checkout_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("PYOPENCL_SOURCE", raising=False)
    assert suites.main(["pyopencl", f"--out={tmp_path}"]) == 2
    assert "set PYOPENCL_SOURCE" in capsys.readouterr().err
