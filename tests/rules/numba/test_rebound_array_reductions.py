import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.rules.numba.kernels import agree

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
