from math import inf, nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_nan_reaches_the_result_however_the_function_is_called():
    middle = np.median

    def kernel(m):
        return middle(*(m,)), np.linalg.norm(m, ord=1), np.linalg.norm(m[0], -inf)

    spoiled = [np.where(np.arange(6) == at, nan, np.arange(6.0)).reshape(3, 2).T for at in (0, 2, 5, 6)]
    same(kernel, *zip(spoiled), fastmath={"contract"})


def test_a_complex_maximum_with_a_nan():
    calls = [(np.array(items),) for items in ([1j, nan, 2], [1j, 3, 2])]
    same(lambda z: (z.max(), np.min(z)), *calls)


@right((np.float32([3, -0.5]), np.array([complex(nan, 2), 1j])))
def test_no_nan_or_one_that_numba_finds(v, z):
    return np.linalg.norm(v, inf), z.max().imag


@right((np.float32([3, 1, 0.1, 7]),), callers=False)
def test_a_median_keeps_its_type(v):
    return np.median(v)


@right((np.array([[complex(inf, nan), 1], [2, complex(nan, -inf)]]),), callers=False)
def test_an_infinite_magnitude_with_a_nan_part(z):
    return np.linalg.norm(z[0], inf), np.linalg.norm(z[1], -inf), np.linalg.norm(z, 1)


test_the_advice = advice(
    "numba/median_nan__gap",
    ("return np.median(values)", "return np.nan if np.isnan(values).any() else np.median(values)"),
)
