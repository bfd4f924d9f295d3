import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@right((3,), parallel=True)
def test_a_loop_whose_print_is_not_reached(n):
    total = 0
    for i in prange(n):
        total += i
        if i > n:
            print(i)
    return total


test_the_advice = advice("numba/cache_entry__printing_loop", ("cache=True", "cache=False"))
