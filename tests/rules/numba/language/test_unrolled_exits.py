import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import literal_unroll, njit

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_an_unrolled_loop_hands_its_variables_to_its_exits():
    def kernel(parts, least):
        n = total = 0
        for part in literal_unroll(parts):
            n = len(part)
            total = n * 2
            if n > least + 1:
                return n
            if n > least:
                break
        else:
            return -1
        return total

    agree(kernel, *(lambda least=least: [(np.arange(2), np.arange(4.0)), least] for least in (0, 1, 2, 9)))


@right(((np.arange(2), np.arange(4.0)), 9))
def test_an_exit_that_is_not_taken(parts, least):
    n = 0
    for part in literal_unroll(parts):
        n = len(part)
        if n > least:
            return n
    return -1


@right.script
def test_a_variable_of_several_types():
    @njit
    def first_above(items, least):
        last = 0
        for item in literal_unroll(items):
            last = item
            if least < 0:
                return last
        return -1

    return lambda: (first_above((1, 2.5), 9), first_above((1, "a"), 9))


test_the_advice = advice("numba/unrolled_exit__first_long_part", ("return -1", "return -1 + 0 * n"))
