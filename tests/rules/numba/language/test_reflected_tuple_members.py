import pytest

numba = pytest.importorskip("numba")

from numba import njit

from tests.harm import right
from tests.harm.callers import with_callers
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


@right.script
def test_lists_in_a_tuple_that_are_only_read():
    size, pair = njit(lambda pair: len(pair[0]) + pair[1][0]), ([1.5], [2, 3])
    compiled = with_callers(njit(lambda n: size(([0.5], [n]))), 1)
    return lambda: (size(pair), pair, compiled())


def test_a_change_reaches_the_caller():
    agree(lambda pair: (pair[0].append(1), pair[1][0].add(2)), lambda: [([0], ({1},))])
