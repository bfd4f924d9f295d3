import itertools

import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, counting

pytestmark = pytest.mark.host("numba")


def test_slice_lengths():
    def kernel(a, b, lo, hi):
        lengths = len(a[lo:hi]), len(a[:hi]), len(b[:hi]), len(a[-4:]), len(a[:-3]), len(a[3:]), len(a[1:-1])
        return lengths, a[lo:hi] + 1, a[:-5] * 2, a[-7:].sum(), b[:hi].sum(), len(np.ones(4)[3:1])

    bounds = itertools.product(range(7), (-8, -2, 0, 1, 4), (-7, -1, 0, 2, 9))
    agree(kernel, *[(counting(n), counting(3), lo, hi) for n, lo, hi in bounds], parallel=True)


def test_slices_of_provably_equal_length_still_fuse():
    def kernel(a):
        return (a[1:] - a[:-1]).sum()

    assert agree(kernel, (counting(5),), (counting(1),), (counting(0),), parallel=True).fusions == 1


@right((FRACTIONS, FRACTIONS[:50].copy(), 40), (FRACTIONS, FRACTIONS, 1), parallel=True)
def test_slices_within_their_arrays(a, b, k):
    return (a[1:k] * b[: k - 1]).sum()


test_the_advice = advice("numba/parfor_slice_size__neg_stop_const", ("njit(parallel=True)", "njit"))
