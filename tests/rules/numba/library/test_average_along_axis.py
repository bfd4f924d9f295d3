import numpy as np
import pytest

numba = pytest.importorskip("numba")


import kshim
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def counting(*shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape)


@pytest.mark.parametrize(
    "array", [counting(2, 3, 4), counting(2, 3).astype("f4"), np.full((4, 2), 200, "u1")]
)
def test_average_along_an_axis(array):
    with kshim.configured(enable="average-along-axis"):
        compiled = same(lambda a, k: np.average(a, k), *[(array, k) for k in (0, 1, -1, None)])
    with pytest.raises(ValueError, match="out of bounds"):
        compiled(array, 5)


@right((counting(7) / 3, -1), (np.arange(5, dtype=np.uint8), 0))
def test_the_one_axis_of_a_vector(v, axis):
    return np.average(v, axis), np.average(v, None)


test_the_advice = advice(
    "numba/ignored_kw__average_axis", ("np.average(a, axis=0)", "a.sum(axis=0) / a.shape[0]")
)
