import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import FRACTIONS, agree, vector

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


def test_sizes_that_differ_in_a_prange_raise_numpys_error_and_numbas():
    @numba.njit(parallel=True)
    def kernel(out, row):
        for i in numba.prange(len(out)):
            out[i, :] = row * 2

    with pytest.raises(ValueError, match="Sizes of") as caught:
        kernel(np.zeros((8, 4)), np.ones(3))
    assert isinstance(caught.value, AssertionError)


def test_allocations_that_no_iteration_reaches_do_not_raise():
    def kernel(a, empty, window):
        for i in prange(len(a)):
            if window > 0:
                scratch = np.empty(window)
                scratch[0] = a[i]
                a[i] = scratch[0] * 2
        for i in prange(len(empty)):
            scratch = np.empty(window)
            scratch[0] = empty[i]
            empty[i] = scratch[0] * 2

    agree(kernel, (np.ones(3), np.ones(0), -1), (np.ones(3), np.ones(2), 2), parallel=True)


@right((FRACTIONS,), parallel=True)
def test_a_helper_that_could_raise(values):
    result = 0.0
    for i in prange(len(values)):
        result += checked(values[i])
    return result


def test_an_exception_leaks_nothing(python):
    program = """
        import kshim, numpy as np
        from numba import njit, prange
        from numba.core.runtime import rtsys

        @njit
        def checked(x):
            if x < 0:
                raise ValueError("negative", x)
            return x

        @njit(parallel=True)
        def kernel(values):
            sums, total = np.cumsum(values), 0.0
            for i in prange(len(values)):
                total += checked(values[i]) * sums[i]
            return total + sums[0]

        values = -np.ones(8)
        try:
            kernel(values)
        except ValueError:
            pass
        counts = rtsys.get_allocation_stats()
        print(counts.alloc - counts.free, counts.alloc > 0)
    """
    assert python(program, NUMBA_NRT_STATS=1, NUMBA_NUM_THREADS=2).stdout == "0 True\n"


test_the_advice = advice(
    "numba/parallel_exception__helper_in_prange",
    (
        "    out = np.zeros(values.size)\n",
        "    if values.min() < 0:\n        raise ValueError\n    out = np.zeros(values.size)\n",
    ),
)
