from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = [pytest.mark.host("numba"), pytest.mark.filterwarnings("ignore:ufunc.reduce")]


add = numba.vectorize(["int64(int64, int64)"], identity=0)(lambda a, b: a + b)


def test_reduce_takes_any_axes_and_one_initial_value():
    block = np.arange(48).reshape(2, 3, 4, 2)
    same(lambda a, axes: add.reduce(a, axes), *product([block], [(1, 2, 3), (3, 0, -2), (0, 1, 2)]))
    same(lambda a: add.reduce(a, axis=(2, 0), initial=5), [block[0]], [block[0, :, :, :1].copy()])


total = numba.vectorize(["float64(float64, float64)"], identity=0)(lambda a, b: a + b)


@right.script
def test_an_initial_value_that_is_counted_once_or_changes_nothing():
    reduced = numba.njit(lambda m, first: total.reduce(m, axis=(0, 1), initial=first if len(m) else None))

    @numba.njit(parallel=True)
    def callers(m, column):
        found = np.zeros(2)
        for i in numba.prange(2):
            found[i] = reduced(m, 0.0) + reduced(column, 0.1)
        return found

    m = np.arange(12.0).reshape(4, 3) / 7
    return lambda: callers(m, m[:, 1:2].copy())


test_the_advice = advice("numba/ufunc_reduce__opening_balance", (", initial=5)", ") + 5"))
