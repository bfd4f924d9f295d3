import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.rules.numba.kernels import agree, vector

pytestmark = pytest.mark.host("numba")


def root(x):
    if x < 0:
        raise ValueError("negative", x)
    return x * 2


checked = numba.njit(root)


def spoiled(*places):
    values = np.ones(8)
    values[list(places)] = -1
    return values


def total(values):
    result = 0.0
    for i in prange(len(values)):
        result += checked(values[i])
    return result


def assert_raises_in_any_thread(function):
    for places in [(0,), (7,), range(8)] * 3:
        with pytest.raises(ValueError, match="negative.*-1"):
            function(spoiled(*places))
        assert np.sum(function(np.ones(8))) == 16


def test_a_reduction():
    assert_raises_in_any_thread(numba.njit(parallel=True, nogil=True)(total))


def test_a_ufunc():
    assert_raises_in_any_thread(numba.vectorize(["f8(f8)"], target="parallel")(root))


def test_a_gufunc():
    def double(x, out):
        out[0] = checked(x)

    assert_raises_in_any_thread(numba.guvectorize(["void(f8, f8[:])"], "()->()", target="parallel")(double))


def test_a_compiled_caller_can_catch_it():
    inner = numba.njit(parallel=True)(total)

    @numba.njit
    def caller(values):
        try:
            return inner(values)
        except Exception:
            return -1.0

    assert (caller(spoiled(7)), caller(np.ones(8))) == (-1, 16)


def test_a_failed_bounds_check():
    @numba.njit(boundscheck=True)
    def item(a, i):
        return a[i]

    @numba.njit(parallel=True)
    def shifted(a, out):
        for i in prange(len(a)):
            out[i] = item(a, i + 1)

    with pytest.raises(IndexError):
        shifted(np.ones(8), np.ones(8))


def test_a_loop_that_cannot_raise_is_left_alone():
    def kernel(a, b):
        for i in prange(len(a)):
            a[i] = np.sqrt(b[i]) / a[i]

    assert "raise-from-threads" not in agree(kernel, lambda: [vector() + 1, vector()], parallel=True).fired


def test_a_lookup_that_no_iteration_reaches_does_not_raise():
    @numba.njit(parallel=True)
    def kernel(a, empty, table):
        for i in prange(len(a)):
            if a[i] > 0:
                a[i] = table[5]
        for i in prange(len(empty)):
            empty[i] = table[5]
        return a.sum()

    table = numba.typed.Dict()
    table[1] = 2.0
    assert kernel(np.zeros(3), np.zeros(0), table) == 0
    with pytest.raises(KeyError):
        kernel(np.ones(3), np.zeros(0), table)
