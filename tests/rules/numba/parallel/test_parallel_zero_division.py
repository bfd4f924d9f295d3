import math

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, prange

import kshim
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@pytest.fixture(autouse=True, scope="module")
def enabled():
    with kshim.configured(enable="parallel-zero-division"):
        yield


def test_python_numbers_raise():
    @njit(parallel=True)
    def kernel(m, which, width):
        total = 0.0
        rows, _ = m.shape
        for i in prange(4):
            if which == 0:
                total += i % width
            elif which == 1:
                total += 1 / (rows - 2)
            elif which == 2:
                for j in range(i):
                    total += math.pi // math.sin(j)
            elif width:
                total += i // width
        return total

    for which in range(3):
        with pytest.raises(ZeroDivisionError):
            kernel(np.ones((2, 2)), which, 0)
    assert [kernel(np.ones((3, 2)), *given) for given in ((0, 3), (1, 0), (3, 0))] == [3, 4, 0]


def test_a_handler_in_the_loop_runs():
    def kernel(n):
        out = np.zeros(n)
        for i in prange(n):
            try:
                out[i] = 6 / (int(i) - 2)
            except Exception:
                out[i] = 99
        return out

    agree(kernel, lambda: [4], parallel=True)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_numpys_numbers_give_numpys_result():
    def kernel(v, scale):
        out = np.zeros(len(v))
        for i in prange(len(v)):
            out[i] = 1 / v[i] + (v[i] + 1) / i + 1 / scale + 1 / np.sqrt(i)
        return out

    done = agree(kernel, lambda: [np.arange(3.0), np.float64(0)], parallel=True)
    assert "parallel-zero-division" not in done.fired


def test_the_error_model_of_numpy_is_kept():
    @njit(parallel=True, error_model="numpy")
    def kernel(n):
        total = 0.0
        for i in prange(n):
            total += 1 / i
        return total

    assert kernel(2) == math.inf


def test_an_inlined_function_keeps_its_error_model():
    inverse = njit(inline="always", error_model="numpy")(lambda x: 1.0 / x)

    @njit(parallel=True)
    def kernel(n):
        total = 0.0
        for i in prange(n):
            total += inverse(i)
        return total

    assert kernel(2) == math.inf


test_the_advice = advice("numba/parallel_zero__pole_of_a_curve", ("in prange(n)", "in range(n)"))
