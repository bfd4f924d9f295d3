import numpy as np
import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba_dpex.programs import check, checked, dx, numbers

prange = pytest.importorskip("numba").prange
pytestmark = pytest.mark.host("numba-dpex")


def two_rounds(a, total):
    for _ in range(2):
        for i in prange(a.shape[0]):
            total += a[i]
    return total


def count_and_product(a):
    count, product = 5, 3.0
    for i in prange(a.shape[0]):
        count += a[i] > 4
        product *= a[i]
    return count, product


def test_a_sum_goes_on_from_its_value():
    compiled = dx.dpjit(two_rounds)
    for size in (3, 8, 21):
        check(compiled, numbers(size), views=lambda a: (a, 1000.5))


def test_variables_of_other_types_than_the_array():
    check(count_and_product, numbers(10, dtype=np.float32))


@right.script
def test_a_sum_from_zero_and_a_product_from_one_keep_their_bits():
    def totals(a):
        total, product = 0.0, 1.0
        for i in prange(a.shape[0]):
            total += a[i]
            product *= a[i]
        return total, product

    return checked(totals, np.tile([0.5, -3.0, -0.0, 8.0], 8))


test_the_advice = advice(
    "dpex/reduction_variable__initial_value",
    ("total = 100.0", "total = 0.0"),
    ("return total", "return total + 100.0"),
)
