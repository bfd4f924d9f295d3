import numpy as np
import pytest

numba = pytest.importorskip("numba")

from numba import prange

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import counting

pytestmark = pytest.mark.host("numba")


@right((counting(4, 3), 1), (counting(4, 3), 0), parallel=True)
def test_an_outer_loop_that_runs_once_or_never(m, steps):
    total = np.zeros(3)
    for _ in range(steps):
        for i in prange(len(m)):
            total += m[i]
    return total


test_the_advice = advice("numba/parfor_reduction_freed__repeated_sum", ("njit(parallel=True)", "njit"))
