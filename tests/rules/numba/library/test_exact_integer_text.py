import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_integers_around_each_power_of_ten_and_at_the_ends():
    near = [sign * (10**power + step) for power in range(20) for step in (-1, 0) for sign in (1, -1)]
    for kind in (np.int64, np.uint64, np.int8):
        least, most = np.iinfo(kind).min, np.iinfo(kind).max
        same(lambda n: f"{n}", *([kind(n)] for n in (least, most, *near) if least <= n <= most))


@right((-(10**14) - 7, np.int8(-127)), (2**62, np.int8(0)))
def test_integers_that_numba_spells(n, small):
    return str(n), str(small)


test_the_advice = advice(
    "numba/integer_text__fifteen_nines", ("str(n)", "str(n // 10**9) + str(n % 10**9 + 10**9)[1:]")
)
