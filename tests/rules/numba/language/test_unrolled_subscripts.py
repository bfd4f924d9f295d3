import pytest

numba = pytest.importorskip("numba")

from numba import literal_unroll

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_a_subscript_in_an_unrolled_loop_is_its_own():
    def kernel(k):
        digits = (1, 2, 3)
        found = 0
        for digit in literal_unroll(digits):
            found = 1000 * found + 100 * digits[k] + 10 * digit + digits[2 - k]
        return found

    assert "unrolled-subscripts" in agree(kernel, lambda: [0]).fired


@right((1,))
def test_a_subscript_that_counts_only_in_its_own_turn(k):
    digits = (4, 5)
    found = 0
    for digit in literal_unroll(digits):
        found += digit * digits[k] * (digit == 5)
    return found


test_the_advice = advice(
    "numba/unrolled_subscript__weight_of_another_turn", ("literal_unroll(weights)", "weights")
)
