from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_parallel_ufunc_methods():
    add = numba.vectorize(["int64(int64, int64)"], target="parallel", identity=0)(lambda a, b: a + b)
    x = np.arange(600_000)
    for array in (x, x[::-2], x.reshape(3, -1), x.reshape(-1, 3)[:2000]):
        for method, axis in product(("reduce", "accumulate"), (0, -1)):
            np.testing.assert_equal(getattr(add, method)(array, axis), getattr(np.add, method)(array, axis))
    np.testing.assert_equal(add.reduceat(x, [0, 500_000]), np.add.reduceat(x, [0, 500_000]))
    y = x.copy()
    add(y[1:], 1, out=y[:-1])
    np.testing.assert_equal(y[:-1], x[1:] + 1)


@right.script
def test_steps_that_do_not_depend_on_each_other():
    """Compiled code cannot call a parallel ufunc."""
    add = numba.vectorize(["float64(float64, float64)"], target="parallel")(lambda a, b: a + b)

    def run():
        m = np.arange(12.0).reshape(4, 3) / 7
        return add(m, 0.1, out=m), add(m[:, 0], m[:, 1], out=m[:, 2]), add.reduce(m, axis=0)

    return run


test_the_advice = advice(
    "numba/vectorize_parallel__accumulate", ('target="parallel")(add)', 'target="cpu")(add)')
)
