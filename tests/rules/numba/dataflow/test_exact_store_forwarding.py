import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.numba.kernels import FRACTIONS, agree, distinct

pytestmark = pytest.mark.host("numba")
RULE = "exact-store-forwarding"


def single_precision(a):
    tmp, out = np.empty(len(a), np.float32), np.empty(len(a))
    for i in prange(len(a)):
        tmp[i] = a[i] / 3.0
        out[i] = tmp[i]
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
    "kernel", [single_precision, truth_value, updated_in_place, row_copied, written_through_a_view]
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
