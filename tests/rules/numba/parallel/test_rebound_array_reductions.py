import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange

from tests.harm import right
from tests.rules.numba.kernels import FRACTIONS, agree, counting

pytestmark = pytest.mark.host("numba")


def rows():
    return [np.arange(12.0).reshape(4, 3) % 5, np.zeros(3)]


def test_a_conditional_ufunc_leaves_the_first_array_alone():
    def kernel(m, top):
        for i in numba.prange(len(m)):
            if i != 1:
                top = np.maximum(top, m[i])
        return top

    agree(kernel, rows, parallel=True)


def test_an_update_in_place_stays_parallel():
    def kernel(m, total):
        for i in numba.prange(len(m)):
            row = m[i]
            row = row * 2
            total += row
        return total

    assert "rebound-array-reductions" not in agree(kernel, rows, parallel=True).fired


def beside_a_sum(m, limit):
    top, total = np.zeros(1), 0.0
    for i in prange(len(m)):
        total += m[i, 0]
        if m[i, 0] > limit:
            top = top + m[i]
    return top, total


def test_an_update_that_would_be_lost_beside_a_sum_is_refused():
    with pytest.raises(ValueError, match="update it with"):
        njit(parallel=True)(beside_a_sum)(counting(4, 1), 2)


test_an_update_that_never_runs_beside_a_sum = right((FRACTIONS[:, None], 9), callers=False, parallel=True)(
    beside_a_sum
)


def test_a_sum_beside_an_update_in_every_iteration():
    def kernel(m, weighted):
        weights = 0.0
        for i in prange(len(m)):
            weights += m[i, 0]
            weighted = weighted + m[i]
        return weighted, weights

    agree(kernel, rows, parallel=True)


@right(rows, parallel=True)
def test_an_update_that_never_runs_beside_a_division_by_zero(m, top):
    out = np.empty(len(m))
    for i in prange(len(m)):
        out[i] = 1 / m[i, 0]
        if m[i, 0] > 99:
            top = top + m[i]
    return top, out
