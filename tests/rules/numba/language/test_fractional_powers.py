import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_negative_powers_are_fractions():
    def kernel(base, k, out):
        weight = pow(base, k)
        out[0] = base**k
        return base**-2 / 1, 3.0 * weight, float(base**k)

    agree(kernel, *(lambda k=k: [2, k, np.zeros(1)] for k in (-3, 0, 62)))


def test_a_power_that_is_used_as_an_integer_stays_one():
    compiled = agree(lambda k: (3**k, 3**k * 0.5, k**2), lambda: [39])
    assert type(compiled.function(39)[0]) is int


@right((3, 39, False), (1, 0, True))
def test_powers_that_are_whole(base, k, inverted):
    result = base**-1 if inverted else base
    return result, 0.1 * base**k, base**k > 0.5


test_the_advice = advice("numba/negative_power__decimal_digits", ("* 10 **", "* 10.0 **"))
