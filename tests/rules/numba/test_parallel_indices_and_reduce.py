from functools import reduce

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange  # noqa: E402

from tests.rules.numba.kernels import agree, matrix, vector  # noqa: E402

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


def test_a_copy_that_stays_the_index_keeps_the_unsigned_loop():
    def kernel(v):
        for i in prange(len(v)):
            j = i
            if v[j] > 3:
                v[j] = 0

    assert "reassigned-prange-index" not in agree(kernel, lambda: [vector()], parallel=True).fired


@pytest.mark.parametrize(
    "kernel",
    [lambda v: reduce(lambda x, y: x + y, v, 0.5), lambda v: reduce(lambda x, y: x or y, v > 7, False)],
)
def test_reduce_keeps_its_start_and_its_choices(kernel):
    agree(kernel, lambda: [np.arange(9)], parallel=True)


def test_a_plain_reduce_stays_parallel():
    assert agree(lambda v: reduce(lambda x, y: x + y, v, 0), lambda: [vector()], parallel=True).loops == 1
