import numpy as np
import pytest

numba = pytest.importorskip("numba")
from numba import njit

from tests.rules.numba.kernels import agree, distinct

pytestmark = pytest.mark.host("numba")
RULE = "timely-array-expressions"


@njit
def clear(a):
    a[0] = 0.0
    return 1.0


@njit
def clear_tail(a):
    return clear(a[1:])


@njit
def total(a):
    result = 0.0
    for x in a:
        result += x
    return result


def nested_helper(a):
    return -(a + 1.0) * 2.0 + clear_tail(a) * a


def inner_function(a):
    def change():
        a[1] = 9.0
        return 2.0

    return a * 3.0 - change()


def ufunc_output(a):
    return a * 2.0 + np.negative(a, a)


@pytest.mark.parametrize("kernel", [nested_helper, inner_function, ufunc_output])
def test_operands_are_read_in_their_turn(kernel):
    assert RULE in agree(kernel, distinct(1)).fired


def test_in_parallel():
    assert RULE in agree(nested_helper, distinct(1), parallel=True).fired


def test_calls_that_only_read_leave_one_loop():
    def kernel(a):
        return a * 2.0 + total(a) * a.max() - np.sum(a) + clear(np.ones(2))

    assert agree(kernel, distinct(1)).fired == set()
