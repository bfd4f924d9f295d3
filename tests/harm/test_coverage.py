"""Each rule has one test file for each of its hosts, with right programs if it is a default."""

import ast

import pytest

from kshim.hooks import policy
from kshim.rules import catalog
from tests.harm.plugin import ROOT, RULE_OF

DEFAULTS = {bug.rule for bug in policy.bugs() if bug.default}
FILES = [path for path, rule in RULE_OF.items() if rule in DEFAULTS]


def right_programs(path):
    """The decorator of each. The file is only read, since its host may be missing here."""
    tree = ast.parse(path.read_text("utf-8"))
    decorators = [each for node in tree.body for each in getattr(node, "decorator_list", ())]
    return [each for each in decorators if ast.unparse(each).startswith(("right(", "right.script"))]


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT / "tests/rules")))
def test_a_default_rule_has_a_right_program_with_callers(path):
    found = right_programs(path)
    assert [each for each in found if "callers=False" not in ast.unparse(each)]


@pytest.mark.parametrize("rule", catalog.ids())
def test_a_rule_has_a_test_of_its_advice(rule):
    texts = [path.read_text("utf-8") for path, its in RULE_OF.items() if its == rule]
    assert any("test_the_advice = advice(" in text for text in texts)


def test_each_test_file_is_that_of_a_rule():
    assert set(ROOT.glob("tests/rules/**/test_*.py")) == RULE_OF.keys()
