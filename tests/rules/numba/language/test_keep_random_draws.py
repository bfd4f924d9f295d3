import numpy as np
import pytest

numba = pytest.importorskip("numba")

from tests.harm import right
from tests.rules.advice import advice

pytestmark = pytest.mark.host("numba")


@right((np.arange(4.0),), parallel=True)
def test_an_unused_draw_that_no_other_follows(a):
    np.random.rand()
    return a * 2


def test_an_unused_draw_moves_the_generator_on():
    def kernel():
        np.random.seed(0)
        np.random.permutation(5)
        np.random.normal()
        return [np.random.rand() for _ in range(2)], np.zeros(2) + 1

    np.testing.assert_equal(numba.njit(parallel=True)(kernel)(), kernel())


test_the_advice = advice("numba/dead_draw__burn_in", ("njit(parallel=True)", "njit"))
