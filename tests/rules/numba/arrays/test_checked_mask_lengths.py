import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, counting

pytestmark = pytest.mark.host("numba")


def test_a_mask_is_held_against_its_own_axis():
    def kernel(m, mask):
        m[:, mask] = 0

    function = agree(kernel, lambda: [np.ones((2, 3)), np.array([True, False, True])]).function
    for length in 2, 4:
        with pytest.raises(IndexError, match="boolean index"):
            function(np.ones((2, 3)), np.zeros(length, bool))


@right((counting(2, 3), np.array([True, False, True])), (counting(2, 3), np.zeros(0, bool)))
def test_a_mask_after_an_ellipsis_and_an_empty_one(m, mask):
    return m[..., mask]


test_the_advice = advice(
    "numba/mask_length__from_differences",
    (
        "    return values[values[1:] > values[:-1]]",
        "    mask = values[1:] > values[:-1]\n"
        "    if len(mask) != len(values):\n"
        "        raise IndexError\n"
        "    return values[mask]",
    ),
)
