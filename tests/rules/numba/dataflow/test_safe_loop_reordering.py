import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree, distinct, matrix

pytestmark = pytest.mark.host("numba")
RULE = "safe-loop-reordering"


def test_a_store_through_a_view_waits_for_the_loop_that_reads():
    def kernel(n):
        a = np.arange(n) * 1.0
        v = np.flip(a)
        t = a * 2.0
        v[0] = 50.0
        return t + a

    assert RULE in agree(kernel, lambda: [4], parallel=True).fired


def test_a_load_waits_for_the_loop_that_writes_a_row_in_place():
    def kernel(m):
        for i in prange(len(m)):
            row = m[i]
            row += 1.0
        first = m[0, 0]
        return np.ones(3) * first

    agree(kernel, lambda: [matrix()], parallel=True)


def test_an_unrelated_load_still_makes_way_for_fusion():
    def kernel(a):
        t = a * 2.0
        first = a[0]
        return t + first

    compiled = agree(kernel, distinct(1), parallel=True)
    assert (compiled.loops, compiled.fired) == (1, set())


@right((4,), parallel=True)
def test_a_store_of_what_is_there_already(n):
    a = np.ones(n)
    v = np.flip(a)
    t = a * 2.0
    v[0] = 1.0
    return t, a


test_the_advice = advice("numba/loop_reorder__helper_writes", ("parallel=True", 'parallel={"fusion": False}'))
