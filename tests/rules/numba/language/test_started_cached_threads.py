import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@right((3,), parallel=True, fires=False)
def test_a_function_that_is_parallel_itself(n):
    total = 0
    for i in prange(n):
        total += i
    return total


test_the_advice = advice("numba/cached_caller__of_a_parallel_sum", ("cache=True", "cache=False"))
