import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_a_negative_exponent_of_integers_is_left_as_it_was():
    power = numba.njit(lambda a, k: a**k)
    assert [power(1, -3), power(-1, -3)] == [1, -1]
    with pytest.raises(ZeroDivisionError):
        power(0, -1)


def test_a_power_keeps_every_bit():
    same(lambda n, k: (n**k, pow(n, k)), (3, 39), (-3, 39), (10**8 + 1, 2))


@right((-3, 5, np.uint8(2)), (0, 0, np.uint8(0)), (-1, 100_001, np.uint8(3)))
def test_powers_that_fit_a_float(n, k, small):
    return n**k, small**small


test_the_advice = advice("numba/rounded_power__last_digit", ("n**2", "n * n"))
