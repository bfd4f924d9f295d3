import shutil
from dataclasses import replace

import pytest

from kshim.cli import main
from kshim.core.stack import Stack
from kshim.matrix import freshness, reports, results
from kshim.matrix.results import Cell, Results
from kshim.matrix.verdicts import Run

RUNS = {"unpatched": Run("wrong", "3"), "patched": Run("right", "9")}
FLAT = Cell("old", "numba/flat_negative__last", "cured", bugs=("numba-flat-negative",), **RUNS)
NAN = replace(FLAT, case="numba/parfor_nan__max", bugs=("numba-parfor-nan",))
CONTROL = replace(FLAT, case="numba/control__x", bugs=())


@pytest.fixture
def digests_after(tmp_path, monkeypatch):
    """The digests of the three cells, once a line is added to a file in a copy of kshim."""
    monkeypatch.setattr(freshness, "_ROOT", shutil.copytree(freshness._ROOT, tmp_path / "kshim"))

    def forget():
        freshness._read.cache_clear()
        freshness._of_rule.cache_clear()

    def digests(line):
        with (tmp_path / "kshim/rules/numba/support/flat_indices.py").open("a") as file:
            file.write(f"{line}\n")
        forget()
        return [freshness.digest("numba", cell) for cell in (FLAT, NAN, CONTROL)]

    yield digests
    forget()


def test_an_edit_changes_the_digests_of_the_cells_that_depend_on_it(digests_after):
    before = digests_after("")
    assert digests_after("# a comment") == before
    assert [a != b for a, b in zip(before, digests_after("LIMIT = 1"), strict=True)] == [True, False, True]


@pytest.mark.parametrize("rules, stale", [(None, False), ("0123456789", True), ("", True)])
def test_every_report_says_when_it_is_stale(rules, stale, tmp_path, capsys):
    seen, path = Results(), tmp_path / "results.json"
    rules = freshness.digest("numba", FLAT) if rules is None else rules
    seen.add(Stack("numba", {"numba": "0.60.0"}), replace(FLAT, rules=rules))
    path.write_text(results.to_json(seen))
    assert results.load(path) == seen and main(["matrix", "--merge", str(path)]) == 0
    for text in (reports.markdown(seen), reports.html(seen), reports.junit(seen), capsys.readouterr().out):
        assert ("recorded with other rules" in text) is stale
