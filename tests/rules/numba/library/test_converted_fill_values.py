import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_the_value_is_converted():
    def kernel(x):
        return np.full(2, x, int), np.full((1, 1), x, dtype=bool)

    # Numba gives the array the type of the value.
    same(kernel, (2.5,), (-0.5,), (0.0,), (-7,), types=False)


@right((-3.0, 1), (0.0, 0))
def test_values_that_the_dtype_holds(x, n):
    return np.full(2, x, dtype=int), np.full(2, n, dtype=bool), np.identity(2, int)


test_the_advice = advice("numba/fill_value__whole_levels", ("level, dtype=int", "level, dtype=np.int64"))
