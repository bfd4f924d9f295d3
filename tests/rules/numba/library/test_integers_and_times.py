"""Large integers, narrow ones and time spans in compiled code, against the interpreter."""

import math
from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

import kshim
from tests.rules.numba.kernels import same

pytestmark = pytest.mark.host("numba")
LARGE = 2**60 + 1


@pytest.mark.parametrize("parallel", [False, True])
def test_powers_keep_every_bit(parallel):
    def kernel(a, k):
        return np.power(a, k), a**k, a[0] ** k, pow(a[1], k), (a[0] + 10**9) ** 2

    same(kernel, *((np.array([3, -3, 0, 1]), k) for k in (0, 1, 2, 38, 39)), parallel=parallel)


def test_a_negative_exponent_of_integers_is_left_as_it_was():
    power = numba.njit(lambda a, k: a**k)
    assert [power(1, -3), power(-1, -3)] == [1, -1]
    with pytest.raises(ZeroDivisionError):
        power(0, -1)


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


def test_the_least_integer_by_minus_one():
    a, b = np.array(list(product([-(2**63), -7, 0, 7], [-1, 0, 2, -2]))).T.copy()
    same(lambda a, b: (np.mod(a, b), np.divmod(a, b), np.floor_divide(a, b)), (a, b))


@pytest.mark.parametrize("kind", [np.uint8, np.uint32])
def test_running_totals_are_wide(kind):
    def kernel(m):
        return m.cumsum(), np.cumprod(m[0]), np.nancumsum(m), np.nancumprod(m[0])

    m = np.full((2, 2), np.iinfo(kind).max, kind)
    same(kernel, (m,))


def test_running_sums_still_serve_as_offsets():
    if numba.version_info.short >= (0, 67):
        pytest.skip("Numba's own total is unsigned and wide")
    last = numba.njit(lambda items, counts: items[np.cumsum(counts) - 1])
    assert last(np.arange(9), np.array([2, 3], np.uint32)).tolist() == [1, 4]


def test_a_function_that_needs_a_narrow_running_total_still_compiles():
    if numba.version_info.short >= (0, 67):
        pytest.skip("Numba's own total is wide")
    with pytest.warns(kshim.KshimWarning, match="wide-running-totals"):
        totals = numba.njit("uint8[:](uint8[:])")(lambda a: np.cumsum(a))
    assert totals(np.array([1, 2], np.uint8)).tolist() == [1, 3]


def test_a_sum_converts_each_item():
    same(lambda m: (np.sum(m, dtype=np.int64), m.sum(dtype=np.int32)), (np.array([[2.5, -1.5], [0.9, 0.9]]),))


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_time_spans_are_divided_and_compared_as_numpy_does(unit):
    def kernel(a, b):
        return (
            np.floor_divide(a, b),
            np.mod(a, b),
            np.maximum(a, b),
            np.fmin(b, a),
            np.minimum(a, a, b.copy()),
        )

    a, b = zip(*product([-7, -4, -1, 0, 4, 4000, "NaT"], repeat=2), strict=True)
    same(kernel, (np.array(a, "m8[s]"), np.array(b, f"m8[{unit}]")))


@pytest.mark.parametrize("units", [("D", "s"), ("h", "M"), ("D", "D")])
def test_the_later_of_two_dates_respects_their_units(units):
    days = np.array(["1969-05-01", "2024-03-01", "2024-02-01", "NaT"], "M8[D]")
    operands = days.astype(f"M8[{units[0]}]"), days[::-1].astype(f"M8[{units[1]}]")
    same(lambda a, b: (np.maximum(a, b), np.fmin(a, b)), operands)


def test_nat_sorts_last():
    def kernel(a):
        return np.sort(a), np.argsort(a, kind="mergesort"), np.unique(a), np.median(a)

    same(kernel, *((np.array(a, "m8[s]"),) for a in ([3, "NaT", -1, "NaT", 3] * 5, [2, -5, 9])))
