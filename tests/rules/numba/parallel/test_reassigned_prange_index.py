import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, matrix, vector

pytestmark = pytest.mark.host("numba")


def test_a_changed_copy_of_the_index_is_the_subscript():
    def kernel(parents, m):
        out = np.zeros(len(parents))
        for i in prange(len(parents)):
            root, row = i, i
            for _ in range(9):
                root = parents[root]
            if row >= len(m):
                row = len(m) - 1
            out[i] = m[row, 1] + 100 * root
        return out

    agree(kernel, lambda: [np.array([0, 0, 1, 3, 3, 4]), matrix()], parallel=True)


def test_a_copy_that_meets_only_unsigned_values_stays_unsigned():
    def kernel(parents, m, count):
        out = np.zeros(len(parents))
        for i in prange(count):
            row = i
            if parents[i] > 0:
                row = parents[i]
            out[i] = m[row, 1]
        return out

    agree(kernel, lambda: [np.array([0, 2, 1], np.uint64), matrix(), np.uint64(3)], parallel=True)


def test_the_index_itself_stays_unsigned():
    def kernel(v):
        out = np.zeros(4, np.uint64)
        for i in prange(4):
            j = i
            if v[i] > 99:
                j = 0
            out[i] = np.uint64(v[j]) + (np.uint64(2**63 + 1) + i) % np.uint64(1000)
        return out

    assert numba.njit(parallel=True)(kernel)(np.arange(4.0)).tolist() == [809, 811, 813, 815]


def test_a_copy_that_stays_the_index_keeps_the_unsigned_loop():
    def kernel(v):
        for i in prange(len(v)):
            j = i
            if v[j] > 3:
                v[j] = 0

    assert "reassigned-prange-index" not in agree(kernel, lambda: [vector()], parallel=True).fired


@right((vector(), 99), parallel=True)
def test_a_copy_keeps_its_type_outside_subscripts(a, limit):
    out = np.zeros(len(a))
    for i in prange(len(a)):
        j = i
        if a[i] > limit:
            j = i - 1
        out[i] = a[j] + j * 2**62
    return out


@right((vector(), (0.0, 0.5)), fires=False, callers=False, parallel=True)
def test_a_float_key_in_a_loop_that_stays_serial(a, keys):
    table = {keys[0]: 1.0, keys[1]: 2.0}
    for i in prange(1):
        assert a[i] > 0
        key = i
        if a[i] > 1:
            key = i + 0.5
        a[i] = table[key]


def test_a_float_key_stays_a_float():
    def kernel(a):
        table = {0.0: 1.0, 1.0: 2.0, 1.5: 3.0}
        for i in prange(2):
            key = i
            if a[i] > 5:
                key = i + 0.5
            a[i] = table[key]

    agree(kernel, (vector(),), parallel=True)


test_the_advice = advice("numba/reassigned_index__left_neighbour", ("prange(len(a))", "prange(0, len(a))"))
