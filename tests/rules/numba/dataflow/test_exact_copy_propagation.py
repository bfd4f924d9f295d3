import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS

pytestmark = pytest.mark.host("numba")


@right((3, FRACTIONS, 1), parallel=True)
def test_a_source_that_is_assigned_the_same_value(size, v, factor):
    total = 0.0
    for _ in range(3):
        last = size
        size = size * factor
        total += v.sum() * last
    return total


test_the_advice = advice("numba/stale_copy__last_size", ("njit(parallel=True)", "njit"))
