"""Every shipped case, on the real stack of this environment: without kshim, with it, and the reference."""

from functools import cache

import pytest

from kshim.hooks import policy
from kshim.matrix import cases, runner, verdicts
from kshim.rules.registry import RULES

CASES = cases.load(policy.bugs())


@cache
def stack_of(host):
    return runner.describe(runner.Environment("here", host))[0]


@pytest.fixture(scope="module")
def cell_of(request):
    """One pair of workers a host runs the selected cases."""
    chosen = [
        item.callspec.params["case"] for item in request.session.items if "cell_of" in item.fixturenames
    ]

    @cache
    def cells(host):
        mine = [case for case in chosen if case.host == host]
        return {
            cell.case: cell for cell in runner.run(runner.Environment("here", host), stack_of(host), mine)
        }

    return lambda case: cells(case.host)[case.name]


def marked(case):
    rules = [RULES.get(bug.rule) for bug in case.bugs]
    by_release = [pytest.mark.by_release] if rules and all(r and r.depends_on_release for r in rules) else []
    return pytest.param(case, id=case.name, marks=[pytest.mark.host(case.host), *by_release])


@pytest.mark.parametrize("case", list(map(marked, CASES)))
def test_case(case, cell_of):
    if case.host == "numba-cuda" and not pytest.importorskip("numba.cuda").is_available():
        pytest.skip("numba-cuda has no GPU here")
    if case.path.suffix == ".ll":
        pytest.skip("only a stack with Intel's GPU compiler can judge it")
    cell = cell_of(case)
    assert cell.verdict not in verdicts.FAILING, cell
    assert cell.unpatched, cell.reason
    # Only a program that the stack itself refuses, and that no table claims, may fail to run.
    assert cell.patched.status == "right" or (not cell.gated and not case.control), cell


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_is_a_control_or_belongs_to_a_bug(case):
    assert case.control != bool(case.bugs)


@pytest.mark.parametrize("bug", policy.bugs(), ids=lambda bug: bug.id)
def test_a_bug_that_was_seen_has_a_case(bug):
    assert bug.evidence == "reported" or any(bug in case.bugs for case in CASES)
