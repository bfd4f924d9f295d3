import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import vector

pytestmark = pytest.mark.host("numba")


@pytest.mark.parametrize("values", [np.ones(2), np.ones(9), np.ones(5), (1.0, 1.0)])
def test_an_assignment_that_fails_in_try_writes_nothing(values):
    def kernel(row, values):
        try:
            row[:] = values
        except Exception:
            return row - 1
        return row

    np.testing.assert_equal(numba.njit(kernel)(np.zeros(5), values), kernel(np.zeros(5), values))


@right((np.zeros(5), vector(5)), (np.zeros(5), vector(1)))
def test_an_assignment_that_succeeds_in_try(row, values):
    try:
        row[:] = values
    except Exception:
        return -1.0
    return row[4]


test_the_advice = advice(
    "numba/failed_assignment__short_row",
    ("        row[:] = values", "        if len(values) == len(row):\n            row[:] = values"),
)
