import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from kshim.core import journal
from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("fastmath", [True, {"nnan", "ninf"}])
def test_a_helper_keeps_its_tests_for_every_caller(fastmath):
    finite = njit(lambda v: len([x for x in v if np.isfinite(x)]))
    values = np.array([1.0, np.nan, np.inf])
    assert njit(fastmath=fastmath)(lambda v: finite(v))(values) == finite(values) == 1


def test_other_helpers_inherit_all_of_fastmath():
    asked, untested = njit(fastmath=True)(lambda x: np.isnan(x)), njit(lambda x: x * x)
    with journal.listening() as events:
        njit(fastmath=True)(lambda x: asked(x) + untested(x))(2.0)
    assert "kept-nan-tests" not in {event.rule for event in events}
    assert "fmul fast" in untested.inspect_llvm(untested.signatures[0])


@right.script
def test_a_helper_of_a_fastmath_function_on_finite_numbers():
    cleaned = njit(lambda x: 0.0 if np.isnan(x) else x * 2)
    return with_callers(njit(fastmath=True)(lambda x: cleaned(x) + 1), 2.5)


test_the_advice = advice(
    "numba/inherited_fastmath__test_for_nan", ("njit(is_missing)", "njit(fastmath=False)(is_missing)")
)
