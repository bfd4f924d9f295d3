import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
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


def test_the_index_and_its_negative_in_one_tuple():
    def kernel(n):
        out = np.zeros(n)
        for i in prange(0, n):
            for k in (i, -i):
                out[i] += min(k, 2)
        return out

    agree(kernel, (4,), parallel=True)


@right((np.full(4, 2**62 + 1, "u8"),), fires=False, callers=False, parallel=True)
def test_a_variable_that_holds_the_index_or_a_uint64(large):
    out = np.zeros(len(large), np.uint64)
    for i in prange(0, len(large)):
        out[i] = large[i] if i > 1 else i * i
    return out


@right((np.arange(4, dtype="u8"),), callers=False, parallel=True)
def test_the_index_and_its_double_in_one_tuple(a):
    out = np.zeros(len(a))
    for i in prange(0, len(a)):
        for k in (i, i + i):
            out[i] += k
    return out


test_the_advice = advice("numba/fusion_index_sign__negated", ("= -i", "= -np.int64(i)"))
