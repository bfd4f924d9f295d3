import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_each_loop_keeps_the_sign_of_its_own_index():
    def kernel(n):
        out, hashes = np.zeros(n), np.zeros(n, np.uint64)
        for i in prange(n):
            hashes[i] = (i * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(3)
        for i in prange(0, n):
            out[i] = -i
            for j in range(i):
                out[i] += j - i
        return out, hashes

    assert agree(kernel, (8,), parallel=True).loops == 1


@right((8,), parallel=True)
def test_a_hash_of_the_index_of_the_first_loop(n):
    out, hashes = np.zeros(n), np.zeros(n, np.uint64)
    for i in prange(n):
        hashes[i] = (i * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(3)
    for i in prange(0, n):
        out[i] = i * i
    return out, hashes


@right((8,), fires=False, callers=False, parallel=True)
def test_a_hash_of_an_index_that_fusion_makes_unsigned(n):
    hashes = np.zeros(n, np.uint64)
    for i in prange(0, n):
        hashes[i] = (i * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(3)
    return hashes
