import ctypes

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, distinct, matrix, vector
from tests.rules.numba.stores import Store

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


def test_methods_that_are_called_without_being_named():
    def kernel(a):
        store = Store(a)
        return a * 2.0 + store[0], a * 3.0 + store.size, a * 4.0 + len(store)

    agree(kernel, lambda: [vector()])


def test_a_c_function_that_is_given_an_address():
    @numba.cfunc(numba.float64(numba.types.CPointer(numba.float64)))
    def clear_first(pointer):
        pointer[0] = 0.0
        return 1.0

    clear = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p)(clear_first.address)

    def kernel(a):
        address = a.ctypes.data
        return a * 2.0 - clear(address)

    agree(kernel, lambda: [vector()])


def test_keyword_and_star_arguments():
    @numba.njit
    def clear(keep, target):
        target[0] = keep[0] - 100
        return 1.0

    def kernel(a, b):
        pair = (b, a)
        return a * 2.0 + clear(target=a, keep=b), b * 2.0 + clear(*(a, b)), a * 3.0 + clear(*pair)

    agree(kernel, lambda: [vector(), vector() + 1])


@right((matrix().T, vector()))
def test_a_call_that_writes_another_array(a, b):
    return a * 2.0 + clear(b)


test_the_advice = advice(
    "numba/arrayexpr_delay__mutating_call",
    ("    return a * 2.0 + bump(a)", "    old = a.copy()\n    new = bump(a)\n    return old * 2.0 + new"),
)
