import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, distinct

pytestmark = pytest.mark.host("numba")
RULE = "exact-store-forwarding"


def double_precision(a):
    tmp, out = np.empty(len(a)), np.empty(len(a))
    for i in prange(len(a)):
        tmp[i] = np.float32(a[i] * 1e30)
        out[i] = tmp[i] * tmp[i]
    return out


def truth_value(a):
    tmp, out = np.empty(len(a), np.bool_), np.empty(len(a))
    for i in prange(len(a)):
        tmp[i] = a[i]
        if i > 0:
            out[i] = tmp[i]
        else:
            out[i] = 0.0
    return out


def updated_in_place(a):
    low = np.ones(len(a), np.uint8)
    more = np.full(len(a), 255, np.uint8)
    low += more
    return low.sum()


def negated_index(a):
    tmp = np.empty(len(a), np.int64)
    for i in prange(len(a)):
        tmp[i] = i
        a[i] = -tmp[i]


def row_copied(a):
    tmp, out = np.empty((len(a), 2)), np.empty(len(a))
    for i in prange(len(a)):
        row = np.full(2, a[i])
        tmp[i] = row
        row[0] = -1.0
        out[i] = tmp[i][0]
    return out


def written_through_a_view(a):
    tmp, out = np.empty(len(a)), np.empty(len(a))
    view = tmp[:]
    for i in prange(len(a)):
        tmp[i] = a[i]
        if i > 2:
            view[i] = 0.0
        out[i] = tmp[i]
    return out


@pytest.mark.parametrize(
    "kernel",
    [double_precision, truth_value, updated_in_place, negated_index, row_copied, written_through_a_view],
)
def test_the_load_gives_what_the_array_held(kernel):
    assert RULE in agree(kernel, distinct(1), parallel=True).fired


def test_a_value_of_the_same_type_is_left_alone():
    def kernel(a):
        t = a + a
        return t.sum()

    compiled = agree(kernel, lambda: [np.arange(8)], parallel=True)
    assert (compiled.loops, compiled.fired) == (1, set())


@right((FRACTIONS.astype("f4"), np.arange(101, dtype="u1")), parallel=True)
def test_sums_of_expressions_keep_their_bits(single, small):
    return (single * 3).sum(), (small + small).sum()


@right((FRACTIONS,), fires=False, callers=False, parallel=True)
def test_a_sum_over_a_temporary_of_single_precision(a):
    tmp, total = np.empty(len(a), np.float32), 0.0
    for i in prange(len(a)):
        tmp[i] = a[i] * 0.1
        total += tmp[i]
    return total


@right((FRACTIONS,), fires=False, callers=False, parallel=True)
def test_a_value_that_might_be_none(a):
    tmp, total = np.empty(len(a)), 0.0
    for i in prange(len(a)):
        tmp[i] = a[i] if a[i] > 0 else None
        total += tmp[i]
    return total


@right((np.zeros(4),), callers=False, parallel=True)
def test_a_body_that_compiles_only_with_the_unsigned_index_forwarded(out):
    tmp = np.empty(len(out), np.int64)
    for i in prange(len(out)):
        tmp[i] = i
        for k in (tmp[i], i):
            out[i] += k


test_the_advice = advice("numba/store_forward__uint8_wrap", ("njit(parallel=True)", "njit"))
