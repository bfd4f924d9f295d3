import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_each_raise_has_its_own_arguments():
    @numba.njit
    def other(x):
        raise ValueError(np.uint64(x))

    @numba.njit(inline="always")
    def inlined(text):
        raise ValueError(text)

    @numba.njit
    def kernel(x, text):
        if x == 0:
            raise ValueError(x - 1)
        if x == 1:
            inlined(text + "!")
        other(x)

    for x, wanted in (0, -1), (1, "hot!"), (-1, 2**64 - 1):
        with pytest.raises(ValueError) as caught:
            kernel(x, "hot")
        assert caught.value.args == (wanted,)


@right((1,), (-1,))
def test_one_error_with_a_variable(x):
    if x < 0:
        raise ValueError(x)
    return x


test_the_advice = advice(
    "numba/error_argument__two_messages",
    ("raise ValueError(text)\n    if", "raise ValueError('too low')\n    if"),
    ("raise ValueError(text)", "raise ValueError('too high')"),
)
