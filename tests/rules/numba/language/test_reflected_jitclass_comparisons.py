from itertools import product

import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import njit, types
from numba.experimental import jitclass

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


def test_a_jitclass_reflects_the_comparisons_that_it_lacks():
    class Price:
        def __init__(self, value):
            self.value = value

        def __lt__(self, other):
            return self.value < other.value

        def __ge__(self, other):
            return self.value >= other.value

    def kernel(a, b):
        return a < b, a <= b, a > b, a >= b

    compiled, made = numba.njit(kernel), numba.experimental.jitclass([("value", numba.float64)])(Price)
    for a, b in product([1.0, 2.0, np.nan], repeat=2):
        assert compiled(made(a), made(b)) == kernel(Price(a), Price(b))


@right.script
def test_a_comparison_on_which_both_methods_agree():
    @jitclass([("value", types.int64)])
    class Level:
        def __init__(self, value):
            self.value = value

        def __gt__(self, other):
            return self.value > other.value

        def __ge__(self, other):
            return self.value >= other.value

    return with_callers(njit(lambda a, b: Level(a) <= Level(b)), 1, 2)


test_the_advice = advice("numba/jitclass_comparison__reflected", ("and a <= b", "and b >= a"))
