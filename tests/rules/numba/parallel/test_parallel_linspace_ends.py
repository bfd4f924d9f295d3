import numpy as np
import pytest

numba = pytest.importorskip("numba")


from tests.harm import right
from tests.rules.advice import advice
from tests.rules.numba.kernels import agree

pytestmark = pytest.mark.host("numba")


def test_linspace_ends():
    def kernel(start, stop, n):
        points = np.linspace(start, stop, n)
        return len(points), points[:1], points[::-1][:1]

    agree(kernel, *[(0.7, -0.1, n) for n in (0, 1, 2, 7)], (1j, 2.0 + 0j, 1), parallel=True)


@right((0.1, 1.1, 12), (0.25, -0.75, 7), parallel=True)
def test_the_points_keep_their_bits(start, stop, n):
    return np.linspace(start, stop, n)


test_the_advice = advice("numba/parfor_linspace__one_point", ("njit(parallel=True)", "njit"))
