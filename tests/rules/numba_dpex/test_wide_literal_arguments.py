import numpy as np
import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba_dpex.programs import check, checked, numbers

pytestmark = pytest.mark.host("numba-dpex")


def masks(a):
    a[a > 5] = 1 << 40
    a[a < 2] = -3


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_integer_constants_are_stored(dtype):
    check(masks, numbers(10, dtype=dtype))


@right.script
def test_a_mask_that_selects_nothing():
    def clear_large(a):
        a[a > 100] = 0

    return checked(clear_large, numbers(10))


test_the_advice = advice(
    "dpex/literal_argument__masked_zero",
    ("def work(a):", "def work(a, zero):"),
    ("= 0\n", "= zero\n"),
    ("(device)\n    return", "(device, 0.0)\n    return"),
)
