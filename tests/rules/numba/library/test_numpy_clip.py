from math import inf, nan

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


def test_clip_broadcasts_and_passes_nan_on():
    column, row = np.array([[2.0], [6.0], [nan]]), np.array([1.0, 5.0, nan, 20.0])
    calls = [(column, 0.0, row), (column, nan, row[:1]), (column, 3.0, row[1:2]), (column, 0.0, row[:0])]
    same(lambda a, low, high: a.clip(low, high), *calls)


def test_clip_of_times_broadcasts_and_passes_nat_on():
    times, limits = np.array([1, 5, 9], "m8[s]"), np.array([2, "NaT", 3], "m8[s]")
    same(lambda a, low: np.clip(a, low, None), (times, limits), (times[:1], limits), (times, times[:1]))


def test_an_infinite_limit_beside_an_array_of_limits():
    # Numba gives the result the type of the items.
    same(lambda a, low: np.clip(a, low, inf), (np.arange(3), np.ones(3, int)), types=False)


def test_clip_refuses_an_output_of_another_shape():
    clip = numba.njit(lambda a, out: np.clip(a, 0, 1, out))
    assert clip(np.arange(3), np.zeros(3, int)).tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match="shape|size"):
        clip(np.arange(3), np.zeros(9, int)[:2])


@right((np.arange(4, dtype=np.uint8), 2.5))
def test_integers_keep_their_type(a, high):
    return np.clip(a, 1.0, 2.0), np.clip(a, 0.5, high).astype(np.int64)


@right((np.arange(6, dtype=np.float32).reshape(3, 2).T,), callers=False)
def test_a_fortran_array_keeps_its_layout(m):
    return np.clip(m, 1.0, m[0])


def test_an_output_takes_broadcast_limits_and_nan():
    def kernel(a, high, out):
        return np.clip(a, None, high, out) is out

    column, row = np.array([[2.0], [6.0]]), np.array([[1.0, nan, 5.0]])
    same(kernel, (column, row, np.zeros((2, 3))), (row, column, np.zeros((2, 3))))


@right(
    (np.array([2**60 + 1, 5]), -inf, np.array([2**61, 3])), callers=False, promised="the items' type is kept"
)
def test_large_integers_keep_their_bits_beside_an_infinite_limit(a, low, high):
    return np.clip(a, low, high)


@pytest.mark.skipif(numba.version_info.short < (0, 68), reason="Numba takes an output of any shape")
@right((np.ones(4), np.ones(3)), callers=False)
def test_the_error_for_an_output_of_another_shape(a, out):
    return np.clip(a, 1.0, 5.0, out)


test_the_advice = advice(
    "numba/clip_nan__missing_limit", ("values.clip(floors, None)", "np.maximum(values, floors)")
)
