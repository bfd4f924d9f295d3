import math
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")


LARGE = 2**60 + 1


def test_rounding_an_integer_leaves_it():
    def kernel(n):
        return round(n), math.floor(n), math.ceil(n), math.trunc(n), np.round(np.array([n]), 2), round(n / 2)

    same(kernel, (LARGE,), (-LARGE,), (7,))
    same(lambda n, k: np.round(n, k), (1234, -2), (1234, 2))


def test_a_range_of_large_unsigned_integers():
    compiled = numba.njit(lambda a, b, step: np.arange(a, b, step, np.uint64))
    for start, length, step in product([5, 2**63 + 1], [0, 1, 7, -4], [1, 3, -2]):
        got = compiled(np.uint64(start), np.uint64(start + length), step)
        assert got.tolist() == list(range(start, start + length, step))


def test_the_median_of_the_largest_integers():
    calls = [np.array(items) for items in ([2**63 - 9, 5, 2**62, 2**63 - 1], [-(2**63)] * 2, [4, 1], [3])]
    same(lambda a: np.median(a), *zip(calls))


@right((-1234, np.uint64(7)))
def test_integers_that_fit_a_float(n, u):
    return round(n), math.floor(n), math.ceil(u), np.round(n, 2), np.arange(u, u + u, 2, np.uint64)


@right((np.uint64(2**53 - 2), np.uint64(2**53)), (np.uint64(2**60), np.uint64(2**60)))
def test_a_large_range_that_floats_hold(start, stop):
    return np.arange(start, stop, dtype=np.uint64), np.arange(start, stop, 2, np.dtype("i8"))


test_the_advice = advice(
    "numba/large_integer__nanoseconds", ("math.floor(time)", "time"), ("round(time)", "time")
)
