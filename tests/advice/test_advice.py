"""Each rule's advice makes its case right without kshim."""

from contextlib import closing
from pathlib import Path

import pytest

from kshim.core import documents
from kshim.hooks import policy
from kshim.matrix import cases, runner
from kshim.rules import catalog

EDITS = documents.read_toml(Path(__file__).with_name("edits.toml"))
CASES = {case.name: case for case in cases.load(policy.bugs())}


def edited(rule):
    path = CASES[EDITS[rule]["case"]].path
    text = path.read_text("utf-8")
    for old, new in EDITS[rule]["edits"]:
        assert old in text, (rule, old)
        text = text.replace(old, new)
    if path.suffix == ".py":
        # The reference stays that of the program as it was.
        text += f"\nimport runpy\nreference = runpy.run_path({str(path)!r})['reference']\n"
    return text


@pytest.fixture(scope="module")
def plain():
    with closing(runner.Environment("here", "").worker(runner.TIMEOUT, KSHIM="0")) as worker:
        yield worker


def test_every_rule_has_advice_and_an_edit():
    assert sorted(EDITS) == catalog.ids()
    assert all(catalog.advice(rule) and edited(rule) for rule in EDITS)


@pytest.mark.parametrize(
    "rule", [pytest.param(r, marks=pytest.mark.host(CASES[e["case"]].host)) for r, e in EDITS.items()]
)
def test_the_advice_makes_the_case_right(rule, plain, tmp_path):
    case = CASES[EDITS[rule]["case"]]
    if case.host == "numba-cuda" and not pytest.importorskip("numba.cuda").is_available():
        pytest.skip("numba-cuda has no GPU here")
    path = tmp_path / case.path.name
    path.write_text(edited(rule), "utf-8")
    answer = plain.ask("compiled", str(path))
    assert answer["status"] == "right", answer
