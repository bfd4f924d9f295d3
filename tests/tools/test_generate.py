import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kshim.errors import KshimError
from kshim.hooks import releases
from tools import port
from tools.generate import index

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.host("numba")


def tool(root, name, *args):
    command = [sys.executable, "-m", name, *args]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300)


def test_the_generated_files_are_up_to_date():
    done = tool(ROOT, "tools.generate", "--check")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_new_rule_reaches_the_index_the_reference_and_the_counts(tmp_path):
    for name in ("kshim", "compat", "docs", "tools"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "README.md").write_text("<!-- count: fallback rules -->0<!-- end -->")
    assert tool(tmp_path, "tools.generate", "--check").returncode == 1
    arguments = "Exact_Remainders", "numba/library", "--group", "conformance"
    done = tool(tmp_path, "tools.new_rule", *arguments)
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.rglob("*exact_remainders*"))) == 4
    assert "## exact-remainders" in (tmp_path / "docs/rules/numba.md").read_text("utf-8")
    assert ">3<" in (tmp_path / "README.md").read_text()
    assert "numba-exact-remainders" in tool(tmp_path, "kshim", "explain", "exact-remainders").stdout
    assert "exists" in tool(tmp_path, "tools.new_rule", *arguments).stderr


def test_rules_act_by_name_unless_they_say_otherwise():
    assert index.ordered({"a": {"c"}, "b": set(), "c": set()}) == ["b", "c", "a"]
    with pytest.raises(KshimError, match="each act after the last"):
        index.ordered({"a": {"b"}, "b": {"a"}})
    with pytest.raises(KshimError, match="a: AFTER: unknown rule 'z'"):
        index.ordered({"a": {"z"}})


def test_porting_lists_what_changed_and_runs_its_cases(monkeypatch, capsys):
    release, prints = port.of_this_python("numba")
    earlier = {"numba": {"0.1": prints | {"library:_fill_diagonal": "other"}}}
    monkeypatch.setattr(releases, "tested", lambda: earlier)
    assert port.main(["numba"]) == 0
    text = capsys.readouterr().out
    assert f"numba {release}: 1 of" in text and "library:_fill_diagonal: empty-diagonal-values" in text
    assert "cured" in text
