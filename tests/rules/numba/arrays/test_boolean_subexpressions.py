import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")

A, B = np.array([True, True, False, False]), np.array([True, False, True, False])


@pytest.mark.parametrize(
    "condition", [lambda a, b: ~(a * b), lambda a, b: (a + b) == a, lambda a, b: (a + b) * 1.5 > 2]
)
def test_a_condition_gives_numpys_result(condition):
    assert numba.njit(condition)(A, B).tolist() == condition(A, B).tolist()


@pytest.mark.parametrize("number", [lambda a, b: (a + b) * 1.5, lambda a, b: ((a + b) * a + b) * 2])
def test_a_number_keeps_machine_integers(number):
    assert numba.njit(number)(A, B).tolist() == number(A.astype(int), B.astype(int)).tolist()


@pytest.mark.parametrize("parallel", [False, True])
def test_a_sum_of_masks_counts_each_item_once(parallel):
    agree(lambda v: ((v > 1) + (v > 2)) * v > 4, lambda: [np.arange(5.0)], parallel=parallel)


@right((A, ~A, np.arange(4, dtype=np.uint8), np.full(4, 2, np.int8)))
def test_a_sum_of_masks_that_goes_on_into_arithmetic(a, b, small, signed):
    return ((a + b) * small - signed < 0) | ((a * b) == a)


test_the_advice = advice("numba/boolean_subexpression__outside_a_band", (") * (", ") & ("))
